#include "formats/column_properties.h"

#include <strings.h>

#include "base/memory.h"
#include "formats/heading.h"

static bool is_same_field(const char *a, const char *b)
{
    struct arena scratch = { 0 };
    bool is_same = !strcmp(heading_key(&scratch, text_of(a)), heading_key(&scratch, text_of(b)));

    arena_free(&scratch);
    return is_same;
}

const struct property *column_property_find(const struct properties *properties, const char *key,
                                            const char *field)
{
    const size_t length = strlen(key);

    for (size_t i = properties->count; i-- > 0;) {
        const char *name = properties->items[i].key;

        if (strncasecmp(name, key, length) == 0 && name[length] == '.' &&
            is_same_field(name + length + 1, field))
            return &properties->items[i];
    }
    return NULL;
}

const char *column_property_name(struct arena *arena, const char *key, const char *field)
{
    return arena_printf(arena, "%s.%s", key, field);
}

/* The keys go together: if the field has any of them, it takes none from the file. */
static void pick(const struct properties *properties, const char *const *keys, const char *field,
                 struct arena *arena, struct properties *out)
{
    const size_t before = out->count;

    for (const char *const *key = keys; *key; key++) {
        const struct property *own = column_property_find(properties, *key, field);

        if (own)
            *LIST_PUSH(arena, out) = (struct property){ *key, .value = own->value, .at = own->at };
    }
    if (out->count == before)
        properties_pick(out, properties, keys, arena);
}

bool column_spelling(const struct properties *properties, const char *field, bool never_guesses,
                     struct arena *arena, const struct spelling **out, struct lade_error *err)
{
    static const char *const of_numbers[] = { "decimal_separator", "thousands_separator", NULL };
    static const char *const of_dates[] = { "date_format", NULL };
    struct properties picked = { 0 };

    pick(properties, of_numbers, field, arena, &picked);
    pick(properties, of_dates, field, arena, &picked);
    if (!spelling_of_properties(&picked, never_guesses, arena, out, err))
        return error_add_place(err, "column \"%s\"", field);
    return true;
}
