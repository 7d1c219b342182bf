/*
 * The server cannot put off the test of a foreign key, but only leave it out. So lade looks for
 * rows without a parent itself, before the commit. No ON DELETE action runs meanwhile.
 */
#include "targets/mysql/writing.h"

/* The columns of list_keys(), which gives a row for each pair of columns. */
enum { SCHEMA, TABLE, CONSTRAINT, COLUMN, PARENT_SCHEMA, PARENT, PARENT_COLUMN, POSITION };

bool my_defer_foreign_keys(struct txn *txn, struct lade_error *err)
{
    struct my_database *self = my_database_of(txn);

    self->skips_foreign_keys = true;
    return my_run(&self->link, "SET foreign_key_checks = 0", err);
}

bool my_restore_foreign_keys(struct my_database *self, struct lade_error *err)
{
    self->skips_foreign_keys = false;
    return my_run(&self->link, "SET foreign_key_checks = 1", err);
}

static bool list_keys(struct my_database *self, const struct names *tables, struct arena *arena,
                      struct my_result *out, struct lade_error *err)
{
    struct names strings = { 0 };

    for (size_t i = 0; i < tables->count; i++)
        *LIST_PUSH(arena, &strings) = my_string(arena, tables->items[i]);
    const char *list = sql_join(&strings, ", ", arena);
    const char *sql = arena_printf(
        arena,
        "SELECT table_schema, table_name, constraint_name, column_name, referenced_table_schema,"
        " referenced_table_name, referenced_column_name, ordinal_position"
        " FROM information_schema.key_column_usage WHERE referenced_table_name IS NOT NULL"
        " AND (table_schema = DATABASE() AND table_name IN (%s)"
        " OR referenced_table_schema = DATABASE() AND referenced_table_name IN (%s))"
        " ORDER BY 1, 2, 3, 8",
        list, list);

    return my_query(&self->link, sql, arena, out, err);
}

/* The key has the rows from `first` up to `end`. */
static bool check_key(struct my_database *self, const struct my_result *keys, size_t first,
                      size_t end, struct arena *arena, struct lade_error *err)
{
    struct names values = { 0 }, present = { 0 }, matches = { 0 };
    struct my_result orphan;

    for (size_t row = first; row < end; row++) {
        const char *from = arena_printf(arena, "c.%s", my_name(arena, my_cell(keys, row, COLUMN)));
        const char *to = my_name(arena, my_cell(keys, row, PARENT_COLUMN));

        *LIST_PUSH(arena, &values) = arena_printf(arena, "CONVERT(%s USING utf8mb4)", from);
        *LIST_PUSH(arena, &present) = arena_printf(arena, "%s IS NOT NULL", from);
        *LIST_PUSH(arena, &matches) = arena_printf(arena, "p.%s = %s", to, from);
    }
    const char *sql = arena_printf(
        arena,
        "SELECT CONCAT_WS(', ', %s) FROM %s.%s c WHERE %s"
        " AND NOT EXISTS (SELECT 1 FROM %s.%s p WHERE %s) LIMIT 1",
        sql_join(&values, ", ", arena), my_name(arena, my_cell(keys, first, SCHEMA)),
        my_name(arena, my_cell(keys, first, TABLE)), sql_join(&present, " AND ", arena),
        my_name(arena, my_cell(keys, first, PARENT_SCHEMA)),
        my_name(arena, my_cell(keys, first, PARENT)), sql_join(&matches, " AND ", arena));

    if (!my_query(&self->link, sql, arena, &orphan, err))
        return false;
    if (!orphan.rows)
        return true;
    error_set(err, ERROR_DATA,
              "foreign key \"%s\" of \"%s\" has the value %s, for which \"%s\" would have no row",
              my_cell(keys, first, CONSTRAINT), my_cell(keys, first, TABLE),
              text_preview(orphan.cells[0]).string, my_cell(keys, first, PARENT));
    return error_hint(err, "Nothing was changed. Correct that row, in the source if it comes from "
                           "there.");
}

bool my_check_foreign_keys(struct txn *txn, const struct names *tables, struct lade_error *err)
{
    struct my_database *self = my_database_of(txn);
    struct arena arena = { 0 };
    struct my_result keys = { 0 };
    bool ok = !tables->count || list_keys(self, tables, &arena, &keys, err);

    for (size_t first = 0, end; ok && first < keys.rows; first = end) {
        end = first + 1;
        while (my_cell_number(&keys, end, POSITION) > 1)
            end++;
        ok = check_key(self, &keys, first, end, &arena, err);
    }
    arena_free(&arena);
    return ok && my_restore_foreign_keys(self, err);
}
