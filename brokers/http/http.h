/* What the files of the HTTP broker share. */
#ifndef LADE_HTTP_H
#define LADE_HTTP_H
#include "brokers/http/copies.h"
#include "brokers/web/read_ahead.h"

struct http {
    struct broker base;
    struct web_client client;
    struct remote_reader reader;
    struct url url;
    const char *origin, *user, *password;
    struct glob paths;
    struct copies copies;
    bool is_steady; /* the server has given the same version of a file twice */
    atomic_bool refuses_ranges;
};

struct http_call {
    struct web_call base;
    struct http *http;
    const char *url;
};

/* call.c. The caller frees the call's arena. */
struct http_call http_call_for(struct http *http, const char *url, const struct cancel *cancel);
/* Runs the call, and again without its range if the server may have refused that. */
bool http_call_run(struct http_call *call, struct lade_error *err);

/* list.c */
bool http_list(struct broker *broker, struct broker_listing *listing, struct lade_error *err);
#endif
