/* Gathers values, one at a time, into one of Arrow's arrays. */
#ifndef LADE_AVRO_BUILDER_H
#define LADE_AVRO_BUILDER_H
#include "formats/arrow/shape.h"

struct builder {
    enum storage storage;
    size_t width; /* of a value in `data`, where all have the same */
    size_t length;
    bool has_nulls;
    struct buffer present; /* a byte for each value */
    struct buffer offsets; /* of text, a list or a map: where each value starts, as int32_t */
    struct buffer data;    /* a boolean takes a byte */
    /* A struct's members, a list's items, or a map's keys and values. */
    struct builder *members;
    size_t member_count;
    size_t null_values; /* how many values a NULL adds, with those of a struct's members */
};

/* The shape must have been made without a goal. The members are in the arena. */
void builder_init(struct builder *builder, const struct shape *shape, struct arena *arena);
void builder_add_null(struct builder *builder);
/*
 * Leaves the builder empty. Text goes to `lasting`. The rest of the array is in `scratch` or in the
 * builder, and holds until that gets another value.
 */
struct arrow_array builder_finish(struct builder *builder, struct arena *scratch,
                                  struct arena *lasting);
void builder_free(struct builder *builder);

/* As buffer_add(), for the few bytes of each value. */
static inline void builder_append(struct buffer *buffer, const void *bytes, size_t size)
{
    if (size >= buffer->capacity - buffer->length)
        buffer_reserve(buffer, size);
    memcpy(buffer->bytes + buffer->length, bytes, size);
    buffer->length += size;
}

static inline size_t builder_next_offset(const struct builder *builder)
{
    return builder->members ? builder->members->length : builder->data.length;
}

static inline bool builder_has_offsets(const struct builder *builder)
{
    return builder->storage == STORED_TEXT || builder->storage == STORED_BINARY ||
           builder->storage == STORED_LIST || builder->storage == STORED_MAP;
}

/* Starts a value. The caller then appends to `data`, or adds to the members. */
static inline void builder_begin(struct builder *builder, bool is_present)
{
    builder_append(&builder->present, &is_present, 1);
    builder->length++;
    if (builder_has_offsets(builder))
        builder_append(&builder->offsets, &(int32_t){ (int32_t)builder_next_offset(builder) },
                       sizeof(int32_t));
}
#endif
