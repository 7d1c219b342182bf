#include "targets/delta/members.h"

#include <stdlib.h>

struct json_members members_of(struct text json, struct arena *arena)
{
    return json.length && json_is_opener(json.bytes[0]) ? json_split(arena, json)
                                                        : (struct json_members){ 0 };
}

struct text member_of(struct text json, const char *key)
{
    struct json_cursor cursor = { .json = json };
    struct json_member member;

    while (json.length && json.bytes[0] == '{' && json_next_member(&cursor, &member))
        if (text_equal(member.key, text_of(key)) && json_kind_of(member.json) != JSON_NULL)
            return member.json;
    return (struct text){ 0 };
}

const char *member_string(struct text json, const char *key, struct arena *arena)
{
    struct text member = member_of(json, key);

    return member.bytes ? arena_text(arena, json_unquote(arena, member)).bytes : NULL;
}

/* The number ends at the comma or brace after it. */
int64_t member_integer(struct text json, const char *key, int64_t otherwise)
{
    struct text member = member_of(json, key);

    return member.bytes && json_kind_of(member) == JSON_NUMBER ? strtoll(member.bytes, NULL, 10)
                                                               : otherwise;
}

struct names member_strings(struct text json, const char *key, struct arena *arena)
{
    struct json_members items = members_of(member_of(json, key), arena);
    struct names names = { ARENA_ARRAY(arena, const char *, items.count), items.count };

    for (size_t i = 0; i < items.count; i++)
        names.items[i] = arena_text(arena, json_unquote(arena, items.items[i].json)).bytes;
    return names;
}

struct text member_json(struct text json, const char *key, struct arena *arena)
{
    const char *inside = member_string(json, key, arena);
    struct text compact;

    return inside && json_compact(arena, text_of(inside), &compact) ? compact : (struct text){ 0 };
}

void add_comma(struct buffer *out)
{
    if (!json_is_opener(out->bytes[out->length - 1]))
        buffer_add_char(out, ',');
}

void add_key(struct buffer *out, const char *key)
{
    add_comma(out);
    buffer_add_json(out, text_of(key));
    buffer_add_char(out, ':');
}

void add_string_member(struct buffer *out, const char *key, const char *value)
{
    add_key(out, key);
    buffer_add_json(out, text_of(value));
}

void add_strings_member(struct buffer *out, const char *key, const struct names *values)
{
    add_key(out, key);
    buffer_add_char(out, '[');
    for (size_t i = 0; i < values->count; i++) {
        add_comma(out);
        buffer_add_json(out, text_of(values->items[i]));
    }
    buffer_add_char(out, ']');
}
