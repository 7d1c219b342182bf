/* The running value of one aggregate over some of a group's rows. A zeroed one has seen none. */
#ifndef LADE_ACCUMULATOR_H
#define LADE_ACCUMULATOR_H
#include "query/plan/steps.h"

struct accumulator {
    struct value value; /* of the aggregate's `gathered` type */
    int64_t count;      /* of values other than NULL */
    union {
        int64_t carry; /* a sum is value.wide + carry * 2^128, so that only its end can overflow */
        char *room;    /* value.text, where group_concat() may append to it */
    };
    enum fault fault; /* the gravest among the rows */
};

/* What min_by() and max_by() gather: both values of each row, or NULL if either is. */
struct column accumulator_pair(const struct aggregate *aggregate, const struct column *rank,
                               const struct column *argument, struct arena *arena);
/* What has seen one row. It borrows from the argument, which count(*) does not read. */
struct accumulator accumulator_of_row(const struct aggregate *aggregate,
                                      const struct column *argument, size_t row);
/* Adds what `later` has seen, copying into the arena whatever must be kept of it. */
bool accumulator_merge(const struct aggregate *aggregate, struct accumulator *accumulator,
                       const struct accumulator *later, struct arena *arena,
                       struct lade_error *err);
/* Turns `value` into the aggregate's result. Overflow is an error. */
bool accumulator_finish(const struct aggregate *aggregate, struct accumulator *accumulator,
                        struct lade_error *err);

void accumulator_pack(const struct aggregate *aggregate, const struct accumulator *accumulator,
                      struct buffer *out);
struct accumulator accumulator_unpack(const struct aggregate *aggregate, const char **packed,
                                      struct arena *arena);
#endif
