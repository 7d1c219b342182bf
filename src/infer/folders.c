#include "infer/folders.h"

#include <strings.h>

#include "feed/opening.h"
#include "types/cast.h"

static bool stays_the_same(struct text text, const struct type *type)
{
    struct arena scratch = { 0 };
    struct buffer printed = { 0 };
    struct value value;

    if (!value_parse(&(struct cast_context){ .arena = &scratch }, text, type, &value))
        value_print(&printed, type, &value);
    bool is_same = printed.length && text_equal(buffer_text(&printed), text);

    buffer_free(&printed);
    arena_free(&scratch);
    return is_same;
}

/* NULL unless each file has such a folder. */
static const struct type *type_of_folders(struct inference *inference, const char *name)
{
    bool are_integers = true, are_dates = true, are_escaped = false;

    for (size_t i = 0; i < inference->list->count; i++) {
        struct text value;

        if (!path_find_value(inference->list->items[i].entry.url, name, &value))
            return NULL;
        if (text_equal(value, TEXT(NULL_IN_PATH)))
            continue;
        are_integers = are_integers && stays_the_same(value, type_of(TYPE_BIGINT));
        are_dates = are_dates && stays_the_same(value, type_of(TYPE_DATE));
        are_escaped |= memchr(value.bytes, '%', value.length) != NULL;
    }
    if (are_escaped)
        *LIST_PUSH(inference->planner->arena, &inference->notes) =
            arena_printf(inference->planner->arena,
                         "the folders' values for \"%s\" keep their %% escapes", name);
    return type_of(are_integers == are_dates ? TYPE_STRING : are_dates ? TYPE_DATE : TYPE_BIGINT);
}

static bool has_field(const struct fields *fields, const char *name)
{
    for (size_t i = 0; i < fields->count; i++)
        if (strcasecmp(fields->items[i].name, name) == 0)
            return true;
    return false;
}

void folders_add_fields(struct inference *inference, struct fields *fields)
{
    struct arena *arena = inference->planner->arena;
    const char *folder = inference->list->items[0].entry.url;

    for (const char *end; (end = strchr(folder, '/')); folder = end + 1) {
        struct text key = { folder, strcspn(folder, "=/") };
        const char *name = arena_text(arena, key).bytes;

        if (!key.length || folder[key.length] != '=' || has_field(fields, name))
            continue;
        const struct type *type = type_of_folders(inference, name);

        if (type) {
            *LIST_PUSH(arena, fields) = (struct field){ name, type };
            *LIST_PUSH(arena, &inference->path_fields) = name;
        }
    }
}
