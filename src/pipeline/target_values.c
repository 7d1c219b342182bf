#include "pipeline/target_values.h"

#include <math.h>

/* A copy whose arrays may be written to. */
static struct column own_copy(struct arena *arena, const struct column *values)
{
    struct column copy = column_new(arena, values->type, values->rows);

    for (size_t row = 0; row < values->rows; row++) {
        struct value value = column_get(values, row);

        column_set(&copy, row, &value);
    }
    column_inherit_faults(arena, &copy, values);
    return copy;
}

/* The text that a row was cast from, if it reached the cast unharmed. Else `bytes` is NULL. */
static struct text source_text(const struct column *raw, size_t row)
{
    if (type_is_string(raw->type) && raw->valid[row] && !column_fault(raw, row))
        return raw->texts[row];
    return column_verbatim(raw, row);
}

static void take_native(struct arena *arena, struct column *values, size_t row, struct text text,
                        const struct native_value *native)
{
    column_set(values, row, &native->value);
    if (native->is_verbatim)
        column_set_verbatim(arena, values, row, text);
    /* A filter must still learn that it sees NULL in place of the value. */
    if (native->value.valid || native->fault)
        values->faults[row] = (uint8_t)native->fault;
    else
        column_mark(arena, values, row, FAULT_SYNTAX);
}

/* Only text that did not convert is looked at, so lade's own forms cost nothing and come first. */
static struct column read_native_texts(native_text_reader *read, const struct column_def *def,
                                       const struct cast_context *context, const struct column *raw,
                                       const struct column *cast)
{
    struct column values = *cast;
    bool is_copied = false;

    for (size_t row = 0; cast->faults && row < cast->rows; row++) {
        struct text text = cast->faults[row] ? source_text(raw, row) : (struct text){ 0 };
        struct native_value native;

        /* A scalar that converted with rounding needs another reading only for more digits. */
        if (cast->valid[row] && cast->type->kind != TYPE_NUMBER && !type_is_nested(cast->type))
            continue;
        if (!text.bytes || !read(def, context, text, &native))
            continue;
        if (!is_copied)
            values = own_copy(context->arena, cast);
        is_copied = true;
        take_native(context->arena, &values, row, text, &native);
    }
    return values;
}

/* Of the values that a scan has given with their text. It marks JSON that lade cannot read. */
static struct column keep_spellings(struct arena *arena, const struct column *raw,
                                    const struct column *values)
{
    struct column kept = *values;

    kept.verbatim = NULL;
    for (size_t row = 0; row < kept.rows; row++) {
        const enum fault fault = column_fault(raw, row);
        const bool is_sound = !fault || (fault == FAULT_RANGE && type_is_json(raw->type));
        const struct text text = column_verbatim(is_sound ? raw : values, row);

        if (text.bytes)
            column_set_verbatim(arena, &kept, row, text);
    }
    return kept;
}

static bool has_nan_or_infinity(const struct column *values)
{
    bool found = false;

    for (size_t row = 0; row < values->rows; row++)
        found |= !isfinite(values->reals[row]);
    return found;
}

static bool is_number(const struct type *type, const struct value *value)
{
    (void)type;
    return !isnan(value->real);
}

static bool is_finite(const struct type *type, const struct value *value)
{
    (void)type;
    return isfinite(value->real);
}

static struct column drop_unstorable(struct arena *arena, const struct column *cast,
                                     bool (*storable)(const struct type *, const struct value *))
{
    struct column kept = column_new(arena, cast->type, cast->rows);

    column_inherit_faults(arena, &kept, cast);
    for (size_t row = 0; row < cast->rows; row++) {
        struct value value = column_get(cast, row);

        if (value.valid && !storable(cast->type, &value)) {
            value = (struct value){ 0 };
            column_mark(arena, &kept, row, FAULT_SYNTAX);
        }
        column_set(&kept, row, &value);
    }
    return kept;
}

/* A number that is cast to FLOAT is judged by its digits, as if they had been read from text. */
static struct text source_digits(const struct column *raw, size_t row, const struct type *to,
                                 struct buffer *printed)
{
    struct value number = column_get(raw, row);

    if (to->kind != TYPE_FLOAT || raw->type->kind == TYPE_FLOAT || !type_is_numeric(raw->type))
        return source_text(raw, row);
    printed->length = 0;
    value_print(printed, raw->type, &number);
    return buffer_text(printed);
}

static void mark_rounding(struct arena *arena, const struct column_def *def,
                          const struct column *raw, struct column *values)
{
    struct buffer printed = { 0 };

    /* The faults may be shared with another slot. */
    if (values->faults)
        values->faults = arena_copy(arena, values->faults, values->rows);
    for (size_t row = 0; row < values->rows; row++) {
        struct value value = column_get(values, row);

        if (!column_verbatim(values, row).bytes &&
            def->native->rounds(def, &value, source_digits(raw, row, def->type, &printed)))
            column_mark(arena, values, row, FAULT_ROUNDED);
    }
    buffer_free(&printed);
}

/* The source's own text of a value stands for it in a column of the same type, or in one of text.
 */
static struct column take_verbatim(struct arena *arena, const struct column_def *def,
                                   const struct column *raw, const struct column *cast)
{
    struct column values = own_copy(arena, cast);

    values.verbatim = def->as_stored ? raw->verbatim : NULL;
    for (size_t row = 0; row < raw->rows; row++) {
        if (!raw->verbatim[row].bytes || !column_fault(raw, row))
            continue;
        if (values.faults)
            values.faults[row] = FAULT_NONE;
        if (!def->as_stored)
            column_set(&values, row, &(struct value){ .text = raw->verbatim[row], .valid = true });
    }
    return values;
}

struct column fit_values_to_target(const struct clause_plan *clause, const struct column_def *def,
                                   const struct cast_context *context, const struct column *raw,
                                   struct column values)
{
    if (def->as_stored)
        return raw->verbatim ? take_verbatim(context->arena, def, raw, &values) : values;
    if (raw->verbatim && type_is_string(def->type) && !type_is_string(raw->type))
        values = take_verbatim(context->arena, def, raw, &values);
    if (def->native)
        values.verbatim = NULL;
    if (clause->read_native_text)
        values = read_native_texts(clause->read_native_text, def, context, raw, &values);
    if (def->native && def->native->keeps_spelling && raw->verbatim &&
        raw->type->kind == def->type->kind)
        values = keep_spellings(context->arena, raw, &values);
    if (def->storable)
        values = drop_unstorable(context->arena, &values, def->storable);
    if (clause->drops_nan && type_is_real(values.type) && has_nan_or_infinity(&values))
        values = drop_unstorable(context->arena, &values,
                                 clause->drops_infinity ? is_finite : is_number);
    if (def->native && def->native->rounds)
        mark_rounding(context->arena, def, raw, &values);
    return values;
}
