/* One request and its reply. */
#ifndef LADE_EXCHANGE_H
#define LADE_EXCHANGE_H
#include <microhttpd.h>

#include "server/serving.h"
#include "session/push.h"

#define JSON_TYPE "application/json; charset=utf-8"
#define TEXT_TYPE "text/plain; charset=utf-8"

struct exchange {
    struct client client; /* a route that runs statements sets its methods */
    struct arena arena;
    struct server *server;
    struct MHD_Connection *connection;
    int socket;
    const struct route *route;
    const char *request;          /* method and path */
    const char *database, *table; /* as the path has them */
    bool is_console;              /* it takes a cookie, and its errors have no envelope */
    struct session_settings settings;
    struct session *session;
    int64_t started;
    struct buffer body;    /* unless it is pushed */
    struct names warnings; /* that an action has shown */
    int64_t count;         /* the same */

    struct body upload; /* of a replay; its descriptor is -1 for any other request */
    struct push_request push_request;
    struct push *push;
    bool is_receiving;
    struct exchange *next_receiving;
    int64_t begun, received;
    struct lade_error failure; /* of receiving, if it has a code */

    /* The reply, once it has a status. */
    unsigned status;
    const char *type;
    struct buffer reply;
    int reply_file;          /* if not -1, it holds the start of the reply */
    const char *cookie;      /* to set, or NULL */
    const char *disposition; /* of a download, or NULL */
    const char *etag;        /* of what a browser may keep, or NULL */
    const char *outcome;     /* for the log */
    bool has_failed, is_early;
};

/* Both give NULL for one that is absent or empty. */
const char *exchange_header(const struct exchange *exchange, const char *name);
const char *exchange_parameter(const struct exchange *exchange, const char *name);
/* One from 1 on. If it is absent, *out is 0, or with `is_needed` this fails. */
bool exchange_number(const struct exchange *exchange, const char *name, bool is_needed,
                     int64_t *out, struct lade_error *err);
/* Fails if it is absent. */
bool exchange_name(const struct exchange *exchange, const char *name, const char **out,
                   struct lade_error *err);
/* The host and port by which the client came. */
const char *exchange_host(const struct exchange *exchange);

/* Doris's envelope: the data goes between the two. */
void reply_start_data(struct exchange *exchange);
void reply_end_data(struct exchange *exchange);
/* As the route words errors, with the status that suits this one. It replaces what the reply had.
 */
void reply_error(struct exchange *exchange, const struct lade_error *err);
unsigned status_for(const struct lade_error *err);
void note_failure(struct exchange *exchange, const struct lade_error *err);
/* A member of a JSON object, after `lead`. NULL is null. */
void reply_add_member(struct exchange *exchange, const char *lead, const char *key,
                      const char *value);

/* A route gives the exchange its reply. */
typedef void route_function(struct exchange *exchange);

/* stream_load.c: the first leaves the status 0 if it wants the body. */
route_function begin_stream_load, end_stream_load, decide_transaction, show_label_state,
    show_error_log;
/* cluster.c */
route_function show_health, show_backends, show_nodes, show_schema, allow_schema_change;
/* query.c, metrics.c, views.c */
route_function run_query, show_metrics, show_view;
/* identity.c */
route_function log_in, log_out, show_session;
/* actions.c */
route_function start_job, pause_job, resume_job, pause_stream, resume_stream, cancel_run,
    cancel_load;
/* Between the two, an action runs and adds its own members to the reply, each with a comma after.
 */
void action_start(struct exchange *exchange);
void action_end(struct exchange *exchange, bool ok, const struct lade_error *err);
/* rejects.c */
route_function show_rejects, download_rejects, begin_replay, end_replay;
/* pages.c */
route_function show_page, show_load_page, show_console_file;
void reply_with_page(struct exchange *exchange, unsigned status);
#endif
