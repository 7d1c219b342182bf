#include "targets/postgres/link.h"

#include <poll.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/memory.h"

#define OLDEST_VERSION 150000
/* How long the server may be silent before it is asked why. */
#define INQUIRY_MICROS (MICROS_PER_SECOND / 2)
#define COPY_PIECE_BYTES (256 * KiB)

/* What is known of one silence of the server. */
struct wait {
    int64_t asked_at, blocked_since;
    char blocker[256];
    PGconn *informant;
};

static void ignore_notice(void *context, const char *notice)
{
    (void)context, (void)notice;
}

/* The URL and the PG variables come after these defaults, and so win. */
static PGconn *connect_to(const char *url)
{
    const char *keys[] = { "connect_timeout",
                           "keepalives_idle",
                           "keepalives_interval",
                           "fallback_application_name",
                           "dbname",
                           "client_encoding",
                           NULL };
    const char *values[] = {
        getenv("PGCONNECT_TIMEOUT") ? NULL : "10", "60", "10", PACKAGE_NAME, url, "UTF8", NULL
    };
    PGconn *server = PQconnectdbParams(keys, values, true);

    PQsetNoticeProcessor(server, ignore_notice, NULL);
    return server;
}

static struct text first_line(const char *message)
{
    return (struct text){ message, strcspn(message, "\n") };
}

/* libpq gives no code for this. A server that answers a ping has refused the login itself. */
static bool refuse_connection(struct link *link, struct lade_error *err)
{
    const char *message = PQerrorMessage(link->server);
    const char *keys[] = { "connect_timeout", "dbname", NULL },
               *values[] = { "2", link->url, NULL };
    bool is_transient = !strstr(message, "FATAL")
                            ? PQpingParams(keys, values, true) != PQPING_OK &&
                                  !strstr(message, "SSL") && !strstr(message, "certificate")
                            : strstr(message, "database system is") ||
                                  strstr(message, "too many") || strstr(message, "slots");

    error_set(err, is_transient ? ERROR_ABORTED : ERROR_REFUSED,
              "cannot connect to PostgreSQL: %.*s", TEXT_ARG(first_line(message)));
    link_close(link);
    return error_hint(err, is_transient
                               ? "Check the address, and that the server is running."
                               : "Check the target's URL, the PG variables and the password file.");
}

static bool connect_link(struct link *link, struct lade_error *err)
{
    link->server = connect_to(link->url);
    if (PQstatus(link->server) != CONNECTION_OK)
        return refuse_connection(link, err);
    if (PQserverVersion(link->server) < OLDEST_VERSION) {
        error_set(err, ERROR_UNSUPPORTED, "the server is PostgreSQL %d, and lade needs %d or later",
                  PQserverVersion(link->server) / 10000, OLDEST_VERSION / 10000);
        link_close(link);
        return false;
    }
    /* So that the server stops working for a process that was killed. Not every system can. */
    PQclear(PQexec(link->server, "SET client_connection_check_interval = '1s'"));
    PQsetnonblocking(link->server, true);
    return true;
}

static bool refuse_loss(struct link *link, struct lade_error *err)
{
    error_set(err, ERROR_ABORTED, "the connection to PostgreSQL was lost%s%.*s",
              link->server ? ": " : "",
              TEXT_ARG(first_line(link->server ? PQerrorMessage(link->server) : "")));
    link->state[0] = '\0';
    link_close(link);
    return false;
}

static bool make_ready(struct link *link, struct lade_error *err)
{
    if (link->in_transaction)
        return link->server || refuse_loss(link, err);
    /* The server may have gone while the link was idle: first comes its farewell, then the end. */
    if (link->server && !(PQconsumeInput(link->server) && PQconsumeInput(link->server)))
        link_close(link);
    return link->server || connect_link(link, err);
}

static void inquire(const struct link *link, struct wait *wait)
{
    static const char sql[] =
        "SELECT concat('PostgreSQL session ', pid, ' (', concat_ws(', ', 'user ' || usename,"
        " nullif(application_name, ''), state), ')') FROM pg_stat_activity"
        " WHERE pid = ANY (pg_blocking_pids($1)) ORDER BY xact_start LIMIT 1";
    char process[16];

    snprintf(process, sizeof process, "%d", PQbackendPID(link->server));
    if (!wait->informant)
        wait->informant = connect_to(link->url);
    PGresult *result =
        PQexecParams(wait->informant, sql, 1, NULL, (const char *[]){ process }, NULL, NULL, false);

    if (!wait->blocker[0])
        wait->blocked_since = wait->asked_at;
    snprintf(wait->blocker, sizeof wait->blocker, "%s",
             PQntuples(result) ? PQgetvalue(result, 0, 0) : "");
    PQclear(result);
    wait->asked_at = clock_steady();
}

static bool may_wait_on(const struct link *link, struct wait *wait, struct lade_error *err)
{
    if (clock_steady() - wait->asked_at > INQUIRY_MICROS)
        inquire(link, wait);
    return wait->blocker[0]
               ? cancel_check_wait(link->cancel, wait->blocked_since, wait->blocker, err)
               : cancel_check(link->cancel, err);
}

/* Until all is sent and, if one is expected, a result has come. */
static bool await(struct link *link, bool expects_result, struct lade_error *err)
{
    struct wait wait = { .asked_at = clock_steady() };
    bool ok = true;

    for (int unsent;
         ok && ((unsent = PQflush(link->server)) || (expects_result && PQisBusy(link->server)));) {
        struct pollfd socket = { PQsocket(link->server),
                                 .events = unsent ? POLLIN | POLLOUT : POLLIN };

        if (unsent < 0 || (poll(&socket, 1, CANCEL_POLL_MILLIS) > 0 && socket.revents != POLLOUT &&
                           !PQconsumeInput(link->server)))
            ok = refuse_loss(link, err);
        else if (!socket.revents && !(ok = may_wait_on(link, &wait, err)))
            link_close(link);
    }
    PQfinish(wait.informant);
    return ok;
}

static const char *field_of(const PGresult *result, int field)
{
    const char *value = PQresultErrorField(result, field);

    return value ? value : "";
}

static bool is_of_class(const char *state, const char *const *classes)
{
    for (; *classes; classes++)
        if (text_starts_with(text_of(state), text_of(*classes)))
            return true;
    return false;
}

static bool is_fault_of_row(const PGresult *result)
{
    /* Bad data, a constraint, a view's check, a value too large to index, a trigger's RAISE. */
    static const char *const classes[] = { "22", "23", "44", "54000", "P0001", NULL };

    /* A policy's refusal has the state of a missing right, and a message in any language. */
    return is_of_class(field_of(result, PG_DIAG_SQLSTATE), classes) ||
           strcmp(field_of(result, PG_DIAG_SOURCE_FUNCTION), "ExecWithCheckOptions") == 0;
}

static bool explain(struct link *link, const PGresult *result, struct lade_error *err)
{
    /* A broken connection, a deadlock or a conflict, a shutdown, a lock that was not had in time.
     */
    static const char *const passing[] = { "08", "40", "57P", "55P03", NULL };
    const char *column = strstr(field_of(result, PG_DIAG_CONTEXT), ", column ");
    const char *hint = field_of(result, PG_DIAG_MESSAGE_HINT);

    if (!*field_of(result, PG_DIAG_SQLSTATE))
        return refuse_loss(link, err);
    column = column ? column + strlen(", column ") : field_of(result, PG_DIAG_COLUMN_NAME);
    snprintf(link->state, sizeof link->state, "%s", field_of(result, PG_DIAG_SQLSTATE));
    snprintf(link->constraint, sizeof link->constraint, "%s",
             field_of(result, PG_DIAG_CONSTRAINT_NAME));
    snprintf(link->column, sizeof link->column, "%.*s", (int)strcspn(column, ":\n"), column);
    link->blames_row = is_fault_of_row(result);
    error_set(err,
              is_of_class(link->state, passing) ? ERROR_ABORTED
              : link_blames_row(link)           ? ERROR_DATA
                                                : ERROR_IO,
              "PostgreSQL reports: %s", field_of(result, PG_DIAG_MESSAGE_PRIMARY));
    return error_hint(err, "%s", *hint ? hint : field_of(result, PG_DIAG_MESSAGE_DETAIL));
}

bool link_blames_row(const struct link *link)
{
    return link->server && link->blames_row;
}

static bool collect(struct link *link, PGresult **out, struct lade_error *err)
{
    struct lade_error later;
    PGresult *last = NULL, *next;
    bool ok = true, is_alive = true;

    link->state[0] = '\0';
    link->blames_row = false;
    while (PQresultStatus(last) != PGRES_COPY_IN && link->server &&
           (is_alive = await(link, true, ok ? err : &later)) &&
           (next = PQgetResult(link->server))) {
        PQclear(last);
        last = next;
        if (ok && PQresultStatus(last) == PGRES_FATAL_ERROR)
            ok = explain(link, last, err);
    }
    if (ok && is_alive && out)
        *out = last;
    else
        PQclear(last);
    return ok && is_alive;
}

bool link_query(struct link *link, const char *sql, struct parameters parameters, PGresult **out,
                struct lade_error *err)
{
    if (!make_ready(link, err))
        return false;
    int is_sent = parameters.count ? PQsendQueryParams(link->server, sql, parameters.count, NULL,
                                                       parameters.items, NULL, NULL, false)
                                   : PQsendQuery(link->server, sql);

    return is_sent ? collect(link, out, err) : refuse_loss(link, err);
}

bool link_run(struct link *link, const char *sql, struct parameters parameters,
              struct lade_error *err)
{
    return link_query(link, sql, parameters, NULL, err);
}

const char *cell_string(const PGresult *result, int row, int column)
{
    return row >= PQntuples(result) || PQgetisnull(result, row, column)
               ? NULL
               : PQgetvalue(result, row, column);
}

int64_t cell_number(const PGresult *result, int row, int column)
{
    const char *digits = cell_string(result, row, column);

    return !digits ? 0 : *digits == 't' ? 1 : strtoll(digits, NULL, 10);
}

uint64_t rows_affected(PGresult *result)
{
    return strtoull(PQcmdTuples(result), NULL, 10);
}

bool link_string(struct link *link, const char *sql, struct parameters parameters,
                 struct arena *arena, const char **out, struct lade_error *err)
{
    PGresult *result;

    if (!link_query(link, sql, parameters, &result, err))
        return false;
    *out = arena_string(arena, cell_string(result, 0, 0));
    PQclear(result);
    return true;
}

/* In pieces, since libpq moves all that is left in its buffer after each write. */
bool link_copy_send(struct link *link, struct text bytes, struct lade_error *err)
{
    for (size_t at = 0; at < bytes.length; at += COPY_PIECE_BYTES) {
        if (PQputCopyData(link->server, bytes.bytes + at,
                          (int)MIN(bytes.length - at, COPY_PIECE_BYTES)) != 1)
            return refuse_loss(link, err);
        if (!await(link, false, err))
            return false;
    }
    return true;
}

bool link_copy_end(struct link *link, uint64_t *rows, struct lade_error *err)
{
    PGresult *result;

    if (PQputCopyEnd(link->server, NULL) != 1)
        return refuse_loss(link, err);
    if (!collect(link, &result, err))
        return false;
    *rows = rows_affected(result);
    PQclear(result);
    return true;
}

/* The transaction is idle whenever lade waits for its input, or for whoever takes its output. */
bool link_begin(struct link *link, const char *mode, const struct cancel *cancel,
                struct lade_error *err)
{
    struct arena arena = { 0 };

    link->cancel = cancel;
    bool ok = link_run(
        link,
        arena_printf(&arena,
                     "BEGIN %s; SET LOCAL DateStyle = ISO; SET LOCAL extra_float_digits = 3;"
                     " SET LOCAL bytea_output = hex; SET LOCAL jit = off; SET LOCAL "
                     "tcp_keepalives_idle = 60; SET LOCAL idle_in_transaction_session_timeout = 0",
                     mode),
        NONE, err);

    link->in_transaction = true;
    arena_free(&arena);
    return ok;
}

void link_end(struct link *link)
{
    PGTransactionStatusType status = PQtransactionStatus(link->server);
    struct cancel limit = { .deadline = clock_steady() + 10 * MICROS_PER_SECOND };
    struct lade_error ended_anyway;

    link->cancel = &limit;
    if (status != PQTRANS_IDLE &&
        (status == PQTRANS_ACTIVE || !link_run(link, "ROLLBACK", NONE, &ended_anyway)))
        link_close(link);
    link->in_transaction = false;
    link->cancel = NULL;
}

void link_close(struct link *link)
{
    if (PQtransactionStatus(link->server) == PQTRANS_ACTIVE) {
        PGcancel *request = PQgetCancel(link->server);
        char ignored[64];

        PQcancel(request, ignored, sizeof ignored);
        PQfreeCancel(request);
    }
    PQfinish(link->server);
    link->server = NULL;
}

void array_add(struct buffer *array, const char *element)
{
    buffer_add_char(array, array->length ? ',' : '{');
    buffer_add_string(array, element ? "\"" : "NULL");
    for (const char *at = element; at && *at; at++) {
        if (*at == '"' || *at == '\\')
            buffer_add_char(array, '\\');
        buffer_add_char(array, *at);
    }
    buffer_add_string(array, element ? "\"" : "");
}

const char *array_finish(struct buffer *array, struct arena *arena)
{
    buffer_add_string(array, array->length ? "}" : "{}");
    return buffer_finish(array, arena).bytes;
}
