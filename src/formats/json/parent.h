/* What stands around the array of a record that is exploded, and is repeated with each item. */
#ifndef LADE_JSON_PARENT_H
#define LADE_JSON_PARENT_H
#include "formats/json/options.h"

/* The parts of a valid record. Each lies within the one before. */
struct nest {
    struct text record, row, array;
    struct text first_index; /* the value of FIRST_INDEX_KEY beside the array; zeroed if none */
};

/* It starts zeroed, and may be filled many times. */
struct parent {
    struct buffer before, after; /* the array */
    size_t row_start, row_tail;  /* how much of each lies outside the row */
};

/* All of the record but its FIRST_INDEX_KEY. */
void parent_take_whole(struct parent *parent, const struct nest *nest);
/*
 * Only as much as gives each item the same fields as the whole would. `clash` is a flat name that
 * the whole has twice, or zeroed.
 */
void parent_take_needed(struct parent *parent, const struct nest *nest,
                        const struct json_options *options, struct text clash);
void parent_free(struct parent *parent);
#endif
