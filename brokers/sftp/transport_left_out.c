#include "base/left_out.h"
#include "brokers/sftp/transport.h"

bool transport_check_built(struct lade_error *err)
{
    return error_left_out(err, "SFTP", "libssh", "libssh-dev");
}

struct transport *transport_new(const struct sftp_login *login)
{
    return NULL;
}

bool transport_connect(struct transport *transport, struct lade_error *err)
{
    return transport_check_built(err);
}

bool transport_exchange(struct transport *transport, struct buffer *out, struct buffer *in,
                        int wake, struct lade_error *err)
{
    return transport_check_built(err);
}

void transport_interrupt(struct transport *transport)
{
}

void transport_free(struct transport *transport)
{
}
