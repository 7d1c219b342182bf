#include "formats/arrow/wire.h"

static size_t padded(size_t size)
{
    return (size + 7) & ~(size_t)7;
}

void wire_put_word(struct buffer *out, uint64_t word)
{
    buffer_add(out, (struct text){ (const char *)&word, sizeof word });
}

void *wire_put_room(struct buffer *out, size_t size)
{
    wire_put_word(out, size);
    char *room = buffer_reserve(out, padded(size));

    memset(room + size, 0, padded(size) - size);
    out->length += padded(size);
    return room;
}

void wire_put_text(struct buffer *out, struct text text)
{
    memcpy(wire_put_room(out, text.length), text.bytes, text.length);
}

void wire_put_field(struct buffer *out, const struct arrow_field *field)
{
    wire_put_text(out, text_of(field->name));
    wire_put_text(out, text_of(field->format));
    wire_put_word(out, field->is_nullable);
    wire_put_word(out, field->children.count);
    for (size_t i = 0; i < field->children.count; i++)
        wire_put_field(out, &field->children.items[i]);
}

uint64_t wire_take_word(const char **at)
{
    uint64_t word;

    memcpy(&word, *at, sizeof word);
    *at += sizeof word;
    return word;
}

static struct text take_text(const char **at)
{
    size_t length = wire_take_word(at);

    *at += padded(length);
    return (struct text){ *at - padded(length), length };
}

static const void *take_optional(const char **at)
{
    struct text text = take_text(at);

    return text.length ? text.bytes : NULL;
}

struct arrow_field wire_take_field(const char **at, struct arena *arena)
{
    struct arrow_field field = { 0 };

    field.name = arena_text(arena, take_text(at)).bytes;
    field.format = arena_text(arena, take_text(at)).bytes;
    field.is_nullable = wire_take_word(at);
    field.children.count = wire_take_word(at);
    field.children.items = ARENA_ARRAY(arena, struct arrow_field, field.children.count);
    for (size_t i = 0; i < field.children.count; i++)
        field.children.items[i] = wire_take_field(at, arena);
    return field;
}

struct arrow_array wire_take_array(const char **at, const struct arrow_field *field,
                                   struct arena *arena)
{
    struct arrow_array array = { 0 };

    array.length = wire_take_word(at);
    array.first_bit = wire_take_word(at);
    array.validity = take_optional(at);
    struct text offsets = take_text(at);

    array.offsets = offsets.length ? (const void *)offsets.bytes : NULL;
    array.entries = offsets.length / sizeof *array.offsets - (offsets.length > 0);
    array.data = take_text(at).bytes;
    array.micros = take_optional(at);
    array.indexes = take_optional(at);
    array.children = ARENA_ARRAY(arena, struct arrow_array, field->children.count);
    for (size_t i = 0; i < field->children.count; i++)
        array.children[i] = wire_take_array(at, &field->children.items[i], arena);
    return array;
}
