#include "formats/heading.h"

#include <stdlib.h>
#include <strings.h>
#include <wctype.h>

#include "base/buffer.h"
#include "base/utf8.h"

/* Pasted text brings no-break spaces, and joined files bring byte order marks. */
static bool is_space(uint32_t code)
{
    return code <= ' ' || code == 0xA0 || code == 0x202F || code == 0x3000 || code == 0xFEFF;
}

const char *heading_key(struct arena *arena, struct text heading)
{
    struct buffer key = { 0 };
    bool follows_space = false;

    while (heading.length) {
        uint32_t code;
        size_t length = utf8_decode(heading, &code);

        if (!length)
            code = 0xFFFD;
        heading = text_slice(heading, length ? length : 1, heading.length);
        if (!is_space(code)) {
            buffer_add_string(&key, follows_space && key.length ? "_" : "");
            key.length += utf8_encode(towlower(code), buffer_reserve(&key, 4));
        }
        follows_space = is_space(code);
    }
    return buffer_finish(&key, arena).bytes;
}

bool heading_is_reserved(const char *key)
{
    return !strncasecmp(key, "__doris_", strlen("__doris_")) || !strcasecmp(key, "__file__") ||
           !strcasecmp(key, "__line__");
}

struct claim {
    const char *stem;
    bool is_made; /* the stem is not the key itself */
    size_t index;
};

static int compare_claims(const void *left, const void *right)
{
    const struct claim *a = left, *b = right;
    int order = strcmp(a->stem, b->stem);

    order = order ? order : a->is_made - b->is_made;
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

static int compare_to_stem(const void *name, const void *claim)
{
    return strcmp(name, ((const struct claim *)claim)->stem);
}

void heading_make_unique(struct names *keys, struct arena *arena)
{
    struct claim *claims = ARENA_ARRAY(arena, struct claim, keys->count);

    for (size_t i = 0; i < keys->count; i++) {
        const char *key = keys->items[i];
        const char *stem = !*key                      ? arena_printf(arena, "c%zu", i + 1)
                           : heading_is_reserved(key) ? arena_printf(arena, "c%s", key)
                                                      : key;

        claims[i] = (struct claim){ stem, stem != key, i };
    }
    qsort(claims, keys->count, sizeof *claims, compare_claims);
    for (size_t i = 0, suffix = 1; i < keys->count; i++) {
        const char *name = claims[i].stem;

        if (i == 0 || strcmp(name, claims[i - 1].stem) != 0)
            suffix = 1;
        else
            do
                name = arena_printf(arena, "%s_%zu", claims[i].stem, ++suffix);
            while (bsearch(name, claims, keys->count, sizeof *claims, compare_to_stem));
        keys->items[claims[i].index] = name;
    }
}
