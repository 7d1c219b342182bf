/* The process's libcurl handles, which keep their sockets open between calls. Thread-safe. */
#ifndef LADE_WEB_CONNECTION_H
#define LADE_WEB_CONNECTION_H
#include <curl/curl.h>

struct web_connection {
    CURLM *multi; /* lets a wait be short enough to notice a cancellation */
    CURL *easy;
};

/* It has no options set. The first call starts libcurl. */
struct web_connection *web_connection_borrow(void);
void web_connection_return(struct web_connection *connection);
#endif
