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
/* A copy that borrows from the arena alone. */
struct value value_copy(const struct type *type, const struct value *value, struct arena *arena);
/*
 * Appends the value as Doris prints it, which value_parse() reads back unchanged. NULL is "NULL".
 */
void value_print(struct buffer *out, const struct type *type, const struct value *value);
/* As compact JSON: NULL is null, dates and addresses are strings, and so are a MAP's keys. */
void value_print_json(struct buffer *out, const struct type *type, const struct value *value);
/* Whether every string in it fits its CHAR or VARCHAR, or `max_string_bytes` if a STRING. */
bool value_fits_length(const struct type *type, const struct value *value, size_t max_string_bytes);
#endif
