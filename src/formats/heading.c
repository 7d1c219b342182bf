#include "formats/heading.h"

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

/* The highest suffix that a stem has been given, so that a wide header takes no cubic time. */
static size_t find_last_suffix(const struct names *stems, const size_t *suffixes, size_t index)
{
    for (size_t i = index; i--;)
        if (suffixes[i] && !strcmp(stems->items[i], stems->items[index]))
            return suffixes[i];
    return 0;
}

void heading_make_unique(struct names *keys, struct arena *arena)
{
    struct names stems = { ARENA_ARRAY(arena, const char *, keys->count), keys->count };
    size_t *suffixes = ARENA_ARRAY(arena, size_t, keys->count);

    for (size_t i = 0; i < keys->count; i++) {
        const char *key = keys->items[i], *name;

        if (*key && !heading_is_reserved(key) && names_find(keys, key) == i)
            continue;
        stems.items[i] = !*key                      ? arena_printf(arena, "c%zu", i + 1)
                         : heading_is_reserved(key) ? arena_printf(arena, "c%s", key)
                                                    : key;
        suffixes[i] = find_last_suffix(&stems, suffixes, i);
        do
            name = ++suffixes[i] == 1 ? stems.items[i]
                                      : arena_printf(arena, "%s_%zu", stems.items[i], suffixes[i]);
        while (names_find(keys, name) != NOT_FOUND);
        keys->items[i] = name;
    }
}
