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

const struct type *storable_type(struct arena *arena, const struct type *type)
{
    if (type_is_decimal(type))
        return type_decimal(arena, type->precision, type->scale);
    if (type->kind == TYPE_NULL || type->kind == TYPE_NUMBER)
        return type_of(type->kind == TYPE_NULL ? TYPE_STRING : TYPE_DECIMAL);
    if (!type_is_nested(type))
        return type;

    struct type *nested = ARENA_NEW(arena, struct type);

    nested->kind = type->kind;
    for (size_t i = 0; i < type->members.count; i++) {
        const struct field *member = &type->members.items[i];
        const struct type *storable = storable_type(arena, member->type);

        *LIST_PUSH(arena, &nested->members) = (struct field){ member->name, storable };
    }
    return nested;
}

void column_take_type(struct column_def *column, const struct column_def *from)
{
    column->type = from->type;
    column->declared = from->declared;
    column->storable = from->storable;
    column->native = from->native;
    column->as_stored = from->as_stored;
}

struct table_def *table_with_own_columns(const struct table_def *table, struct arena *arena)
{
    struct table_def *copy = arena_copy(arena, table, sizeof *table);

    copy->columns.items = arena_copy(arena, table->columns.items,
                                     table->columns.count * sizeof *table->columns.items);
    return copy;
}

const struct column_def *table_key_column(const struct table_def *table, size_t place)
{
    return &table->columns.items[table_find_column(table, table->keys.items[place])];
}

const struct plain_index *indexes_find_like(const struct plain_indexes *indexes,
                                            const struct plain_index *index)
{
    for (size_t i = 0; i < indexes->count; i++) {
        const struct plain_index *other = &indexes->items[i];
        bool is_like =
            other->is_unique == index->is_unique && other->columns.count == index->columns.count;

        for (size_t k = 0; is_like && k < index->columns.count; k++)
            is_like = strcasecmp(other->columns.items[k], index->columns.items[k]) == 0;
        if (is_like)
            return other;
    }
    return NULL;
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
