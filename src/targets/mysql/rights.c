/*
 * Whether the user may do all that a write or a delete can come to. The server tests the rights for
 * a statement when it prepares it, so a dry run can ask too, and a load fails before it reads.
 */
#include "targets/mysql/stream.h"
#include "targets/mysql/writing.h"

#define TEMPORARY "CREATE TEMPORARY TABLE lade_temporary (a int PRIMARY KEY)"

/* In a dry run the table may lack a column yet, so only a missing right is a failure. */
static bool check_right(struct my_link *link, const char *sql, const char *right,
                        struct lade_error *err)
{
    struct my_stream stream = { 0 };
    const bool is_prepared = my_stream_prepare(&stream, link, sql, err);

    my_stream_close(&stream);
    if (!is_prepared && my_is_denied(link))
        return error_hint(err, "For this the user needs the right %s.", right);
    return is_prepared || (link->code && !error_is_transient(err));
}

static bool check_may_delete(struct my_link *link, const char *table, struct arena *arena,
                             struct lade_error *err)
{
    return check_right(link, arena_printf(arena, "DELETE FROM %s", table), "DELETE", err);
}

static bool check_may_stage(struct my_link *link, const char *table, struct arena *arena,
                            struct lade_error *err)
{
    return check_right(link, arena_printf(arena, "SELECT 1 FROM %s", table), "SELECT", err) &&
           check_right(link, TEMPORARY, "CREATE TEMPORARY TABLES", err);
}

static bool check_write(struct my_link *link, const struct write_request *request,
                        struct arena *arena, struct lade_error *err)
{
    const char *table = my_name(arena, request->table->name);
    struct names inserted = { 0 }, updated = { 0 };

    for (size_t i = 0; i < request->column_count; i++) {
        const char *name = request->table->columns.items[request->columns[i].index].name;
        const char *assignment = arena_printf(arena, "%s = NULL", my_name(arena, name));

        *LIST_PUSH(arena, &inserted) = assignment;
        if (request->columns[i].merge != MERGE_KEEP && request->on_conflict == CONFLICT_MERGE)
            *LIST_PUSH(arena, &updated) = assignment;
    }
    const char *insert =
        arena_printf(arena, "INSERT INTO %s SET %s", table, sql_join(&inserted, ", ", arena));
    const char *update =
        arena_printf(arena, "UPDATE %s SET %s", table, sql_join(&updated, ", ", arena));

    if (inserted.count && !check_right(link, insert, "INSERT", err))
        return false;
    if (!my_needs_merge(request))
        return true;
    if (updated.count && !check_right(link, update, "UPDATE", err))
        return false;
    if (request->deletes && !check_may_delete(link, table, arena, err))
        return false;
    return check_may_stage(link, table, arena, err);
}

bool my_check_write(struct target *target, const struct write_request *request,
                    struct lade_error *err)
{
    struct arena arena = { 0 };
    const bool ok = check_write(&((struct my_database *)target)->link, request, &arena, err);

    arena_free(&arena);
    return ok;
}

bool my_check_delete(struct target *target, const struct table_def *table, struct lade_error *err)
{
    struct my_link *link = &((struct my_database *)target)->link;
    struct arena arena = { 0 };
    const char *name = my_name(&arena, table->name);
    const bool ok =
        check_may_delete(link, name, &arena, err) && check_may_stage(link, name, &arena, err);

    arena_free(&arena);
    return ok;
}
