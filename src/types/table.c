#include "types/table.h"

#include <strings.h>

static bool has_comment(const struct table_def *table, const char *comment)
{
    return !table->foreign && table->comment && strcmp(table->comment, comment) == 0;
}

bool table_was_inferred(const struct table_def *table)
{
    return has_comment(table, INFERRED_TABLE_COMMENT);
}

bool table_was_copied(const struct table_def *table)
{
    return has_comment(table, COPIED_TABLE_COMMENT);
}

bool table_keys_differ(const struct table_def *table)
{
    for (size_t i = 0; table->foreign && i < table->columns.count; i++)
        if (table->columns.items[i].is_key && !table->columns.items[i].not_null)
            return false;
    return table->model != MODEL_DUPLICATE && !table->has_heirs;
}

size_t table_find_column(const struct table_def *table, const char *name)
{
    for (size_t i = 0; i < table->columns.count; i++)
        if (strcasecmp(table->columns.items[i].name, name) == 0)
            return i;
    return NOT_FOUND;
}

bool table_refuse_column(const struct table_def *table, const char *name, struct location at,
                         struct lade_error *err)
{
    struct suggestion suggestion = { .typed = name };

    for (size_t i = 0; i < table->columns.count; i++)
        if (!table->columns.items[i].hidden)
            suggestion_offer(&suggestion, table->columns.items[i].name);
    error_at(err, at, "table \"%s\" has no column \"%s\"", table->name, name);
    return error_suggest(err, &suggestion);
}
