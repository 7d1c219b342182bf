#include "targets/mysql/link.h"

#include <errmsg.h>
#include <errno.h>
#include <inttypes.h>
#include <mysqld_error.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/memory.h"

/* Closing the connection rolls back too. */
#define ROLLBACK_MICROS (250 * MICROS_PER_MILLI)
#define LONGEST_WAIT_SECONDS INT64_C(31536000)

/* MySQL's own numbers, which the library's header lacks or gives to another error. */
enum {
    MYSQL_NAMED_LOCK_DEADLOCK = 3058,
    MYSQL_INVALID_JSON = 3140,
    MYSQL_CHECK_VIOLATED = 3819,
    MYSQL_IDLE_TOO_LONG = 4031
};

/* The library tells its callback nothing but the socket. */
static _Thread_local struct my_link *calling;

static const struct cancel *token_of(const struct my_link *link)
{
    return link->in_transaction ? link->cancel : link->standing;
}

/*
 * Stands in for the library's poll(). The call that waits fails unless the result is positive, and
 * else tries its read or write again. Under TLS the library says `is_read` for a write too. So a
 * socket that is full is also watched for room, and no wait is long, as it may have had room by
 * now.
 */
static int await_socket(my_socket socket, my_bool is_read, int timeout)
{
    const bool is_full = poll(&(struct pollfd){ socket, .events = POLLOUT }, 1, 0) == 0;
    struct pollfd wanted = { socket, .events = is_read ? POLLIN : POLLOUT };

    (void)timeout;
    if (calling && !calling->was_stopped)
        calling->was_stopped = !cancel_check(token_of(calling), &calling->stop);
    if (!calling || calling->was_stopped) {
        errno = ETIMEDOUT;
        return 0;
    }
    if (is_full)
        wanted.events |= POLLOUT;
    if (poll(&wanted, 1, CANCEL_POLL_MILLIS) == 0)
        calling->quiet_millis += CANCEL_POLL_MILLIS;
    else
        calling->quiet_millis = 0;
    return 1;
}

/* Between statements, a server speaks only to say that it has ended the session. */
static bool has_hung_up(MYSQL *session)
{
    return poll(&(struct pollfd){ mysql_get_socket(session), .events = POLLIN }, 1, 0) > 0;
}

bool my_connect(struct my_link *link, struct lade_error *err)
{
    if (link->session && !link->in_transaction && has_hung_up(link->session))
        my_close(link);
    if (link->session)
        return true;
    if (link->in_transaction)
        return error_set(err, ERROR_ABORTED, "the connection to MySQL was lost");
    if (!my_dial(link->address, link->standing, &link->session, &link->server, err))
        return false;
    mysql_optionsv(link->session, MARIADB_OPT_IO_WAIT, await_socket);
    return true;
}

void my_resume(struct my_link *link)
{
    calling = link;
}

bool my_enter(struct my_link *link, struct lade_error *err)
{
    link->code = 0;
    link->blames_row = false;
    link->was_stopped = false;
    /* Quick statements never wait long enough for a check, however many there are. */
    if (!cancel_check(token_of(link), err) || !my_connect(link, err))
        return false;
    link->sent_at = clock_steady();
    my_resume(link);
    return true;
}

static bool is_loss(unsigned code)
{
    return code == CR_SERVER_LOST || code == CR_SERVER_GONE_ERROR || code == CR_MALFORMED_PACKET ||
           code == CR_SSL_CONNECTION_ERROR || code == CR_ERR_NET_READ || code == CR_ERR_NET_WRITE ||
           code == CR_SERVER_LOST_EXTENDED || code == ER_SERVER_SHUTDOWN ||
           code == ER_CONNECTION_KILLED || code == MYSQL_IDLE_TOO_LONG || code == 0;
}

/* Bad data, a constraint, a view's check, or a trigger's SIGNAL. */
static bool is_fault_of_row(unsigned code, const char *state)
{
    static const unsigned codes[] = {
        WARN_DATA_TRUNCATED,
        ER_TRUNCATED_WRONG_VALUE_FOR_FIELD,
        ER_NO_DEFAULT_FOR_FIELD,
        ER_VIEW_CHECK_FAILED,
        ER_NO_PARTITION_FOR_GIVEN_VALUE,
        ER_SIGNAL_EXCEPTION,
        ER_INVALID_CHARACTER_STRING,
        MYSQL_INVALID_JSON,
        MYSQL_CHECK_VIOLATED,
    };

    for (size_t i = 0; i < COUNT(codes); i++)
        if (codes[i] == code)
            return true;
    return code != ER_NON_UNIQ_ERROR &&
           (strncmp(state, "22", 2) == 0 || strncmp(state, "23", 2) == 0 ||
            strncmp(state, "45", 2) == 0);
}

bool my_is_denied(const struct my_link *link)
{
    return link->code == ER_TABLEACCESS_DENIED_ERROR || link->code == ER_DBACCESS_DENIED_ERROR ||
           link->code == ER_COLUMNACCESS_DENIED_ERROR ||
           link->code == ER_SPECIFIC_ACCESS_DENIED_ERROR;
}

bool my_refuse_without_database(struct lade_error *err)
{
    error_set(err, ERROR_REFUSED, "the MySQL URL names no database");
    return error_hint(err, "Write mysql://USER@HOST:PORT/DATABASE.");
}

bool my_fail(struct my_link *link, MYSQL_STMT *statement, struct lade_error *err)
{
    const unsigned code = statement ? mysql_stmt_errno(statement) : mysql_errno(link->session);
    const char *message = statement ? mysql_stmt_error(statement) : mysql_error(link->session);
    const char *state = statement ? mysql_stmt_sqlstate(statement) : mysql_sqlstate(link->session);

    if (link->was_stopped) {
        *err = link->stop;
        my_abandon(link);
        return false;
    }
    if (is_loss(code)) {
        error_set(err, ERROR_ABORTED, "the connection to MySQL was lost: %s", message);
        my_close(link);
        return false;
    }
    link->code = code;
    link->blames_row = is_fault_of_row(code, state);
    if (code == ER_LOCK_WAIT_TIMEOUT &&
        !cancel_check_wait(token_of(link), link->sent_at, "another MySQL session", err))
        return false;
    const bool is_transient = code == ER_LOCK_WAIT_TIMEOUT || code == ER_LOCK_DEADLOCK ||
                              code == MYSQL_NAMED_LOCK_DEADLOCK || code == ER_TABLE_DEF_CHANGED ||
                              code == ER_QUERY_INTERRUPTED;

    error_set(err,
              is_transient       ? ERROR_ABORTED
              : link->blames_row ? ERROR_DATA
                                 : ERROR_IO,
              "%s reports: %s", link->server.is_mariadb ? "MariaDB" : "MySQL", message);
    if (code == ER_NO_DB_ERROR)
        return my_refuse_without_database(err);
    /* The server hangs up after this one. */
    if (code == ER_NET_PACKET_TOO_LARGE) {
        error_hint(err, "Raise the server's max_allowed_packet.");
        my_close(link);
    }
    return false;
}

static void keep_row(MYSQL_RES *rows, MYSQL_ROW row, struct arena *arena, struct my_result *out)
{
    const unsigned long *lengths = mysql_fetch_lengths(rows);
    struct {
        struct text *items;
        size_t count;
    } cells = { out->cells, out->rows * out->columns };

    for (size_t i = 0; i < out->columns; i++) {
        const struct text cell =
            row[i] ? arena_text(arena, (struct text){ row[i], lengths[i] }) : (struct text){ 0 };

        *LIST_PUSH(arena, &cells) = cell;
    }
    out->cells = cells.items;
    out->rows++;
}

static bool read_rows(struct my_link *link, struct arena *arena, struct my_result *out,
                      struct lade_error *err)
{
    MYSQL_RES *rows = mysql_use_result(link->session);

    if (!rows)
        return !mysql_field_count(link->session) || my_fail(link, NULL, err);
    out->columns = mysql_num_fields(rows);
    for (MYSQL_ROW row; (row = mysql_fetch_row(rows));) {
        if (arena)
            keep_row(rows, row, arena, out);
        /* A server that sends without end is never waited for. The next read fails. */
        if (!link->was_stopped && !cancel_check(token_of(link), &link->stop)) {
            link->was_stopped = true;
            shutdown(mysql_get_socket(link->session), SHUT_RDWR);
        }
    }
    mysql_free_result(rows);
    return (!mysql_errno(link->session) && !link->was_stopped) || my_fail(link, NULL, err);
}

bool my_query_text(struct my_link *link, struct text sql, struct arena *arena,
                   struct my_result *out, struct lade_error *err)
{
    *out = (struct my_result){ 0 };
    if (!my_enter(link, err))
        return false;
    if (mysql_real_query(link->session, sql.bytes, sql.length))
        return my_fail(link, NULL, err);
    if (!read_rows(link, arena, out, err))
        return false;
    /* A CALL may have further results. */
    while (mysql_more_results(link->session)) {
        if (mysql_next_result(link->session))
            return my_fail(link, NULL, err);
        if (!read_rows(link, NULL, &(struct my_result){ 0 }, err))
            return false;
    }
    out->affected = out->columns ? 0 : mysql_affected_rows(link->session);
    out->warnings = mysql_warning_count(link->session);
    return true;
}

bool my_query(struct my_link *link, const char *sql, struct arena *arena, struct my_result *out,
              struct lade_error *err)
{
    return my_query_text(link, text_of(sql), arena, out, err);
}

bool my_run(struct my_link *link, const char *sql, struct lade_error *err)
{
    return my_query(link, sql, NULL, &(struct my_result){ 0 }, err);
}

bool my_list(struct my_link *link, const char *sql, struct arena *arena, struct names *out,
             struct lade_error *err)
{
    struct my_result result;

    if (!my_query(link, sql, arena, &result, err))
        return false;
    for (size_t row = 0; row < result.rows; row++)
        *LIST_PUSH(arena, out) = my_cell(&result, row, 0);
    return true;
}

const char *my_cell(const struct my_result *result, size_t row, size_t column)
{
    return row < result->rows ? result->cells[row * result->columns + column].bytes : NULL;
}

int64_t my_cell_number(const struct my_result *result, size_t row, size_t column)
{
    const char *digits = my_cell(result, row, column);

    return digits ? strtoll(digits, NULL, 10) : 0;
}

/* The server counts whole seconds, and its time must run out after the patience has. */
static bool limit_lock_waits(struct my_link *link, struct lade_error *err)
{
    const int64_t patience = cancel_patience(link->cancel);
    const int64_t seconds = patience ? MIN(patience / MICROS_PER_SECOND + 1, LONGEST_WAIT_SECONDS)
                                     : LONGEST_WAIT_SECONDS;
    char sql[128];

    snprintf(sql, sizeof sql,
             "SET lock_wait_timeout = %" PRId64 ", innodb_lock_wait_timeout = %" PRId64, seconds,
             seconds);
    return my_run(link, sql, err);
}

/* DDL would end a transaction that is READ ONLY and then run, so the whole session is. */
bool my_begin(struct my_link *link, enum my_access access, const struct cancel *cancel,
              struct lade_error *err)
{
    static const char *const statements[][2] = {
        [MY_READS] = { "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
                       "START TRANSACTION WITH CONSISTENT SNAPSHOT" },
        [MY_WRITES] = { "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
                        "START TRANSACTION" },
    };
    const struct cancel *standing = link->standing;

    link->standing = cancel;
    const bool is_connected = my_connect(link, err);

    link->standing = standing;
    link->cancel = cancel;
    link->in_transaction = true;
    return is_connected && limit_lock_waits(link, err) &&
           my_run(link, statements[access][0], err) && my_run(link, statements[access][1], err);
}

void my_end(struct my_link *link)
{
    struct cancel limit = { .deadline = clock_steady() + ROLLBACK_MICROS };
    struct lade_error ended_anyway;

    link->cancel = &limit;
    if (link->in_transaction && !my_run(link, "ROLLBACK", &ended_anyway))
        my_close(link);
    link->in_transaction = false;
    link->cancel = NULL;
}

/* Without a link to wait for, the library's farewell does not wait. */
void my_close(struct my_link *link)
{
    calling = NULL;
    mysql_close(link->session);
    link->session = NULL;
}

void my_abandon(struct my_link *link)
{
    if (!link->session)
        return;
    const unsigned long id = mysql_thread_id(link->session);

    shutdown(mysql_get_socket(link->session), SHUT_RDWR);
    my_close(link);
    my_kill_query(link->address, &link->server, id);
}

const char *my_name(struct arena *arena, const char *name)
{
    struct buffer sql = { 0 };

    buffer_add_quoted(&sql, text_of(name), '`');
    return buffer_finish(&sql, arena).bytes;
}

/* The session's sql_mode leaves the backslash an escape. */
void my_add_string(struct buffer *sql, struct text text)
{
    char *const start = buffer_reserve(sql, 2 * text.length + 2), *at = start;

    *at++ = '\'';
    for (size_t i = 0; i < text.length; i++) {
        const char c = text.bytes[i];

        if (c == '\'' || c == '\\' || c == '\0')
            *at++ = c == '\'' ? '\'' : '\\';
        *at++ = c ? c : '0';
    }
    *at++ = '\'';
    sql->length += (size_t)(at - start);
}

const char *my_string(struct arena *arena, const char *string)
{
    struct buffer sql = { 0 };

    if (!string)
        return "NULL";
    my_add_string(&sql, text_of(string));
    return buffer_finish(&sql, arena).bytes;
}
