/*
 * Whether a member is needed is judged by its flat name, with or without "flatten". That may keep
 * more than the fields read, but never less.
 */
#include "formats/json/parent.h"

#include <strings.h>

#include "formats/json/flatten.h"
#include "types/json/scan.h"

/* Of a member whose key alone matters, a longer value becomes null. */
#define LONGEST_UNREAD_VALUE 64

enum need { NEEDS_NOTHING, NEEDS_KEYS, NEEDS_ALL };

struct texts {
    struct text *items;
    size_t count;
};

struct copier {
    const struct nest *nest;
    struct parent *parent;
    struct buffer *out;
    struct arena arena;
    struct texts read;      /* the flat names of what the fields read */
    struct texts contested; /* those at or within which two keys may give one name */
    bool reads_row;
    struct buffer name; /* of the member at hand */
};

static bool holds(struct text outer, struct text inner)
{
    return outer.bytes <= inner.bytes && inner.bytes < outer.bytes + outer.length;
}

static bool is_same_name(struct text a, struct text b)
{
    return a.length == b.length && strncasecmp(a.bytes, b.bytes, a.length) == 0;
}

static enum need judge_name(const struct copier *copier, struct text name)
{
    enum need need = NEEDS_NOTHING;

    for (size_t i = 0; i < copier->read.count; i++) {
        if (is_same_name(copier->read.items[i], name))
            return NEEDS_ALL;
        if (flat_name_is_within(copier->read.items[i], name))
            need = NEEDS_KEYS;
    }
    for (size_t i = 0; i < copier->contested.count; i++) {
        const struct text other = copier->contested.items[i];

        if (is_same_name(other, name) || flat_name_is_within(other, name) ||
            flat_name_is_within(name, other))
            need = NEEDS_KEYS;
    }
    return need;
}

/* Makes it the member at hand. */
static enum need judge_member(struct copier *copier, struct text holder, struct text key)
{
    if (!holds(copier->nest->row, holder) || json_kind_of(holder) != JSON_OBJECT)
        return NEEDS_NOTHING;
    if (holder.bytes != copier->nest->row.bytes)
        buffer_add_char(&copier->name, FLAT_JOINT);
    buffer_add(&copier->name, json_unescape(&copier->arena, key));
    return judge_name(copier, text_of(buffer_string(&copier->name)));
}

static void copy_value(struct copier *copier, struct text json, enum need need);

static void copy_members(struct copier *copier, struct text json, enum need need)
{
    const bool is_object = json_kind_of(json) == JSON_OBJECT;
    const size_t name_length = copier->name.length;
    struct json_cursor cursor = { .json = json };
    struct json_member member;
    bool is_first = true;

    buffer_add_char(copier->out, json.bytes[0]);
    while (json_next_member(&cursor, &member)) {
        copier->name.length = name_length;

        const enum need own = need == NEEDS_ALL ? need : judge_member(copier, json, member.key);
        const bool is_kept = own != NEEDS_NOTHING || holds(member.json, copier->nest->array);

        /* An element keeps its place, since paths count on it. */
        if (member.json.bytes == copier->nest->first_index.bytes || (is_object && !is_kept))
            continue;
        buffer_add_string(copier->out, is_first ? "" : ",");
        is_first = false;
        if (is_object) {
            buffer_add_char(copier->out, '"');
            buffer_add(copier->out, member.key);
            buffer_add_string(copier->out, "\":");
        }
        copy_value(copier, member.json, own);
    }
    buffer_add_char(copier->out, json.bytes[json.length - 1]);
}

static void copy_value(struct copier *copier, struct text json, enum need need)
{
    const struct nest *nest = copier->nest;
    struct parent *parent = copier->parent;
    const bool is_row = json.bytes == nest->row.bytes;

    if (is_row) {
        parent->row_start = parent->before.length;
        need = copier->reads_row ? NEEDS_ALL : need;
    }
    if (json.bytes == nest->array.bytes)
        copier->out = &parent->after;
    else if (holds(json, nest->array) || (need == NEEDS_KEYS && json_kind_of(json) == JSON_OBJECT))
        copy_members(copier, json, need);
    else if (need == NEEDS_ALL || json.length <= LONGEST_UNREAD_VALUE)
        buffer_add(copier->out, json);
    else
        buffer_add_string(copier->out, "null");
    if (is_row)
        parent->row_tail = parent->after.length;
}

static void copy_record(struct copier *copier, enum need need)
{
    struct parent *parent = copier->parent;

    parent->before.length = parent->after.length = 0;
    copier->out = &parent->before;
    copy_value(copier, copier->nest->record, need);
    parent->row_tail = parent->after.length - parent->row_tail;
    buffer_free(&copier->name);
    arena_free(&copier->arena);
}

void parent_take_whole(struct parent *parent, const struct nest *nest)
{
    const struct text record = nest->record;
    const size_t start = (size_t)(nest->array.bytes - record.bytes);

    if (nest->first_index.bytes) {
        copy_record(&(struct copier){ .nest = nest, .parent = parent }, NEEDS_ALL);
        return;
    }
    parent->before.length = parent->after.length = 0;
    buffer_add(&parent->before, text_slice(record, 0, start));
    buffer_add(&parent->after, text_slice(record, start + nest->array.length, record.length));
    parent->row_start = (size_t)(nest->row.bytes - record.bytes);
    parent->row_tail = record.length - parent->row_start - nest->row.length;
}

/* Of the first key and those that the path starts with. */
static struct text flat_name_of(struct text first, const struct json_path *path,
                                struct arena *arena)
{
    struct buffer name = { 0 };

    buffer_add(&name, first);
    for (size_t i = 0; i < path->count && path->items[i].kind == JSON_STEP_KEY; i++) {
        buffer_add_char(&name, FLAT_JOINT);
        buffer_add(&name, path->items[i].key);
    }
    return text_of(buffer_finish(&name, arena).bytes);
}

void parent_take_needed(struct parent *parent, const struct nest *nest,
                        const struct json_options *options, struct text clash)
{
    struct copier copier = { .nest = nest, .parent = parent };
    struct arena *arena = &copier.arena;

    for (size_t i = 0; i < options->request->fields.count; i++) {
        const struct json_field *field = &options->fields[i];

        if (field->key != NOT_FOUND)
            *LIST_PUSH(arena, &copier.read) =
                flat_name_of(options->keys.items[field->key], &field->path, arena);
        else if (!field->is_absent)
            copier.reads_row = true;
    }
    if (options->flattens && json_kind_of(nest->row) == JSON_OBJECT) {
        const struct json_path onward = json_path_rest(&options->explode);

        *LIST_PUSH(arena, &copier.contested) =
            flat_name_of(options->explode.items[0].key, &onward, arena);
    }
    if (clash.bytes)
        *LIST_PUSH(arena, &copier.contested) = text_of(arena_text(arena, clash).bytes);
    copy_record(&copier, NEEDS_NOTHING);
}

void parent_free(struct parent *parent)
{
    buffer_free(&parent->before);
    buffer_free(&parent->after);
}
