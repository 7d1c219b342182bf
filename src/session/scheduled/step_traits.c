/* What a step does, as far as its statement shows that without a plan. */
#include <ctype.h>
#include <strings.h>

#include "session/scheduled/scheduled.h"

const char *step_own_label(const struct statement *step)
{
    return step->load.label.name ? step->load.label.name : step->insert.label;
}

static bool is_on(const struct statement *step, const char *key)
{
    struct lade_error seen_by_the_plan;
    bool value = false;

    property_bool(&step->load.properties, key, &value, &seen_by_the_plan);
    return value;
}

bool step_takes_files_once(const struct statement *step)
{
    return is_on(step, "skip_loaded_files") || property_find(&step->load.properties, "after_load");
}

const char *step_table(const struct statement *step)
{
    if (step->kind == STATEMENT_CALL || step->sync.is_database)
        return NULL;
    return step->load.data.count ? step->load.data.items->table.name : step->name.name;
}

bool step_writes_table(const struct statement *step, const char *table)
{
    for (size_t i = 0; i < step->load.data.count; i++)
        if (strcasecmp(step->load.data.items[i].table.name, table) == 0)
            return true;
    return step_table(step) && strcasecmp(step_table(step), table) == 0;
}

static bool is_part_of_name(struct text sql, size_t at)
{
    return at < sql.length && (isalnum((unsigned char)sql.bytes[at]) || sql.bytes[at] == '_');
}

bool step_may_read_table(const struct statement *step, const char *table)
{
    const struct text sql = step->shown;
    const size_t length = strlen(table);

    for (size_t at = 0; at + length <= sql.length; at++)
        if (strncasecmp(sql.bytes + at, table, length) == 0 &&
            !(at && is_part_of_name(sql, at - 1)) && !is_part_of_name(sql, at + length))
            return true;
    return false;
}

static bool names_column(const struct ast_expr *expr)
{
    for (size_t i = 0; i < expr->args.count; i++)
        if (names_column(expr->args.items[i]))
            return true;
    return expr->kind == AST_COLUMN;
}

bool step_empties_table(const struct statement *step, const char *table)
{
    const char *sql = step->native_sql;

    if (sql)
        return step_may_read_table(step, table) &&
               (strcasestr(sql, "truncate") || strcasestr(sql, "drop table") ||
                (strcasestr(sql, "delete") && !strcasestr(sql, "where")));
    if (!step_writes_table(step, table))
        return false;
    if (step->kind == STATEMENT_DELETE)
        return step->where && !names_column(step->where);
    return step->kind == STATEMENT_TRUNCATE_TABLE || step->insert.overwrite ||
           is_on(step, "overwrite");
}
