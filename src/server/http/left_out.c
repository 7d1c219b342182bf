#include <unistd.h>

#include "base/left_out.h"
#include "server/serving.h"

bool http_start(struct server *server, int socket, struct lade_error *err)
{
    close(socket);
    return error_left_out(err, "the HTTP port", "libmicrohttpd", "libmicrohttpd-dev");
}

void http_stop(struct http_port *port)
{
}
