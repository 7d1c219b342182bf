#include "targets/mysql/upsert.h"

#include "targets/mysql/layout.h"

/* It warns of VALUES() from a later version on. */
#define FIRST_MYSQL_WITH_ROW_ALIAS 80019

static bool only_replaces(const struct write_request *request)
{
    for (size_t i = 0; i < request->column_count; i++)
        if (request->columns[i].merge != MERGE_KEEP && request->columns[i].merge != MERGE_REPLACE)
            return false;
    return request->on_conflict == CONFLICT_MERGE && request->sequence == NOT_FOUND &&
           !request->unfed_sequence && !request->deletes && !request->new_key_reason;
}

/* An upload takes a row that is longer than a statement may be. */
static bool needs_upload(const struct my_form *form)
{
    for (size_t i = 0; form->is_upload && i < form->request->column_count; i++) {
        const enum my_family family = form->columns[i]->type.family;

        if (family == MY_TEXT || family == MY_JSON || family == MY_BLOB || family == MY_GEOMETRY)
            return true;
    }
    return false;
}

/* Another unique index would pick another row to update, and an INSERT trigger run for an update.
 */
static bool find_if_plain(struct my_database *database, const char *table, struct arena *arena,
                          bool *out, struct lade_error *err)
{
    const char *sql =
        arena_printf(arena,
                     "SELECT (SELECT MIN(index_name = 'PRIMARY') FROM information_schema.statistics"
                     " WHERE table_schema = DATABASE() AND %s AND NOT non_unique)"
                     " AND NOT EXISTS (SELECT 1 FROM information_schema.triggers"
                     " WHERE event_object_schema = DATABASE() AND %s)",
                     my_is_named(database, "table_name", table, arena),
                     my_is_named(database, "event_object_table", table, arena));
    struct my_result row;

    if (!my_query(&database->link, sql, arena, &row, err))
        return false;
    *out = my_cell_number(&row, 0, 0);
    return true;
}

static const char *clause_of(const struct my_form *form, bool has_alias, struct arena *arena)
{
    const char *first = my_name(arena, form->columns[0]->name);
    struct names updates = { 0 };

    for (size_t i = 0; i < form->request->column_count; i++) {
        const char *name = my_name(arena, form->columns[i]->name);
        const char *update = has_alias ? arena_printf(arena, "%s = lade_new.%s", name, name)
                                       : arena_printf(arena, "%s = VALUES(%s)", name, name);

        if (form->request->columns[i].merge == MERGE_REPLACE)
            *LIST_PUSH(arena, &updates) = update;
    }
    const char *table = my_name(arena, form->request->table->name);

    return arena_printf(arena, "%s ON DUPLICATE KEY UPDATE %s", has_alias ? " AS lade_new" : "",
                        updates.count ? sql_join(&updates, ", ", arena)
                                      : arena_printf(arena, "%s = %s.%s", first, table, first));
}

bool my_plan_upsert(struct my_database *database, const struct my_form *form, struct arena *arena,
                    const char **out, struct lade_error *err)
{
    const struct write_request *request = form->request;
    const struct my_link *link = &database->link;
    bool is_plain;

    *out = NULL;
    if (!request->keys_differ || !only_replaces(request) || !my_has_primary_key(request->table) ||
        needs_upload(form))
        return true;
    if (!find_if_plain(database, request->table->name, arena, &is_plain, err))
        return false;
    const bool has_alias = !link->server.is_mariadb &&
                           mysql_get_server_version(link->session) >= FIRST_MYSQL_WITH_ROW_ALIAS;

    if (is_plain)
        *out = clause_of(form, has_alias, arena);
    return true;
}
