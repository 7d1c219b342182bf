/* The path of a row, a batch at a time: PRECEDING FILTER, SET, cast, WHERE, CHECK, and the table's
 * rules. */
#ifndef LADE_TRANSFORM_H
#define LADE_TRANSFORM_H
#include "feed/feed.h"
#include "pipeline/preview.h"
#include "pipeline/repeated_hour.h"
#include "plan/load_plan.h"

/* Values of one column that were altered, or rows that a filter could not judge. */
struct alteration {
    const char *subject; /* the column, or the filter's keyword */
    bool is_filter;
    uint64_t count;
    /* The first of them. */
    uint64_t line;
    struct text value; /* `bytes` is NULL if the fault arose within an expression */
    const char *reason, *hint;
};

/* What became of a batch's rows, beside those that it still has and its rejects. */
struct tally {
    uint64_t unselected;
    const struct column_range *ranges; /* only for a preview */
    struct text loaded_rows; /* only for a clause with assertions: from loaded_rows_pack() */
    struct {
        struct alteration *items;
        size_t count;
    } alterations;
    struct ambiguities ambiguities;
};

/*
 * Turns a batch of the input's fields into one of the columns that the clause writes, with its
 * rejects in source order. Thread-safe. The tally lives in the batch's arena. It may be NULL once
 * the budget has ended.
 */
struct tally *transform_batch(const struct clause_plan *clause, const struct load_options *options,
                              const struct input *input, struct batch *batch);
#endif
