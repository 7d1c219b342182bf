#include "types/table.h"

#include <strings.h>

bool table_was_inferred(const struct table_def *table)
{
    return !table->foreign && table->comment && strcmp(table->comment, INFERRED_TABLE_COMMENT) == 0;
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
