#include "targets/schema_change.h"

#include "types/cast.h"

/* A sign, 39 digits, and a decimal's point and leading zero. */
#define LONGEST_NUMBER 42

bool retype_is_widening(const struct type *from, const struct type *to)
{
    bool is_number = type_is_integer(from) || from->kind == TYPE_DECIMAL;

    if (type_equal(from, to))
        return true;
    if (is_number && to->kind == TYPE_NUMBER)
        return from->kind != TYPE_LARGEINT;
    if (is_number && type_is_string(to))
        return to->kind == TYPE_STRING || to->length >= LONGEST_NUMBER;
    if (type_is_integer(from) && type_is_integer(to))
        return to->kind >= from->kind;
    if (type_is_integer(from) && to->kind == TYPE_DECIMAL)
        return to->precision - to->scale >= whole_digits(from);
    if (from->kind == TYPE_DECIMAL && to->kind == TYPE_DECIMAL)
        return to->scale >= from->scale &&
               to->precision - to->scale >= from->precision - from->scale;
    if (type_is_string(from) && type_is_string(to))
        return to->kind == TYPE_STRING || (from->kind != TYPE_STRING && to->length >= from->length);
    if (from->kind == TYPE_DATE)
        return to->kind == TYPE_DATETIME;
    return type_is_temporal(from) && to->kind == from->kind && to->scale >= from->scale;
}

bool nested_type_grows(const struct type *from, const struct type *to)
{
    if (!type_is_nested(from))
        return retype_is_widening(from, to) && type_is_string(from) == type_is_string(to);
    if (from->kind != to->kind || to->members.count < from->members.count)
        return false;
    for (size_t i = 0; i < from->members.count; i++) {
        const struct field *old = &from->members.items[i], *new = &to->members.items[i];

        if (from->kind == TYPE_STRUCT && strcmp(old->name, new->name) != 0)
            return false;
        if (!nested_type_grows(old->type, new->type))
            return false;
    }
    return true;
}

bool retype_converts(const struct column_change *step)
{
    return step->action == COLUMN_RETYPE &&
           !retype_is_widening(step->before->type, step->after->type);
}

enum fault retype_value(const struct schema_change *change, const struct column_change *step,
                        const struct value *value, struct arena *arena, struct value *out)
{
    const struct cast_context context = { arena, change->zone };

    const struct type *from = step->before->type, *to = step->after->type;
    struct value text;

    if (cast_exists(from, to))
        return value_cast(&context, from, value, to, out);
    /* A cast takes a struct's members by their places, and its text takes them by name. */
    value_cast(&context, from, value, type_of(TYPE_STRING), &text);
    return value_cast(&context, type_of(TYPE_STRING), &text, to, out);
}

/* The old column that the key's column at this place continues, or NULL. */
static const struct column_def *old_key_column(const struct schema_change *change, size_t place)
{
    size_t source =
        change->sources[table_find_column(change->after, change->after->keys.items[place])];

    return source == NOT_FOUND ? NULL : &change->before->columns.items[source];
}

bool schema_change_redefines_key(const struct schema_change *change)
{
    const struct table_def *before = change->before, *after = change->after;

    if (before->model == MODEL_DUPLICATE)
        return false;
    if (before->keys.count != after->keys.count)
        return true;
    for (size_t i = 0; i < after->keys.count; i++) {
        const struct column_def *old = old_key_column(change, i);

        if (!old || old->not_null != table_key_column(after, i)->not_null)
            return true;
    }
    return false;
}

bool schema_change_moves_key(const struct schema_change *change)
{
    const struct table_def *before = change->before, *after = change->after;

    for (size_t i = 0; after->model == MODEL_UNIQUE && i < after->keys.count; i++)
        if (i >= before->keys.count || old_key_column(change, i) != table_key_column(before, i))
            return true;
    return false;
}

bool schema_change_keeps_keys(const struct schema_change *change)
{
    for (size_t i = 0; i < change->steps.count; i++)
        if (change->steps.items[i].action == COLUMN_RETYPE && change->steps.items[i].before->is_key)
            return false;
    return !schema_change_moves_key(change);
}

static bool convert_part(const struct schema_change *change, size_t key, const struct list *old,
                         struct arena *arena, struct value *out)
{
    const struct column_def *column = &change->after->columns.items[key];
    const size_t source = change->sources[key];

    if (source < old->count && old->items[source].valid)
        value_parse(&(struct cast_context){ .arena = arena }, old->items[source].text,
                    change->before->columns.items[source].type, out);
    for (size_t i = 0; i < change->steps.count; i++) {
        const struct column_change *step = &change->steps.items[i];
        const struct value before = *out;

        if (step->after == column && step->action == COLUMN_ADD)
            *out = step->fill;
        if (step->after == column && step->action == COLUMN_RETYPE &&
            retype_value(change, step, &before, arena, out) > FAULT_ROUNDED)
            return false;
    }
    return true;
}

bool schema_change_convert_key(const struct schema_change *change, const struct list *texts,
                               struct arena *arena, struct value *out)
{
    for (size_t i = 0; i < change->after->keys.count; i++)
        if (!convert_part(change, i, texts, arena, &out[i]))
            return false;
    return true;
}

bool error_column_in_use(struct lade_error *err, const struct schema_change *change,
                         const struct column_change *step, const char *object)
{
    error_set(err, ERROR_REFUSED, "cannot %s column \"%s\" of \"%s\": %s depends on it",
              step->action == COLUMN_DROP ? "drop" : "modify", step->before->name,
              change->before->name, object);
    return error_hint(err, "The table is as it was. Change or drop that first, with the target's "
                           "own tools.");
}

bool error_rows_in_use(struct lade_error *err, const struct schema_change *change,
                       const char *object)
{
    error_set(err, ERROR_REFUSED,
              "without that key column the rows of \"%s\" must be merged and written anew, which "
              "%s stands in the way of",
              change->before->name, object);
    return error_hint(err, "Create a table with the smaller key, and fill it with INSERT ... "
                           "SELECT.");
}

bool error_keys_collide(struct lade_error *err, const struct schema_change *change, const char *key)
{
    error_set(err, ERROR_DATA, "two rows of \"%s\" would have the same key: %s",
              change->before->name, key);
    return error_hint(err, "The table is as it was. Correct or delete such rows first.");
}
