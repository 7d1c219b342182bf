#include "formats/json/flatten.h"

#include <strings.h>

#include "base/limits.h"
#include "types/json/scan.h"

struct listing {
    struct arena *arena;
    struct flat_row row;
    size_t name_bytes;
};

static struct text join(struct arena *arena, struct text outer, struct text key)
{
    char *name = arena_alloc(arena, outer.length + 1 + key.length);

    memcpy(name, outer.bytes, outer.length);
    name[outer.length] = FLAT_JOINT;
    memcpy(name + outer.length + 1, key.bytes, key.length);
    return (struct text){ name, outer.length + 1 + key.length };
}

/* `outer` is NULL for the row itself. */
static void list_members(struct listing *listing, struct text object, const struct text *outer)
{
    struct flat_row *row = &listing->row;
    struct json_cursor cursor = { .json = object };
    struct json_member member;

    while (!row->is_too_large && json_next_member(&cursor, &member)) {
        const size_t index = row->count;
        struct text name = json_unescape(listing->arena, member.key);

        if (outer)
            name = join(listing->arena, *outer, name);
        *LIST_PUSH(listing->arena, row) = (struct flat_member){ name, .json = member.json };
        listing->name_bytes += name.length;
        row->is_too_large = row->count > MAX_FLAT_KEYS || listing->name_bytes > MAX_FLAT_NAME_BYTES;
        if (json_kind_of(member.json) == JSON_OBJECT)
            list_members(listing, member.json, &name);
        row->items[index].end = row->count;
    }
}

static bool is_object(const struct flat_member *member)
{
    return json_kind_of(member->json) == JSON_OBJECT;
}

/* Among those of one name, values come before objects, and then the row's order holds. */
static int compare_members(const void *left, const void *right)
{
    const struct flat_member *a = *(struct flat_member *const *)left;
    const struct flat_member *b = *(struct flat_member *const *)right;
    int order = (a->name.length > b->name.length) - (a->name.length < b->name.length);

    order = order ? order : text_compare(a->name, b->name);
    order = order ? order : is_object(a) - is_object(b);
    return order ? order : (a > b) - (a < b);
}

static void find_namesakes(struct flat_row *row, struct arena *arena)
{
    struct flat_member **sorted = ARENA_ARRAY(arena, struct flat_member *, row->count);

    for (size_t i = 0; i < row->count; i++)
        sorted[i] = &row->items[i];
    qsort(sorted, row->count, sizeof *sorted, compare_members);
    for (size_t i = 1; i < row->count; i++) {
        if (!text_equal(sorted[i]->name, sorted[i - 1]->name))
            continue;
        if (is_object(sorted[i]))
            sorted[i]->is_hidden = true;
        else if (!row->clash.bytes)
            row->clash = sorted[i]->name;
    }
}

struct flat_row json_flatten(struct arena *arena, struct text object)
{
    struct listing listing = { .arena = arena };

    list_members(&listing, object, NULL);
    if (listing.row.count > 1 && !listing.row.is_too_large)
        find_namesakes(&listing.row, arena);
    return listing.row;
}

const char *flat_row_fault(const struct flat_row *row, struct arena *arena)
{
    if (row->is_too_large)
        return arena_printf(arena,
                            "the row is too large to flatten: the limits are %d keys, and %zu "
                            "bytes for their names",
                            MAX_FLAT_KEYS, MAX_FLAT_NAME_BYTES);
    if (row->clash.bytes)
        return arena_printf(arena, "two keys give the name \"%s\"",
                            text_preview(row->clash).string);
    return NULL;
}

struct json_members json_split_flat(struct arena *arena, struct text object)
{
    const struct flat_row row = json_flatten(arena, object);
    struct json_members members = { 0 };

    for (size_t i = 0; i < row.count; i++)
        if (!row.items[i].is_hidden)
            *LIST_PUSH(arena, &members) =
                (struct json_member){ row.items[i].name, row.items[i].json };
    return members;
}

void flat_sighting_add(struct flat_sighting *sighting, struct text json)
{
    const enum json_kind kind = json_kind_of(json);

    sighting->has_members |= kind == JSON_OBJECT && json_skip_blanks(json, 1) + 1 < json.length;
    sighting->has_value |= kind != JSON_OBJECT && kind != JSON_NULL;
}

bool flat_sighting_needs_column(struct flat_sighting sighting)
{
    return sighting.has_value || !sighting.has_members;
}

bool flat_name_is_within(struct text name, struct text outer)
{
    return name.length > outer.length && name.bytes[outer.length] == FLAT_JOINT &&
           strncasecmp(name.bytes, outer.bytes, outer.length) == 0;
}
