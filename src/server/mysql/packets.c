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

enum { BLOB_FLAG = 16, BINARY_FLAG = 128 };

struct wire_type {
    enum wire_code code;
    uint32_t width;
    int scale;
};

/* As in Doris, what MySQL has no type for is text, LARGEINT and TIMESTAMPTZ too. */
static struct wire_type wire_type_of(const struct type *type)
{
    static const struct wire_type fixed[] = {
        [TYPE_NULL] = { WIRE_NULL, 0, 0 },
        [TYPE_BOOLEAN] = { WIRE_TINY, 1, 0 },
        [TYPE_TINYINT] = { WIRE_TINY, 4, 0 },
        [TYPE_SMALLINT] = { WIRE_SHORT, 6, 0 },
        [TYPE_INT] = { WIRE_LONG, 11, 0 },
        [TYPE_BIGINT] = { WIRE_LONGLONG, 20, 0 },
        [TYPE_NUMBER] = { WIRE_DECIMAL, 67, UNFIXED_SCALE },
        [TYPE_FLOAT] = { WIRE_FLOAT, 12, UNFIXED_SCALE },
        [TYPE_DOUBLE] = { WIRE_DOUBLE, 22, UNFIXED_SCALE },
        [TYPE_DATE] = { WIRE_DATE, 10, 0 },
    };

    if (type->kind == TYPE_DECIMAL)
        return (struct wire_type){ WIRE_DECIMAL,
                                   (uint32_t)(type->precision + 1 + (type->scale > 0)),
                                   type->scale };
    if (type->kind == TYPE_DATETIME)
        return (struct wire_type){ WIRE_DATETIME, (uint32_t)(19 + type->scale + (type->scale > 0)),
                                   type->scale };
    if (type_is_binary(type))
        return (struct wire_type){ WIRE_BLOB, type->length ? (uint32_t)type->length : UINT32_MAX,
                                   0 };
    if (type->kind < COUNT(fixed) && fixed[type->kind].code)
        return fixed[type->kind];
    return (struct wire_type){ WIRE_TEXT, 4 * (uint32_t)(type->length ? type->length : MiB), 0 };
}

enum wire_code wire_code_of(const struct type *type)
{
    return wire_type_of(type).code;
}

void put_column(struct buffer *out, const struct field *column)
{
    struct wire_type type = wire_type_of(column->type);

    put_text(out, TEXT("def"));
    put_integer(out, 0, 3); /* no database, table or original table */
    put_text(out, text_of(column->name));
    put_text(out, text_of(column->name));
    put_length(out, 12);
    put_integer(out, type.code == WIRE_TEXT ? UTF8MB4 : BINARY_CHARSET, 2);
    put_integer(out, type.width, 4);
    put_integer(out, type.code, 1);
    put_integer(out, type.code == WIRE_BLOB ? BLOB_FLAG | BINARY_FLAG : 0, 2);
    put_integer(out, (uint64_t)type.scale, 3);
}

uint64_t get_integer(struct text bytes)
{
    uint64_t integer = 0;

    while (bytes.length--)
        integer = integer << 8 | (uint8_t)bytes.bytes[bytes.length];
    return integer;
}

struct text take_bytes(struct unread *unread, uint64_t length)
{
    struct text taken = text_slice(unread->rest, 0, MIN(length, unread->rest.length));

    unread->is_short |= taken.length < length;
    unread->rest = text_slice(unread->rest, taken.length, unread->rest.length);
    return taken;
}

uint64_t take_integer(struct unread *unread, size_t bytes)
{
    return get_integer(take_bytes(unread, bytes));
}

struct text take_text(struct unread *unread)
{
    uint64_t first = take_integer(unread, 1);
    size_t more = first == 0xFC ? 2 : first == 0xFD ? 3 : 8;

    return take_bytes(unread, first < 251 ? first : take_integer(unread, more));
}

/* NULL if it is empty. The last of a packet may lack its NUL. */
static const char *take_string(struct unread *unread, struct arena *arena)
{
    struct text string = take_bytes(
        unread, unread->rest.length ? strnlen(unread->rest.bytes, unread->rest.length) : 0);

    take_bytes(unread, unread->rest.length > 0);
    return string.length ? arena_text(arena, string).bytes : NULL;
}

bool login_packet_parse(struct text packet, struct arena *arena, struct login_packet *out,
                        struct lade_error *err)
{
    struct unread unread = { .rest = packet };

    *out = (struct login_packet){ .capabilities = (unsigned)take_integer(&unread, 4) };
    take_bytes(&unread, 28); /* its largest packet, its character set and a filler */
    if (unread.rest.length) {
        out->user = take_string(&unread, arena);
        out->proof = arena_text(arena, out->capabilities & CAN_LONG_AUTH_DATA
                                           ? take_text(&unread)
                                           : take_bytes(&unread, take_integer(&unread, 1)));
        out->database =
            out->capabilities & CAN_CONNECT_WITH_DB ? take_string(&unread, arena) : NULL;
        out->plugin = out->capabilities & CAN_PLUGIN_AUTH ? take_string(&unread, arena) : NULL;
    }
    return (!unread.is_short && out->capabilities & CAN_PROTOCOL_41) ||
           error_set(err, ERROR_DATA, "Bad handshake: this port speaks MySQL's protocol 4.1");
}
