#include "server/mysql/packets.h"

#include "base/memory.h"

#define BINARY_CHARSET 63
#define UNFIXED_SCALE 31

void put_integer(struct buffer *out, uint64_t integer, size_t bytes)
{
    for (; bytes--; integer >>= 8)
        buffer_add_char(out, (char)integer);
}

void put_length(struct buffer *out, uint64_t length)
{
    if (length >= 251)
        put_integer(out, length >> 24 ? 0xFE : length >> 16 ? 0xFD : 0xFC, 1);
    put_integer(out, length, length >> 24 ? 8 : length >> 16 ? 3 : length >= 251 ? 2 : 1);
}

void put_text(struct buffer *out, struct text text)
{
    put_length(out, text.length);
    buffer_add(out, text);
}

void put_string(struct buffer *out, const char *string)
{
    buffer_add(out, (struct text){ string, strlen(string) + 1 });
}

struct wire_type {
    uint8_t code;
    uint32_t width;
    int scale;
};

/* As in Doris, what MySQL has no type for is text, LARGEINT too. */
static struct wire_type wire_type_of(const struct type *type)
{
    static const struct wire_type fixed[] = {
        [TYPE_NULL] = { 6, 0, 0 },
        [TYPE_BOOLEAN] = { 1, 1, 0 },
        [TYPE_TINYINT] = { 1, 4, 0 },
        [TYPE_SMALLINT] = { 2, 6, 0 },
        [TYPE_INT] = { 3, 11, 0 },
        [TYPE_BIGINT] = { 8, 20, 0 },
        [TYPE_NUMBER] = { 246, 67, UNFIXED_SCALE },
        [TYPE_FLOAT] = { 4, 12, UNFIXED_SCALE },
        [TYPE_DOUBLE] = { 5, 22, UNFIXED_SCALE },
        [TYPE_DATE] = { 10, 10, 0 },
    };

    if (type->kind == TYPE_DECIMAL)
        return (struct wire_type){ 246, (uint32_t)(type->precision + 1 + (type->scale > 0)),
                                   type->scale };
    if (type->kind == TYPE_DATETIME)
        return (struct wire_type){ 12, (uint32_t)(19 + type->scale + (type->scale > 0)),
                                   type->scale };
    if (type->kind < COUNT(fixed) && fixed[type->kind].code)
        return fixed[type->kind];
    return (struct wire_type){ 253, 4 * (uint32_t)(type->length ? type->length : MiB), 0 };
}

void put_column(struct buffer *out, const struct field *column)
{
    struct wire_type type = wire_type_of(column->type);

    put_text(out, TEXT("def"));
    put_integer(out, 0, 3); /* no database, table or original table */
    put_text(out, text_of(column->name));
    put_text(out, text_of(column->name));
    put_length(out, 12);
    put_integer(out, type.code == 253 ? UTF8MB4 : BINARY_CHARSET, 2);
    put_integer(out, type.width, 4);
    put_integer(out, type.code, 1);
    put_integer(out, 0, 2);
    put_integer(out, (uint64_t)type.scale, 3);
}

uint64_t get_integer(struct text bytes)
{
    uint64_t integer = 0;

    while (bytes.length--)
        integer = integer << 8 | (uint8_t)bytes.bytes[bytes.length];
    return integer;
}

/* Past its end it yields nothing, and remembers that. */
struct cursor {
    struct text rest;
    bool is_short;
};

static struct text take(struct cursor *cursor, uint64_t length)
{
    struct text taken = text_slice(cursor->rest, 0, MIN(length, cursor->rest.length));

    cursor->is_short |= taken.length < length;
    cursor->rest = text_slice(cursor->rest, taken.length, cursor->rest.length);
    return taken;
}

static uint64_t take_length(struct cursor *cursor)
{
    uint64_t first = get_integer(take(cursor, 1));

    return first < 251 ? first
                       : get_integer(take(cursor, first == 0xFC   ? 2
                                                  : first == 0xFD ? 3
                                                                  : 8));
}

/* NULL if it is empty. The last of a packet may lack its NUL. */
static const char *take_string(struct cursor *cursor, struct arena *arena)
{
    struct text string =
        take(cursor, cursor->rest.length ? strnlen(cursor->rest.bytes, cursor->rest.length) : 0);

    take(cursor, cursor->rest.length > 0);
    return string.length ? arena_text(arena, string).bytes : NULL;
}

bool login_packet_parse(struct text packet, struct arena *arena, struct login_packet *out,
                        struct lade_error *err)
{
    struct cursor cursor = { .rest = packet };

    *out = (struct login_packet){ .capabilities = (unsigned)get_integer(take(&cursor, 4)) };
    take(&cursor, 28); /* its largest packet, its character set and a filler */
    if (cursor.rest.length) {
        out->user = take_string(&cursor, arena);
        out->proof = arena_text(arena, take(&cursor, out->capabilities & CAN_LONG_AUTH_DATA
                                                         ? take_length(&cursor)
                                                         : get_integer(take(&cursor, 1))));
        out->database =
            out->capabilities & CAN_CONNECT_WITH_DB ? take_string(&cursor, arena) : NULL;
        out->plugin = out->capabilities & CAN_PLUGIN_AUTH ? take_string(&cursor, arena) : NULL;
    }
    return (!cursor.is_short && out->capabilities & CAN_PROTOCOL_41) ||
           error_set(err, ERROR_DATA, "Bad handshake: this port speaks MySQL's protocol 4.1");
}
