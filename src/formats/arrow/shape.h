/* Which of lade's types an Arrow field has, and the other way round. */
#ifndef LADE_ARROW_SHAPE_H
#define LADE_ARROW_SHAPE_H
#include "base/names.h"
#include "formats/arrow/wire.h"
#include "types/type.h"

#define DIGITS_PER_UNIT 3
/* Starts the format of a field that cannot be read. The reason follows, worded as a cause. */
#define ARROW_FORMAT_REFUSED "!"

enum storage {
    STORED_NOWHERE, /* all NULL */
    STORED_BITS,
    STORED_SIGNED, /* also decimals and dates */
    STORED_UNSIGNED,
    STORED_REAL,
    STORED_TIMESTAMP,
    STORED_DURATION,
    STORED_TEXT,
    STORED_BINARY,
    STORED_UUID,
    STORED_LIST,
    STORED_MAP,
    STORED_STRUCT,
};

/* Between arrays that do not overlap. At -O2, gcc uses vectors only for a fixed count. */
#define CONVERT_NUMBERS(to, from, count)                                                           \
    do {                                                                                           \
        size_t done = 0, all = (count);                                                            \
                                                                                                   \
        for (; done + 8 <= all; done += 8) {                                                       \
            _Pragma("GCC ivdep") for (size_t i = 0; i < 8; i++)(to)[done + i] =                    \
                (__typeof__(*(to)))(from)[done + i];                                               \
        }                                                                                          \
        for (; done < all; done++)                                                                 \
            (to)[done] = (__typeof__(*(to)))(from)[done];                                          \
    } while (false)

/* How the arrays of a field hold the values of a type. */
struct shape {
    const struct type *type;
    enum storage storage;
    size_t width;      /* of a number, in bytes */
    int unit_digits;   /* of a time or a duration: 0 for seconds, to 9 for nanoseconds */
    int wanted_digits; /* of a duration: those of the unit that it is counted in */
    bool is_instant, is_time_of_day, is_nullable;
    bool rounds;           /* nanoseconds go to the nearest microsecond, and not the one before */
    struct shape *members; /* one for each of the type's */
    size_t child;          /* of a STRUCT's member: its index in the array, or NOT_FOUND */
};

/*
 * `goal` is optional: the type that the values are bound for. Structs then take its members, by
 * name, and nanoseconds that are bound for a string are read as text, with all nine digits.
 * Fails on a type that lade has no use for, such as an interval.
 */
bool shape_of_field(const struct arrow_field *field, const struct type *goal, struct arena *arena,
                    struct shape *out, struct lade_error *err);
/* Appends the members of the field's structs that the shape leaves out, as in "ship.gate". */
void shape_list_left_out(const struct shape *shape, const struct arrow_field *field,
                         const char *path, struct arena *arena, struct names *out);
/* Of two that differ only in case, the one that is spelt the same. NOT_FOUND if there is none. */
size_t arrow_find_child(const struct arrow_field *parent, const char *name);

/* What Arrow lacks, such as LARGEINT, is a string. Timestamps are in microseconds. */
struct arrow_field arrow_field_of_type(const char *name, const struct type *type,
                                       struct arena *arena);
/* Such as "d:9,2,64", whose last number is the bits. */
const char *arrow_decimal_format(int precision, int scale, struct arena *arena);
/* These three take over their parts. */
struct arrow_field arrow_list_of(struct arrow_field element, struct arena *arena);
struct arrow_field arrow_map_of(struct arrow_field key, struct arrow_field value,
                                struct arena *arena);
struct arrow_field arrow_struct_of(struct arrow_fields members);
#endif
