/* What the files behind cast.h share. Results come zeroed, and count only after a mild fault. */
#ifndef LADE_CONVERT_H
#define LADE_CONVERT_H
#include "base/memory.h"
#include "types/cast.h"

/* Makes the value valid, or NULL if the fault is grave. Returns the fault. */
static inline enum fault settle(struct value *out, enum fault fault)
{
    if (fault > FAULT_ROUNDED)
        *out = (struct value){ 0 };
    else
        out->valid = true;
    return fault;
}

/* Of TINYINT to BIGINT. */
static inline int64_t largest_integer(const struct type *type)
{
    return INT64_MAX >> (64 - (8 << (type->kind - TYPE_TINYINT)));
}

/* Into any integer type. */
enum fault store_integer(int128 integer, const struct type *to, struct value *out);
/* Into any temporal type, with no change of zone. */
enum fault store_datetime(int64_t datetime, const struct type *to, struct value *out);
/* The same for a reading of the zone's clock, which for a TIMESTAMPTZ becomes an instant. */
enum fault store_wall_time(const struct zone *zone, int64_t wall, const struct type *to,
                           struct value *out);
enum fault parse_temporal(const struct zone *zone, const struct spelling *spelling,
                          struct text text, const struct type *to, struct value *out);
/* Sets the validity itself, as value_parse() does. */
enum fault parse_nested(const struct cast_context *context, struct text text, const struct type *to,
                        struct value *out);
/* Like value_parse(), for a word that is not quoted in JSON or a list: null, true, 1.5. */
enum fault parse_bare_word(const struct cast_context *context, struct text word,
                           const struct type *to, struct value *out);

/* One call of column_cast(). `out` has its arrays, and starts with every row valid. */
struct column_job {
    const struct cast_context *context;
    const struct column *in;
    struct column *out;
    const struct spelling *spelling; /* only if `in` is text */
};

/* By way of value_cast(), which defines what every quicker way must give. */
void cast_row(const struct column_job *job, size_t row);
/* From padded text. False, with nothing done, if there is no loop for the type. */
bool cast_text_rows(const struct column_job *job);

#define LANE_ROWS 4
/* Reads padded text from `row` on, LANE_ROWS at a time, and returns the row at which it gave up. */
typedef size_t lane_function(const struct column_job *job, size_t row);
/* NULL if there is none for the type, or for this processor. */
lane_function *lanes_for_type(const struct type *to);

/* Copies, which the compiler can keep in registers while a loop stores through pointers. */
struct row_loop {
    struct column in, out;
    struct type from, to;
};

/* Stores a plain value, and returns false for any other. */
typedef bool quick_function(const struct row_loop *loop, size_t row);

/* A loop with `quick` inlined. */
__attribute__((always_inline)) static inline void
cast_some_rows(const struct column_job *job, size_t row, size_t end, quick_function *quick)
{
    const struct row_loop loop = { *job->in, *job->out, *job->in->type, *job->out->type };

    for (; row < end; row++)
        if (__builtin_expect(!loop.in.valid[row] || !quick(&loop, row), false))
            cast_row(job, row);
}

__attribute__((always_inline)) static inline bool cast_rows(const struct column_job *job,
                                                            quick_function *quick)
{
    cast_some_rows(job, 0, job->in->rows, quick);
    return true;
}
#endif
