/* One read-only transaction on a link of its own, in which the scans of some tables take turns. */
#include <assert.h>

#include "targets/postgres/traits.h"
#include "targets/sql/dialect.h"

/* The server locks no other kind of table on request, nor one with grants only on its columns. */
static const char lockable_sql[] =
    "SELECT name, c.oid IS NOT NULL FROM unnest($2::text[]) name LEFT JOIN pg_class c"
    " ON relname = name::name AND relkind IN ('r', 'p', 'v') AND has_table_privilege(c.oid, "
    "'SELECT')"
    " AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = $1)";

/* pg_class is read as of the snapshot, but the cast and the functions know the present. */
static const char unchanged_sql[] =
    "SELECT FROM pg_class WHERE oid = $1::regclass"
    " AND relfilenode IN (0, pg_relation_filenode(oid))"
    " AND NOT EXISTS (SELECT FROM pg_partition_tree($1::regclass) JOIN pg_class p ON p.oid = relid"
    " WHERE p.relfilenode NOT IN (0, pg_relation_filenode(p.oid)))";

/* Both lists get names as SQL. */
static bool sort_by_lock(struct schema *schema, struct names *early, struct names *late,
                         struct lade_error *err)
{
    struct snapshot *self = &schema->snapshot;
    struct buffer names = { 0 };
    PGresult *result;

    for (size_t i = 0; i < self->tables.count; i++)
        array_add(&names, self->tables.items[i]);
    if (!schema_run_verbatim(schema, lockable_sql,
                             PASS(schema->name, array_finish(&names, &self->arena)), &result, err))
        return false;
    for (int row = 0; row < PQntuples(result); row++) {
        struct names *list = cell_number(result, row, 1) ? early : late;

        *LIST_PUSH(&self->arena, list) =
            schema_qualify(schema, cell_string(result, row, 0), &self->arena);
    }
    PQclear(result);
    return true;
}

/* A table that was rewritten or truncated after the snapshot was taken would look empty in it. */
static bool lock_late(struct snapshot *self, const char *table, struct lade_error *err)
{
    const char *lock = arena_printf(&self->arena, "SELECT FROM %s LIMIT 0", table);
    PGresult *result;

    if (!link_run(&self->link, lock, NONE, err))
        return false;
    if (!link_query(&self->link, unchanged_sql, PASS(table), &result, err))
        return false;
    const bool is_unchanged = PQntuples(result) > 0;

    PQclear(result);
    if (is_unchanged)
        return true;
    error_set(err, ERROR_ABORTED, "another session has rewritten %s while lade waited to read it",
              table);
    return error_hint(err, "Run the statement again.");
}

static bool check_all_visible(struct schema *schema, const char *table, struct lade_error *err)
{
    struct snapshot *self = &schema->snapshot;
    bool may_hide;

    if (!traits_may_hide_rows(&self->link, schema_qualify(schema, table, &self->arena), &may_hide,
                              err))
        return false;
    if (!may_hide)
        return true;
    error_set(err, ERROR_REFUSED, "row security may hide rows of table \"%s\" from this role",
              table);
    return error_hint(err, "Give the role BYPASSRLS or a policy that shows it all rows, or leave "
                           "the table out.");
}

static bool take_snapshot(struct schema *schema, const struct cancel *cancel,
                          struct lade_error *err)
{
    struct snapshot *self = &schema->snapshot;
    struct names early = { 0 }, late = { 0 };

    if (!sort_by_lock(schema, &early, &late, err))
        return false;
    const char *lock = arena_printf(&self->arena, "LOCK %s IN ACCESS SHARE MODE",
                                    sql_join(&early, ", ", &self->arena));

    if (!link_begin_snapshot(&self->link, early.count ? lock : "", cancel, err))
        return false;
    for (size_t i = 0; i < late.count; i++)
        if (!lock_late(self, late.items[i], err))
            return false;
    for (size_t i = 0; i < self->tables.count; i++)
        if (!check_all_visible(schema, self->tables.items[i], err))
            return false;
    return true;
}

static void choose_tables(struct schema *schema, const struct names *tables)
{
    struct snapshot *self = &schema->snapshot;

    assert(!self->link.in_transaction);
    self->link.url = schema->link.url;
    for (size_t i = 0; i < tables->count; i++)
        *LIST_PUSH(&self->arena, &self->tables) = arena_string(&self->arena, tables->items[i]);
}

bool postgres_begin_snapshot(struct target *target, const struct names *tables,
                             const struct cancel *cancel, struct lade_error *err)
{
    struct schema *schema = (struct schema *)target;

    choose_tables(schema, tables);
    if (take_snapshot(schema, cancel, err))
        return true;
    postgres_end_snapshot(target);
    return false;
}

/* With row security off, a query from which a policy would hide rows fails. */
bool snapshot_import(struct schema *schema, const struct names *tables, const char *exported,
                     const struct cancel *cancel, struct lade_error *err)
{
    struct snapshot *self = &schema->snapshot;

    choose_tables(schema, tables);
    const char *import =
        arena_printf(&self->arena, "SET TRANSACTION SNAPSHOT %s; SET LOCAL row_security = off",
                     quoted_string(&self->arena, exported));

    return link_begin_snapshot(&self->link, import, cancel, err);
}

bool snapshot_lock_imported(struct schema *schema, struct lade_error *err)
{
    struct snapshot *self = &schema->snapshot;

    for (size_t i = 0; i < self->tables.count; i++)
        if (!lock_late(self, schema_qualify(schema, self->tables.items[i], &self->arena), err))
            return false;
    return true;
}

void postgres_end_snapshot(struct target *target)
{
    struct snapshot *self = &((struct schema *)target)->snapshot;

    link_end(&self->link);
    link_close(&self->link);
    arena_free(&self->arena);
    *self = (struct snapshot){ 0 };
}
