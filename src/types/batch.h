/* A few thousand rows in source order, by column. One thread at a time owns a batch. */
#ifndef LADE_BATCH_H
#define LADE_BATCH_H
#include "base/memory.h"
#include "base/names.h"
#include "types/column.h"

/* Where a row came from. */
struct origin {
    uint64_t line; /* where its record starts, from 1; for rows that no file holds, their number */
    struct text raw; /* the record as read, without its line delimiter; may be empty */
};

/* A filtered row. */
struct reject {
    struct origin origin;
    const char *column; /* NULL if the whole record is at fault */
    struct text value;  /* of that column; `bytes` is NULL for none */
    const char *reason; /* worded like an error's cause */
    const char *hint;   /* optional */
    const char *field;  /* optional: the one field of a file that the value came from */
};

/* A warning about a record that was read all the same. */
struct remark {
    uint64_t line;
    const char *text;
};

/* A value of VALUES before the cast to its column. */
struct given_value {
    const struct type *type;
    struct value value;
};

struct batch {
    struct arena arena;  /* holds all that is below, and any text that is not in `block` */
    struct block *block; /* optional: the read buffer, released with the batch */
    size_t rows, column_count;
    struct column *columns;
    struct origin *origins; /* optional outside a load */
    bool *deletes;          /* optional: rows that remove their key */
    size_t input;           /* which of its load's files it came from */
    /* Records that are no longer among the rows, or never were. */
    struct {
        struct reject *items;
        size_t count;
    } rejects;
    struct {
        struct remark *items;
        size_t count;
    } remarks;
    /* Optional: one for each field of each row of VALUES, starting at the row with that line. */
    struct {
        struct given_value *items;
        uint64_t first_line;
    } given;
    void *encoded;       /* a sink's own form of the rows */
    struct batch *whole; /* of a slice: the batch that it shares its values with */
    size_t share;        /* of a slice: its part of the size of that */
    atomic_size_t other_holders;
};

/* In the order of their source. */
int origin_compare(const struct origin *a, const struct origin *b);

/* How many rows a batch of this width should hold at most, so that wide ones stay small. */
size_t batch_capacity(size_t column_count);

/* No rows; the columns are zeroed, for the caller to make. */
struct batch *batch_new(size_t column_count);
/* No rows yet, but room for `capacity` in each column. Fill it, then call batch_set_rows(). */
struct batch *batch_new_typed(const struct fields *columns, size_t capacity);
/* Copies cells, row after row, into columns of STRING and BIGINT. NULL is NULL. */
struct batch *batch_of_strings(const struct fields *columns, const struct names *cells);
void batch_set_rows(struct batch *batch, size_t rows);
/* Keeps the rows for which `keep` is true, in order. */
void batch_keep(struct batch *batch, const bool *keep);
/* A batch of some of the rows, without rejects or remarks. It holds the whole, which must not
 * change. */
struct batch *batch_slice(struct batch *whole, size_t first, size_t count);
/* What a copy of its texts and lists would take, as if none were shared. */
size_t batch_values_size(const struct batch *batch);
/* The memory that it keeps alive. */
size_t batch_size(const struct batch *batch);
/* It then takes one more batch_free(), on any thread, to end it. */
struct batch *batch_hold(struct batch *batch);
void batch_free(struct batch *batch);
#endif
