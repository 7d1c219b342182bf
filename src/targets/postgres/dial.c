#include "targets/postgres/dial.h"

#include "base/arena.h"
#include "base/clock.h"
#include "base/memory.h"

#define OLDEST_VERSION 150000
/* How long a request to cancel has to arrive. A pooler needs the connection open until then. */
#define CANCEL_REQUEST_MICROS (150 * MICROS_PER_MILLI)

struct dialling {
    struct arena arena;
    const char *url;
    bool is_replication;
    PGconn *server; /* NULL after a failure */
    struct lade_error failure;
};

struct text first_line(const char *message)
{
    return (struct text){ message, strcspn(message, "\n") };
}

static void ignore_notice(void *context, const char *notice)
{
    (void)context, (void)notice;
}

/* The URL and the PG variables come after these defaults, and so win. */
static PGconn *connect_to(const char *url, bool is_replication)
{
    const char *keys[] = {
        "connect_timeout", "keepalives_idle", "keepalives_interval", "fallback_application_name",
        "dbname",          "client_encoding", "replication",         NULL
    };
    const char *values[] = {
        getenv("PGCONNECT_TIMEOUT") ? NULL : "10", "60", "10", PACKAGE_NAME, url, "UTF8",
        is_replication ? "database" : NULL,        NULL
    };

    return PQconnectdbParams(keys, values, true);
}

/* libpq gives no code for this. A server that answers a ping has refused the login itself. */
static bool may_pass(const char *url, const char *message)
{
    const char *keys[] = { "connect_timeout", "dbname", NULL }, *values[] = { "2", url, NULL };

    if (strstr(message, "FATAL"))
        return strstr(message, "database system is") || strstr(message, "too many") ||
               strstr(message, "slots") || strstr(message, "no more connections") ||
               strstr(message, "server_login_retry") || strstr(message, "max_wal_senders");
    return PQpingParams(keys, values, true) != PQPING_OK && !strstr(message, "SSL") &&
           !strstr(message, "certificate");
}

static bool check_connection(const char *url, const PGconn *server, struct lade_error *err)
{
    const char *message = PQerrorMessage(server);

    if (PQstatus(server) == CONNECTION_OK)
        return PQserverVersion(server) >= OLDEST_VERSION ||
               error_set(err, ERROR_UNSUPPORTED,
                         "the server is PostgreSQL %d, and lade needs %d or later",
                         PQserverVersion(server) / 10000, OLDEST_VERSION / 10000);
    const bool is_transient = may_pass(url, message);

    error_set(err, is_transient ? ERROR_ABORTED : ERROR_REFUSED,
              "cannot connect to PostgreSQL: %.*s", TEXT_ARG(first_line(message)));
    return error_hint(err, is_transient
                               ? "Check the address, and that the server is running."
                               : "Check the target's URL, the PG variables and the password file.");
}

/* libpq's own way to connect without blocking still blocks on names, and ignores its timeout. */
static void make_connection(void *context)
{
    struct dialling *self = context;
    PGconn *server = connect_to(self->url, self->is_replication);

    if (!check_connection(self->url, server, &self->failure)) {
        PQfinish(server);
        return;
    }
    PQsetNoticeProcessor(server, ignore_notice, NULL);
    PQsetnonblocking(server, true);
    self->server = server;
}

static void discard_dialling(void *context)
{
    struct dialling *self = context;

    PQfinish(self->server);
    arena_free(&self->arena);
    free(self);
}

bool dial_start(struct dial *dial, const char *url, bool is_replication, struct lade_error *err)
{
    dial->state = memory_new(sizeof *dial->state);
    dial->state->url = arena_string(&dial->state->arena, url);
    dial->state->is_replication = is_replication;
    return blocking_call_start(make_connection, discard_dialling, dial->state, &dial->call, err);
}

bool dial_finish(struct dial *dial, const struct cancel *cancel, PGconn **out,
                 struct lade_error *err)
{
    *out = NULL;
    if (!blocking_call_await(dial->call, cancel, err)) {
        error_add_place(err, "connecting to PostgreSQL");
    } else if (!dial->state->server) {
        *err = dial->state->failure;
    } else {
        *out = dial->state->server;
        dial->state->server = NULL;
    }
    dial_abandon(dial);
    return *out != NULL;
}

void dial_abandon(struct dial *dial)
{
    blocking_call_end(dial->call);
    *dial = (struct dial){ 0 };
}

static void send_cancel_request(void *request)
{
    char ignored[64];

    PQcancel(request, ignored, sizeof ignored);
}

static void discard_cancel_request(void *request)
{
    PQfreeCancel(request);
}

/* Without the request, the server still stops once it sees that the connection has gone. */
void hang_up(PGconn *server)
{
    const struct cancel limit = { .deadline = clock_steady() + CANCEL_REQUEST_MICROS };
    struct blocking_call *call = NULL;
    struct lade_error ignored;

    if (PQtransactionStatus(server) == PQTRANS_ACTIVE &&
        blocking_call_start(send_cancel_request, discard_cancel_request, PQgetCancel(server), &call,
                            &ignored))
        blocking_call_await(call, &limit, &ignored);
    blocking_call_end(call);
    PQfinish(server);
}
