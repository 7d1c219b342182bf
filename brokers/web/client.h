/*
 * HTTP as all remote brokers use it: connections are kept, certificates are checked, silence times
 * out, and what may pass is tried again. Any number of threads may share a client.
 */
#ifndef LADE_WEB_CLIENT_H
#define LADE_WEB_CLIENT_H
#include "base/buffer.h"
#include "brokers/methods.h"
#include "brokers/spill_buffer.h"

struct web_client {
    const char *family; /* how its keys start: "s3" has "s3.ca_file" */
    const char *ca_file;
    bool verifies_tls;
    int64_t connect_millis, silence_millis, max_retries, max_connections;
};

/* The keys that web_client_open() reads. */
#define WEB_CLIENT_KEYS(family)                                                                    \
    family ".ca_file", family ".verify_tls", family ".max_retries", family ".connection.maximum",  \
        family ".connection.timeout", family ".connection.request.timeout"

/* Touches no network. */
bool web_client_open(struct web_client *client, const char *family, struct broker *broker,
                     const struct properties *properties, struct lade_error *err);

struct web_request {
    const char *method; /* NULL for GET */
    const char *url;
    struct properties headers;
    struct text body;
    const struct spill_buffer *long_body; /* in place of `body` */
    const char *user, *password;          /* for Basic, or for the signature */
    const char *aws_signature;            /* as CURLOPT_AWS_SIGV4 takes it */
    bool negotiates;
    bool follows_redirects; /* `user` and `password` stay with the first host; headers do not */
    bool avoids_proxy;
    bool is_sent_once; /* libcurl may not repeat it by itself, so prepare() runs before each sending
                        */
};

struct web_response {
    long status; /* 0 if none came */
    struct properties headers;
    struct text body; /* unless a download had it; of a refusal, only the start */
};

/* One question to a server. Embed it first in a struct that holds what the methods need. */
struct web_call {
    const struct web_call_methods *methods;
    struct web_client *client;
    const struct cancel *cancel;
    struct download *download; /* if set, it gets the body of a successful response */
    bool wants_headers_only;
    bool omits_range;        /* the server sends the file from its start */
    unsigned spare_attempts; /* beyond the client's retries */

    /* Of the latest attempt. Their memory is the arena's, which the caller frees. */
    struct arena arena;
    unsigned attempt;  /* from 0 */
    unsigned sendings; /* libcurl sends again if a connection that it had kept closes unanswered */
    struct web_request request;
    struct web_response response;
    bool may_retry;
};

struct web_call_methods {
    /* Fills in the request before each attempt. */
    bool (*prepare)(struct web_call *call, struct lade_error *err);
    /* Optional: may refuse a successful response, before a download gets any of it. */
    bool (*accept)(struct web_call *call, struct lade_error *err);
    /* Sets the error for any other status. It may overrule `may_retry`. */
    void (*explain)(struct web_call *call, struct lade_error *err);
};

struct web_client web_client_with_defaults(const char *family);
/* Succeeds once a response of status 2xx has come whole. A file must have 200, 203 or 206. */
bool web_call_run(struct web_call *call, struct lade_error *err);
/* In microseconds, after so many failures in a row. */
int64_t web_retry_pause(unsigned failures);
/* Makes the last failure an ERROR_UNAVAILABLE that says how many there were. Returns false. */
bool error_out_of_retries(struct lade_error *err, unsigned failures);

/* Whether an earlier sending, whose answer was lost, may have had its effect. */
bool web_call_was_repeated(const struct web_call *call);

void web_add_header(struct web_call *call, const char *name, const char *value);
/* Of the response; NULL if it has none such. */
const char *web_header(const struct web_call *call, const char *name);
/* For a path or a query's value, in the one spelling that signatures agree on. */
const char *web_encode(struct arena *arena, const char *string, const char *spared);
/* A header's name as signatures have it. */
const char *web_lower_case(struct arena *arena, const char *name);
#endif
