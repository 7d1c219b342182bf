#include "targets/mysql/binlog/server.h"

#include <inttypes.h>
#include <stdio.h>

#define MYSQL_WITH_BINARY_LOG_STATUS 80200

bool binlog_list_files(struct my_link *link, struct arena *arena, struct binlog_files *out,
                       struct lade_error *err)
{
    struct my_result rows;

    *out = (struct binlog_files){ 0 };
    if (!my_query(link, "SHOW BINARY LOGS", arena, &rows, err))
        return false;
    for (size_t row = 0; row < rows.rows; row++)
        *LIST_PUSH(arena, out) =
            (struct binlog_file){ my_cell(&rows, row, 0), (uint64_t)my_cell_number(&rows, row, 1) };
    return out->count || error_set(err, ERROR_REFUSED, "the server lists no binary log");
}

size_t binlog_find_file(const struct binlog_files *files, const char *name)
{
    for (size_t i = 0; i < files->count; i++)
        if (strcmp(files->items[i].name, name) == 0)
            return i;
    return NOT_FOUND;
}

bool binlog_show_status(struct my_link *link, struct arena *arena, struct my_result *out,
                        struct lade_error *err)
{
    if (!my_connect(link, err))
        return false;
    const bool is_renamed = !link->server.is_mariadb &&
                            mysql_get_server_version(link->session) >= MYSQL_WITH_BINARY_LOG_STATUS;

    if (!my_query(link, is_renamed ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS", arena, out,
                  err))
        return false;
    if (out->rows)
        return true;
    error_set(err, ERROR_REFUSED, "the server keeps no binary log");
    return error_hint(err, "Have it started with the option log-bin.");
}

static bool parse_gtids(const char *text, struct gtids *gtids, struct lade_error *err)
{
    if (gtids_parse(gtids, text_of(text)))
        return true;
    return error_set(err, ERROR_UNSUPPORTED, "the server has GTIDs of an unknown form: %s",
                     text_preview(text_of(text)).string);
}

bool binlog_add_gtids(struct my_link *link, const char *expression, struct gtids *gtids,
                      struct lade_error *err)
{
    struct arena arena = { 0 };
    struct my_result row;
    bool ok = my_query(link, arena_printf(&arena, "SELECT %s", expression), &arena, &row, err);

    if (ok && !my_cell(&row, 0, 0))
        ok = error_set(err, ERROR_NOT_FOUND, "the server gives no GTIDs for %s", expression);
    ok = ok && parse_gtids(my_cell(&row, 0, 0), gtids, err);
    arena_free(&arena);
    return ok;
}

bool binlog_identify(struct my_link *link, struct binlog_position *out, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct my_result row;

    if (!my_connect(link, err))
        return false;
    const char *sql = link->server.is_mariadb
                          ? "SELECT @@global.server_id, '', TRUE"
                          : "SELECT @@server_id, @@server_uuid, @@gtid_mode = 'ON'";
    const bool ok = my_query(link, sql, &arena, &row, err);

    if (ok) {
        out->server.id = (uint32_t)my_cell_number(&row, 0, 0);
        snprintf(out->server.uuid, sizeof out->server.uuid, "%s", my_cell(&row, 0, 1));
        out->has_gtids = my_cell_number(&row, 0, 2);
    }
    arena_free(&arena);
    return ok;
}

static bool read_status(struct my_link *link, struct arena *arena, struct binlog_position *out,
                        struct lade_error *err)
{
    struct my_result status;

    if (!binlog_show_status(link, arena, &status, err))
        return false;
    if (!binlog_set_file(&out->at, status.cells[STATUS_FILE]))
        return error_set(err, ERROR_LIMIT, "the name of the binary log is too long");
    out->at.offset = (uint64_t)my_cell_number(&status, 0, STATUS_OFFSET);
    if (link->server.is_mariadb)
        return binlog_add_gtids(link, "@@gtid_binlog_pos", &out->gtids, err);
    return parse_gtids(my_cell(&status, 0, STATUS_GTIDS), &out->gtids, err);
}

bool binlog_read_end(struct my_link *link, struct binlog_position *out, struct lade_error *err)
{
    struct arena arena = { 0 };

    gtids_free(&out->gtids);
    const bool ok = binlog_identify(link, out, err) && read_status(link, &arena, out, err);

    arena_free(&arena);
    return ok;
}

/* A transaction owns its GTID, or counts as anonymous, from before it is logged until it commits.
 */
static bool is_none_committing(struct my_link *link, bool *out, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct my_result owned, anonymous;
    const bool ok = my_query(link, "SELECT @@global.gtid_owned != ''", &arena, &owned, err) &&
                    my_query(link, "SHOW GLOBAL STATUS LIKE 'Ongoing_anonymous_transaction_count'",
                             &arena, &anonymous, err);

    *out =
        ok && !my_cell_number(&owned, 0, 0) && anonymous.rows && !my_cell_number(&anonymous, 0, 1);
    arena_free(&arena);
    return ok;
}

bool binlog_read_committed(struct my_link *link, struct binlog_position *out, bool *is_exact,
                           struct lade_error *err)
{
    if (!binlog_read_end(link, out, err) || !is_none_committing(link, is_exact, err))
        return false;
    if (!out->has_gtids)
        return true;
    /* The server starts a file only once all in the one before has committed. */
    if (!*is_exact)
        out->at.offset = FIRST_EVENT_OFFSET;
    return binlog_add_gtids(link, "@@global.gtid_executed", &out->gtids, err);
}

bool binlog_name_account(struct my_link *link, struct arena *arena, const char **out,
                         struct lade_error *err)
{
    struct my_result row;

    if (!my_query(link, "SELECT CURRENT_USER()", arena, &row, err))
        return false;
    const char *account = my_cell(&row, 0, 0), *at = strrchr(account, '@');
    const char *user = arena_printf(arena, "%.*s", at ? (int)(at - account) : -1, account);

    *out =
        arena_printf(arena, "%s@%s", my_string(arena, user), my_string(arena, at ? at + 1 : "%"));
    return true;
}
