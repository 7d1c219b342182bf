#include "targets/postgres/link.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/memory.h"
#include "targets/postgres/informant.h"

#define COPY_PIECE_BYTES (256 * KiB)
/* A session that has not even answered after this long is waited for like a lock. */
#define SESSION_MICROS MICROS_PER_SECOND
/* Closing the connection rolls back too. */
#define ROLLBACK_MICROS (250 * MICROS_PER_MILLI)
#define LOCK_NOT_AVAILABLE "55P03"

/* Undoes, for one transaction, what other clients of a pool have SET. The pooler keeps the rest. */
static const char resets[] =
    " SET LOCAL statement_timeout TO DEFAULT; SET LOCAL role TO DEFAULT;"
    " SET LOCAL search_path TO DEFAULT;"
    " SELECT set_config(name, NULL, true) FROM pg_settings WHERE source = 'session'"
    " AND name NOT LIKE 'transaction%' AND name NOT IN ('application_name', 'client_encoding',"
    " 'DateStyle', 'TimeZone', 'standard_conforming_strings');"
    " SELECT set_config('transaction_read_only', 'on', true)"
    " WHERE current_setting('default_transaction_read_only')::boolean;";

/*
 * The transaction is idle whenever lade waits for its input, or for whoever takes its output. The
 * check of the connection stops the work for a process that was killed, on the systems that can.
 */
static const char settings[] =
    " SET LOCAL jit = off; SET LOCAL tcp_keepalives_idle = 60;"
    " SET LOCAL idle_in_transaction_session_timeout = 0;"
    " SELECT set_config('client_connection_check_interval', '1s', true)"
    " WHERE version() LIKE ANY ('{%linux%,%bsd%,%darwin%}');" VALUE_STYLES("SET LOCAL");

static const struct cancel *token_of(const struct link *link)
{
    return link->in_transaction ? link->cancel : link->standing;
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

static bool may_wait_on(const struct link *link, struct informant *informant,
                        struct lade_error *err)
{
    if (!link->process && clock_steady() - link->sent_at > SESSION_MICROS)
        return cancel_check_wait(token_of(link), link->sent_at,
                                 "a session of PostgreSQL or its pooler", err);
    if (link->process)
        informant_poll(informant);
    if (informant->blocker[0])
        return cancel_check_wait(token_of(link), informant->blocked_since, informant->blocker, err);
    return cancel_check(token_of(link), err);
}

/* Until all is sent and, if one is expected, a result has come. */
static bool await(struct link *link, bool expects_result, struct lade_error *err)
{
    const int64_t began_at = clock_steady();
    struct informant informant = { link->url, link->process, .heard_at = began_at };
    bool ok = true;

    for (int unsent;
         ok && ((unsent = PQflush(link->server)) || (expects_result && PQisBusy(link->server)));) {
        struct pollfd socket = { PQsocket(link->server),
                                 .events = unsent ? POLLIN | POLLOUT : POLLIN };

        /* By the clock, since a server that sends notices without end is never silent. */
        if (clock_steady() - began_at >= CANCEL_POLL_MILLIS * MICROS_PER_MILLI)
            ok = may_wait_on(link, &informant, err);
        if (!ok)
            link_close(link);
        else if (unsent < 0 || (poll(&socket, 1, CANCEL_POLL_MILLIS) > 0 &&
                                socket.revents != POLLOUT && !PQconsumeInput(link->server)))
            ok = refuse_loss(link, err);
    }
    informant_close(&informant);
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
    static const char *const passing[] = { "08", "40", "57P", LOCK_NOT_AVAILABLE, NULL };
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
    if (strcmp(link->state, LOCK_NOT_AVAILABLE) == 0 &&
        !cancel_check_wait(token_of(link), link->sent_at, "another PostgreSQL session", err))
        return false;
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

static bool starts_copy(const PGresult *result)
{
    return PQresultStatus(result) == PGRES_COPY_IN || PQresultStatus(result) == PGRES_COPY_OUT ||
           PQresultStatus(result) == PGRES_COPY_BOTH;
}

static bool collect(struct link *link, PGresult **out, struct lade_error *err)
{
    struct lade_error later;
    PGresult *last = NULL, *next;
    bool ok = true, is_alive = true;

    link->state[0] = '\0';
    link->blames_row = false;
    while (!starts_copy(last) && link->server &&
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

static bool exchange(struct link *link, const char *sql, struct parameters parameters,
                     PGresult **out, struct lade_error *err)
{
    if (!link->server)
        return refuse_loss(link, err);
    int is_sent = parameters.count || parameters.is_alone
                      ? PQsendQueryParams(link->server, sql, parameters.count, NULL,
                                          parameters.items, NULL, NULL, false)
                      : PQsendQuery(link->server, sql);

    if (is_sent && parameters.is_alone)
        PQsetSingleRowMode(link->server);
    link->sent_at = clock_steady();
    return is_sent ? collect(link, out, err) : refuse_loss(link, err);
}

/* For SQL that ends by selecting the process of its session. */
static bool enter_session(struct link *link, const char *sql, struct lade_error *err)
{
    PGresult *result;

    link->process = 0;
    if (!exchange(link, sql, NONE, &result, err))
        return false;
    link->process = cell_number(result, 0, 0);
    PQclear(result);
    return true;
}

static bool make_ready(struct link *link, struct lade_error *err)
{
    struct dial dial = { 0 };

    /* The server may have gone while the link was idle: first comes its farewell, then the end. */
    if (link->server && !(PQconsumeInput(link->server) && PQconsumeInput(link->server)))
        link_close(link);
    if (link->server)
        return true;
    if (!dial_start(&dial, link->url, link->is_replication, err))
        return false;
    if (!dial_finish(&dial, token_of(link), &link->server, err))
        return false;
    if (!enter_session(link, "SELECT pg_catalog.pg_backend_pid()", err)) {
        link_close(link);
        return false;
    }
    /* A pooler makes up the process id that it greets its clients with. */
    link->is_pooled = link->process != PQbackendPID(link->server);
    return true;
}

/* Only a transaction can undo the settings of a pooled session. */
static bool query_pooled(struct link *link, const char *sql, struct parameters parameters,
                         PGresult **out, struct lade_error *err)
{
    bool ok = link_begin(link, LINK_READS, link->standing, err) &&
              exchange(link, sql, parameters, out, err);
    char state[sizeof link->state];

    memcpy(state, link->state, sizeof state);
    link_end(link);
    memcpy(link->state, state, sizeof state);
    return ok;
}

bool link_query(struct link *link, const char *sql, struct parameters parameters, PGresult **out,
                struct lade_error *err)
{
    /* Quick statements never wait long enough for a check, however many there are. */
    if (!cancel_check(token_of(link), err)) {
        link->state[0] = '\0';
        link->blames_row = false;
        return false;
    }
    if (link->in_transaction)
        return exchange(link, sql, parameters, out, err);
    if (!make_ready(link, err))
        return false;
    return (link->is_pooled ? query_pooled : exchange)(link, sql, parameters, out, err);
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

static bool collect_count(struct link *link, uint64_t *rows, struct lade_error *err)
{
    PGresult *result;

    if (!collect(link, &result, err))
        return false;
    *rows = rows_affected(result);
    PQclear(result);
    return true;
}

bool link_copy_end(struct link *link, uint64_t *rows, struct lade_error *err)
{
    if (PQputCopyEnd(link->server, NULL) != 1)
        return refuse_loss(link, err);
    return collect_count(link, rows, err);
}

bool link_copy_read(struct link *link, struct lade_error *err)
{
    return PQconsumeInput(link->server) || refuse_loss(link, err);
}

bool link_copy_take(struct link *link, struct copy_message *out, struct lade_error *err)
{
    *out = (struct copy_message){ 0 };
    const int length = PQgetCopyData(link->server, &out->bytes, true);

    out->length = (size_t)MAX(length, 0);
    out->is_end = length == -1;
    if (out->is_end)
        return collect_count(link, &out->rows, err);
    return length >= 0 || refuse_loss(link, err);
}

bool link_copy_receive(struct link *link, struct copy_message *out, struct lade_error *err)
{
    while (link_copy_take(link, out, err)) {
        if (out->length || out->is_end)
            return true;
        struct pollfd socket = { PQsocket(link->server), .events = POLLIN };

        if (!cancel_check(token_of(link), err))
            return false;
        if (poll(&socket, 1, CANCEL_POLL_MILLIS) <= 0)
            return true;
        if (!link_copy_read(link, err))
            return false;
    }
    return false;
}

/* For when the informant gets no session. It comes later, since its error names no blocker. */
static void add_lock_timeout(struct buffer *sql, int64_t patience)
{
    const int64_t millis = (patience + 2 * MICROS_PER_SECOND) / MICROS_PER_MILLI;

    if (patience && millis <= INT32_MAX)
        buffer_printf(sql,
                      " SELECT set_config('lock_timeout', '%" PRId64 "', true)"
                      " WHERE current_setting('lock_timeout') = '0';",
                      millis);
}

/* Sends the settings of a transaction, after the SQL that there is. */
static bool settle_in(struct link *link, struct buffer *sql, struct lade_error *err)
{
    buffer_add_string(sql, link->is_pooled ? resets : "");
    buffer_add_string(sql, settings);
    add_lock_timeout(sql, cancel_patience(link->cancel));
    buffer_add_string(sql, " SELECT pg_backend_pid()");
    bool ok = enter_session(link, buffer_string(sql), err);

    buffer_free(sql);
    return ok;
}

/* Each statement must see what others have committed. */
bool link_begin(struct link *link, enum link_access access, const struct cancel *cancel,
                struct lade_error *err)
{
    struct buffer sql = { 0 };

    link->cancel = cancel;
    link->in_transaction = true;
    if (!make_ready(link, err))
        return false;
    buffer_add_string(&sql, "BEGIN ISOLATION LEVEL READ COMMITTED");
    buffer_add_string(&sql, access == LINK_READS ? " READ ONLY;"
                            : link->is_pooled    ? " READ WRITE;"
                                                 : ";");
    return settle_in(link, &sql, err);
}

/* The first SELECT takes the snapshot, so the settings that need one come last. */
bool link_begin_snapshot(struct link *link, const char *first, const struct cancel *cancel,
                         struct lade_error *err)
{
    struct buffer sql = { 0 };

    link->cancel = cancel;
    link->in_transaction = true;
    if (!make_ready(link, err))
        return false;
    if (link->is_pooled)
        link->process = 0;
    buffer_add_string(&sql, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;"
                            " SET LOCAL statement_timeout = 0; SET LOCAL role TO DEFAULT;"
                            " SET LOCAL lock_timeout TO DEFAULT;"
                            " SET LOCAL idle_in_transaction_session_timeout = 0;");
    buffer_add_string(&sql, first);
    bool has_begun = link_run(link, buffer_string(&sql), NONE, err);

    buffer_free(&sql);
    return has_begun && settle_in(link, &sql, err);
}

void link_end(struct link *link)
{
    PGTransactionStatusType status = PQtransactionStatus(link->server);
    struct cancel limit = { .deadline = clock_steady() + ROLLBACK_MICROS };
    struct lade_error ended_anyway;

    link->cancel = &limit;
    if (status != PQTRANS_IDLE &&
        (status == PQTRANS_ACTIVE || !exchange(link, "ROLLBACK", NONE, NULL, &ended_anyway)))
        link_close(link);
    link->in_transaction = false;
    link->cancel = NULL;
}

void link_close(struct link *link)
{
    hang_up(link->server);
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
