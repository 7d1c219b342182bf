/* The insides of MySQL's packets. Nothing here touches a socket. */
#ifndef LADE_MYSQL_PACKETS_H
#define LADE_MYSQL_PACKETS_H
#include "base/error.h"
#include "types/type.h"

enum capability {
    CAN_LONG_PASSWORD = 0x1,
    CAN_LONG_FLAG = 0x4,
    CAN_CONNECT_WITH_DB = 0x8,
    CAN_LOCAL_FILES = 0x80,
    CAN_PROTOCOL_41 = 0x200,
    CAN_SSL = 0x800,
    CAN_TRANSACTIONS = 0x2000,
    CAN_SECURE_CONNECTION = 0x8000,
    CAN_MULTI_STATEMENTS = 0x10000,
    CAN_MULTI_RESULTS = 0x20000,
    CAN_PLUGIN_AUTH = 0x80000,
    CAN_LONG_AUTH_DATA = 0x200000,
};

enum wire_code {
    WIRE_OLD_DECIMAL,
    WIRE_TINY,
    WIRE_SHORT,
    WIRE_LONG,
    WIRE_FLOAT,
    WIRE_DOUBLE,
    WIRE_NULL,
    WIRE_TIMESTAMP,
    WIRE_LONGLONG,
    WIRE_INT24,
    WIRE_DATE,
    WIRE_TIME,
    WIRE_DATETIME,
    WIRE_YEAR,
    WIRE_DECIMAL = 246,
    WIRE_TINY_BLOB = 249,
    WIRE_BLOB = 252,
    WIRE_TEXT = 253,
};

#define PACKET_HEAD_BYTES 4
/* A payload of this length goes on in the next packet. */
#define FULL_PACKET 0xFFFFFF
#define UTF8MB4 45

void put_integer(struct buffer *out, uint64_t integer, size_t bytes);
/* In as few bytes as it needs. */
void put_length(struct buffer *out, uint64_t length);
void put_text(struct buffer *out, struct text text);
/* With its NUL. */
void put_string(struct buffer *out, const char *string);
void put_column(struct buffer *out, const struct field *column);
enum wire_code wire_code_of(const struct type *type);
uint64_t get_integer(struct text bytes);

/* Past its end it yields nothing, and remembers that. */
struct unread {
    struct text rest;
    bool is_short;
};

struct text take_bytes(struct unread *unread, uint64_t length);
uint64_t take_integer(struct unread *unread, size_t bytes);
/* What put_text() wrote. */
struct text take_text(struct unread *unread);

/* What a client answers to the greeting. One that asks for TLS first sends only its capabilities.
 */
struct login_packet {
    unsigned capabilities;
    const char *user, *database, *plugin; /* or NULL */
    struct text proof;
};

bool login_packet_parse(struct text packet, struct arena *arena, struct login_packet *out,
                        struct lade_error *err);
#endif
