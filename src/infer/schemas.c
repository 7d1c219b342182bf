#include "infer/schemas.h"

#include <strings.h>

#include "base/limits.h"
#include "expr/typing.h"
#include "feed/feed.h"
#include "infer/nanoseconds.h"
#include "infer/remarks.h"

/* One that holds every value of both. Any has its text. */
static const struct type *type_for_both(struct arena *arena, const struct type *a,
                                        const struct type *b)
{
    if (type_equal(a, b) || (type_is_integer(a) && type_is_integer(b)) ||
        (type_is_real(a) && type_is_real(b)))
        return a->kind > b->kind ? a : b;
    if (type_is_temporal(a) && type_is_temporal(b))
        return type_time_like(type_is_instant(a) ? a : b, MAX(a->scale, b->scale));
    if (type_is_nested(a) || type_is_nested(b))
        return type_of(TYPE_JSON);
    if (type_is_binary(a) || type_is_binary(b))
        return type_of(TYPE_VARBINARY);
    int scale = MAX(a->scale, b->scale), precision = MAX_DECIMAL_DIGITS + 1;

    if ((type_is_integer(a) || a->kind == TYPE_DECIMAL) &&
        (type_is_integer(b) || b->kind == TYPE_DECIMAL))
        precision = MAX(whole_digits(a), whole_digits(b)) + scale;
    return precision <= MAX_DECIMAL_DIGITS ? type_decimal(arena, precision, scale)
                                           : type_of(TYPE_STRING);
}

void schemas_merge(struct arena *arena, const struct fields *more, struct fields *all)
{
    const size_t known = all->count;

    for (const struct field *field = more->items; field < more->items + more->count; field++) {
        size_t i = 0;

        while (i < known && strcasecmp(all->items[i].name, field->name) != 0)
            i++;
        if (i == known)
            *LIST_PUSH(arena, all) =
                (struct field){ arena_string(arena, field->name), type_copy(field->type, arena) };
        else if (!type_equal(all->items[i].type, field->type))
            all->items[i].type =
                type_copy(type_for_both(arena, all->items[i].type, field->type), arena);
    }
}

bool schemas_list_fields(struct inference *inference, struct fields *out, struct lade_error *err)
{
    struct arena *arena = inference->planner->arena;
    struct file_set files = inference->files;
    struct column_remarks remarks = { .arena = arena };

    files.request.remarks = &remarks;
    if (!files.format->configure(&files.request, arena, &files.options, err) ||
        !inspect_every_typed_file(&files, schemas_merge, inference->planner->cancel, arena, out,
                                  err) ||
        !nanoseconds_keep(inference, &remarks, out, err))
        return false;
    remarks_settle(inference, &remarks, out);
    if (!out->count && remarks.count)
        return error_set(err, ERROR_UNSUPPORTED, "no column can be read, not even \"%s\": %s",
                         text_preview(text_of(remarks.items[0].name)).string,
                         remarks.items[0].refusal);
    return true;
}
