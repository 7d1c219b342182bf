#include "formats/avro/builder.h"

#include <assert.h>

#include "base/memory.h"

void builder_init(struct builder *builder, const struct shape *shape, struct arena *arena)
{
    *builder = (struct builder){ shape->storage, shape->width, .null_values = 1 };
    if (shape->storage == STORED_BITS)
        builder->width = 1;
    if (shape->storage == STORED_TIMESTAMP)
        builder->width = sizeof(int64_t);
    if (!shape->members)
        return;
    builder->member_count = shape->type->members.count;
    builder->members = ARENA_ARRAY(arena, struct builder, builder->member_count);
    for (size_t i = 0; i < builder->member_count; i++) {
        builder_init(&builder->members[i], &shape->members[i], arena);
        if (shape->storage == STORED_STRUCT)
            builder->null_values += builder->members[i].null_values;
    }
}

void builder_add_null(struct builder *builder)
{
    static const char zeros[16];

    assert(builder->width <= sizeof zeros);
    builder_begin(builder, false);
    builder->has_nulls = true;
    builder_append(&builder->data, zeros, builder->width);
    for (size_t i = 0; builder->storage == STORED_STRUCT && i < builder->member_count; i++)
        builder_add_null(&builder->members[i]);
}

static const void *pack_bits(const struct buffer *bytes, struct arena *arena)
{
    uint8_t *bits = arena_zeroed(arena, bytes->length / 8 + 1);

    for (size_t i = 0; i < bytes->length; i++)
        bits[i / 8] |= (uint8_t)(bytes->bytes[i] << i % 8);
    return bits;
}

static const char *copy_padded(const struct buffer *text, struct arena *arena)
{
    char *copy = arena_alloc(arena, text->length + BLOCK_PADDING);

    if (text->length)
        memcpy(copy, text->bytes, text->length);
    memset(copy + text->length, 0, BLOCK_PADDING);
    return copy;
}

static struct arrow_array *finish_members(struct builder *builder, struct arena *scratch,
                                          struct arena *lasting)
{
    struct arrow_array *members = ARENA_ARRAY(scratch, struct arrow_array, builder->member_count);

    for (size_t i = 0; i < builder->member_count; i++)
        members[i] = builder_finish(&builder->members[i], scratch, lasting);
    if (builder->storage != STORED_MAP)
        return members;
    const struct arrow_array entries = { members->length, .children = members };

    return arena_copy(scratch, &entries, sizeof entries);
}

struct arrow_array builder_finish(struct builder *builder, struct arena *scratch,
                                  struct arena *lasting)
{
    struct arrow_array array = { builder->length, .data = builder->data.bytes };

    if (builder->has_nulls)
        array.validity = pack_bits(&builder->present, scratch);
    if (builder_has_offsets(builder)) {
        assert(builder_next_offset(builder) <= INT32_MAX);
        builder_append(&builder->offsets, &(int32_t){ (int32_t)builder_next_offset(builder) },
                       sizeof(int32_t));
        array.offsets = (const void *)builder->offsets.bytes;
    }
    if (builder->storage == STORED_BITS)
        array.data = pack_bits(&builder->data, scratch);
    else if (builder->storage == STORED_TEXT || builder->storage == STORED_BINARY)
        array.data = copy_padded(&builder->data, lasting);
    else if (builder->members)
        array.children = finish_members(builder, scratch, lasting);
    builder->length = builder->present.length = builder->offsets.length = builder->data.length = 0;
    builder->has_nulls = false;
    return array;
}

void builder_free(struct builder *builder)
{
    buffer_free(&builder->present);
    buffer_free(&builder->offsets);
    buffer_free(&builder->data);
    for (size_t i = 0; i < builder->member_count; i++)
        builder_free(&builder->members[i]);
}
