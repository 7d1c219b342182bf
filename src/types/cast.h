/* From text to values, and from one type to another. Thread-safe, given an arena for each thread.
 */
#ifndef LADE_CAST_H
#define LADE_CAST_H
#include "types/column.h"
#include "types/spelling.h"
#include "types/zone.h"

struct cast_context {
    struct arena *arena; /* for the text and items of results, which may also borrow the input */
    const struct zone *zone; /* between instants and wall clocks; NULL is UTC */
};

/*
 * What does not convert becomes NULL and has a fault. An element that does not convert is NULL in
 * its valid ARRAY, MAP or STRUCT, which has the fault. Lengths are left to value_fits_length().
 */
enum fault value_parse(const struct cast_context *context, struct text text, const struct type *to,
                       struct value *out);

/*
 * Whether the functions below take this pair. A JSON string loses its quotes and JSON's null
 * becomes NULL, also on the way to a string type; value_print() keeps both.
 */
bool cast_exists(const struct type *from, const struct type *to);
enum fault value_cast(const struct cast_context *context, const struct type *from,
                      const struct value *value, const struct type *to, struct value *out);
/* The result has the cast's own faults, not those of `column`, and may share its arrays. */
struct column column_cast(const struct cast_context *context, const struct column *column,
                          const struct type *to);

/* The type with STRING for all foreign bytes in it, which may well be text. */
const struct type *type_with_bytes_as_text(struct arena *arena, const struct type *type);

/* For text from a file, whose spelling may be NULL. The items of a list are spelt as in SQL. */
enum fault value_parse_spelt(const struct cast_context *context, const struct spelling *spelling,
                             struct text text, const struct type *to, struct value *out);
struct column column_cast_spelt(const struct cast_context *context, const struct spelling *spelling,
                                const struct column *column, const struct type *to);
#endif
