#include "targets/sql/dialect.h"

#include <assert.h>

#include "base/utf8.h"

const char *sql_quote(const struct sql_dialect *dialect, const char *name, struct arena *arena)
{
    struct buffer quoted = { 0 };

    buffer_add_quoted(&quoted, text_of(name), dialect->quote);
    return buffer_finish(&quoted, arena).bytes;
}

const char *sql_quote_list(const struct sql_dialect *dialect, const char *prefix,
                           const struct names *names, struct arena *arena)
{
    struct buffer list = { 0 };

    for (size_t i = 0; i < names->count; i++) {
        buffer_printf(&list, "%s%s", i ? ", " : "", prefix);
        buffer_add_quoted(&list, text_of(names->items[i]), dialect->quote);
    }
    return buffer_finish(&list, arena).bytes;
}

const char *sql_join(const struct names *parts, const char *separator, struct arena *arena)
{
    struct buffer list = { 0 };

    for (size_t i = 0; i < parts->count; i++)
        buffer_printf(&list, "%s%s", i ? separator : "", parts->items[i]);
    return buffer_finish(&list, arena).bytes;
}

const char *sql_table_body(const struct sql_dialect *dialect, const struct table_def *table,
                           struct arena *arena)
{
    struct names parts = { 0 };

    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column_def *column = &table->columns.items[i];
        const char *part = arena_printf(arena, "%s %s", sql_quote(dialect, column->name, arena),
                                        dialect->define_column(table, column, arena));

        *LIST_PUSH(arena, &parts) = part;
    }
    if (dialect->add_constraints)
        dialect->add_constraints(table, arena, &parts);
    return arena_printf(arena, "%s%s%s", dialect->list_start,
                        sql_join(&parts, dialect->list_separator, arena), dialect->list_end);
}

const char *sql_create_table(const char *name, const char *body, struct arena *arena)
{
    return arena_printf(arena, "CREATE TABLE %s %s", name, body);
}

const char *sql_create_index(const struct sql_dialect *dialect, const char *name, const char *table,
                             const struct plain_index *index, struct arena *arena)
{
    return arena_printf(arena, "CREATE %sINDEX %s ON %s (%s)", index->is_unique ? "UNIQUE " : "",
                        name, table, sql_quote_list(dialect, "", &index->columns, arena));
}

const char *sql_name_to_try(const char *wanted, size_t taken, size_t longest, struct arena *arena)
{
    const char *suffix = taken ? arena_printf(arena, "_%zu", taken + 1) : "";
    size_t length = MIN(strlen(wanted), longest - strlen(suffix));

    while (utf8_is_continuation(wanted[length]))
        length--;
    return arena_printf(arena, "%.*s%s", (int)length, wanted, suffix);
}

const char *sql_drop_table(const char *name, struct arena *arena)
{
    return arena_printf(arena, "DROP TABLE %s", name);
}

const char *sql_rename_table(const char *name, const char *new_name, struct arena *arena)
{
    return sql_alter_table(name, arena_printf(arena, "RENAME TO %s", new_name), arena);
}

const char *sql_alter_table(const char *name, const char *action, struct arena *arena)
{
    return arena_printf(arena, "ALTER TABLE %s %s", name, action);
}

const char *sql_column_action(const struct sql_dialect *dialect, const struct column_change *step,
                              const char *definition, struct arena *arena)
{
    const char *column =
        arena_printf(arena, "%s%s", dialect->column_word, sql_quote(dialect, step->name, arena));

    if (step->action == COLUMN_DROP)
        return arena_printf(arena, "DROP %s", column);
    if (step->action == COLUMN_RENAME)
        return arena_printf(arena, "RENAME %s TO %s", column,
                            sql_quote(dialect, step->new_name, arena));
    assert(step->action == COLUMN_ADD && definition);
    return arena_printf(arena, "ADD %s %s", column, definition);
}

const char *sql_comparison(const struct scan_condition *condition, const char *column,
                           const char *constant, struct arena *arena)
{
    static const char *const operators[] = {
        [COMPARE_EQ] = "=", [COMPARE_LT] = "<",  [COMPARE_LE] = "<=",
        [COMPARE_GT] = ">", [COMPARE_GE] = ">=",
    };

    return arena_printf(arena, "%s %s %s", column, operators[condition->comparison], constant);
}

const char *sql_scan(const struct sql_dialect *dialect, const struct scan_request *request,
                     const char *table, const struct names *outputs, const struct names *tests,
                     struct arena *arena)
{
    struct buffer sql = { 0 };

    buffer_printf(&sql, "SELECT %s FROM %s WHERE %s",
                  outputs->count ? sql_join(outputs, ", ", arena) : "NULL", table, dialect->always);
    if (request->referrer)
        buffer_printf(&sql, " AND %s", request->referrer->condition);
    for (size_t i = 0; i < tests->count; i++)
        buffer_printf(&sql, " AND %s", tests->items[i]);
    return buffer_finish(&sql, arena).bytes;
}
