/* The versions of tables. DDL is in the log too; these also show what was kept out of it. */
#include "targets/mysql/binlog/log.h"
#include "targets/mysql/database.h"

/* The catalog's own order would take a sort on disk. */
static const char tables_sql[] =
    "SELECT table_name, CONCAT_WS(' ', table_type, engine) FROM information_schema.tables"
    " WHERE table_schema = DATABASE() AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')"
    " AND LOWER(table_name) NOT IN (" RECORD_TABLES ")";
static const char columns_sql[] =
    "SELECT table_name, column_name, CONCAT_WS(' ', column_type, collation_name, is_nullable,"
    " column_key = 'PRI', generation_expression)"
    " FROM information_schema.columns WHERE table_schema = DATABASE()";

static int compare_tables(const void *a, const void *b)
{
    return strcmp(((const struct table_version *)a)->name, ((const struct table_version *)b)->name);
}

static int compare_columns(const void *a, const void *b)
{
    return strcmp(((const struct property *)a)->key, ((const struct property *)b)->key);
}

static void add_columns(const struct my_result *columns, struct arena *arena,
                        struct table_versions *tables)
{
    for (size_t row = 0; row < columns->rows; row++) {
        const struct table_version wanted = { .name = my_cell(columns, row, 0) };
        struct table_version *table =
            bsearch(&wanted, tables->items, tables->count, sizeof wanted, compare_tables);

        if (table)
            *LIST_PUSH(arena, &table->columns) =
                (struct property){ my_cell(columns, row, 1), .value = my_cell(columns, row, 2) };
    }
    for (size_t i = 0; i < tables->count; i++) {
        struct properties *list = &tables->items[i].columns;

        if (list->count)
            qsort(list->items, list->count, sizeof *list->items, compare_columns);
    }
}

bool binlog_list_versions(struct target *target, const struct subscription *subscription,
                          struct arena *arena, struct table_versions *out, struct lade_error *err)
{
    struct my_database *database = (struct my_database *)target;
    struct my_result tables, columns;

    (void)subscription;
    if (!database->name)
        return my_refuse_without_database(err);
    /* Only USE has a session read its rights on the database again. */
    if (!my_run(&database->link, arena_printf(arena, "USE %s", my_name(arena, database->name)),
                err))
        return false;
    if (!my_query(&database->link, tables_sql, arena, &tables, err) ||
        !my_query(&database->link, columns_sql, arena, &columns, err))
        return false;
    *out = (struct table_versions){ 0 };
    for (size_t row = 0; row < tables.rows; row++)
        *LIST_PUSH(arena, out) =
            (struct table_version){ my_cell(&tables, row, 0), .whole = my_cell(&tables, row, 1) };
    if (!out->count)
        return true;
    qsort(out->items, out->count, sizeof *out->items, compare_tables);
    add_columns(&columns, arena, out);
    return true;
}
