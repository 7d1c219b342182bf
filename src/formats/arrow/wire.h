/* The items of protocol.h. What the helper sends is trusted: it has had Arrow validate it. */
#ifndef LADE_ARROW_WIRE_H
#define LADE_ARROW_WIRE_H
#include "base/buffer.h"

struct arrow_field {
    const char *name, *format;
    bool is_nullable;
    struct arrow_fields {
        struct arrow_field *items;
        size_t count;
    } children;
};

/* It points into its message. */
struct arrow_array {
    size_t length, first_bit;
    const uint8_t *validity; /* NULL if all are valid */
    const int32_t *offsets;
    const char *data;
    const int64_t *micros;   /* optional, beside nanoseconds that may have wrapped around */
    const uint32_t *indexes; /* optional: of each row's string, among `entries` */
    size_t entries;
    struct arrow_array *children;
};

void wire_put_word(struct buffer *out, uint64_t word);
void wire_put_text(struct buffer *out, struct text text);
/* Room for a run of bytes, which lasts until the buffer grows. */
void *wire_put_room(struct buffer *out, size_t size);
void wire_put_field(struct buffer *out, const struct arrow_field *field);

/* These advance *at. A field is copied into the arena. */
uint64_t wire_take_word(const char **at);
struct arrow_field wire_take_field(const char **at, struct arena *arena);
struct arrow_array wire_take_array(const char **at, const struct arrow_field *field,
                                   struct arena *arena);
#endif
