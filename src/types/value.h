/* One value, whose type is known from where it stands. It borrows its text and its items. */
#ifndef LADE_VALUE_H
#define LADE_VALUE_H
#include "types/type.h"

/* Aligned like a pointer, so that arenas and unions need no padding for them. */
typedef __int128 int128 __attribute__((aligned(8)));
typedef unsigned __int128 uint128 __attribute__((aligned(8)));

/* digits * 10^exponent, with at most 38 digits. */
struct number {
    int128 digits;
    int exponent;
};

struct zone;

struct list {
    const struct value *items;
    size_t count;
};

/* A zeroed value is NULL. */
struct value {
    union {
        int64_t integer;
        int128 wide;
        struct number number;
        double real;
        struct text text;
        struct list list;
    };
    bool valid;
};

/* What befell a value, mildest first. Of two faults the graver is kept. */
enum fault {
    FAULT_NONE,
    FAULT_ROUNDED, /* it lost digits other than zeros */
    /* These made the value NULL, or a part of it, or an argument on the way to it. */
    FAULT_SYNTAX,
    FAULT_RANGE,
    FAULT_ZERO_DIVISOR,
    /* These cost a load the row, and fail a query. */
    FAULT_INVALID_ARGUMENT,
    FAULT_TOO_LARGE, /* past MAX_COMPUTED_BYTES */
    FAULT_MATCH_LIMIT,
};

static inline bool fault_is_fatal(enum fault fault)
{
    return fault >= FAULT_INVALID_ARGUMENT;
}

static inline enum fault fault_graver(enum fault a, enum fault b)
{
    return a > b ? a : b;
}

/* To follow the value in a message: "is out of range". */
const char *fault_describe(enum fault fault);

/* Orders two values of one type, with NULL first and equal to itself. */
int value_compare(const struct type *type, const struct value *a, const struct value *b);
/* What a copy of its text or items would take. It may stop short once the budget is spent. */
size_t value_size(const struct type *type, const struct value *value);
/* A copy that borrows from the arena alone. */
struct value value_copy(const struct type *type, const struct value *value, struct arena *arena);
/*
 * Appends the value as Doris prints it, which value_parse() reads back unchanged. NULL is "NULL".
 */
void value_print(struct buffer *out, const struct type *type, const struct value *value);
/* As compact JSON: NULL is null, dates and addresses are strings, and so are a MAP's keys. */
void value_print_json(struct buffer *out, const struct type *type, const struct value *value);
/* Those two print an instant in UTC with a Z; these, on the zone's clock and with its offset. */
void value_print_in(struct buffer *out, const struct zone *zone, const struct type *type,
                    const struct value *value);
void value_print_json_in(struct buffer *out, const struct zone *zone, const struct type *type,
                         const struct value *value);
/* Whether every string in it is UTF-8. */
bool value_is_utf8(const struct type *type, const struct value *value);
/* Whether all strings and bytes in it fit their length, or `max_string_bytes` if they have none. */
bool value_fits_length(const struct type *type, const struct value *value, size_t max_string_bytes);
#endif
