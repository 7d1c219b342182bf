/*
 * Encoded rows that a bulk write holds on to, so that when the database refuses one, it can find
 * which, and send the others again.
 */
#ifndef LADE_SQL_HELD_ROWS_H
#define LADE_SQL_HELD_ROWS_H
#include "base/buffer.h"
#include "targets/sql/merge.h"

/* It starts zeroed. */
struct held_rows {
    struct buffer bytes, raws, marks;
};

/* Its record is never NULL. */
struct origin origin_of_row(const struct batch *batch, size_t row);

/* The row is what was added to `bytes` since the last one. */
void held_rows_note(struct held_rows *held, size_t input, struct origin origin);
/* Row i of the batch is encoded in `bytes` up to ends[i]. */
void held_rows_add_batch(struct held_rows *held, const struct batch *batch, const char *bytes,
                         const size_t *ends);
uint64_t held_rows_count(const struct held_rows *held);
/* In memory. */
size_t held_rows_size(const struct held_rows *held);
/* Both last until the rows change. */
struct text held_rows_range(const struct held_rows *held, uint64_t first, uint64_t end);
struct staged_row held_rows_origin(const struct held_rows *held, uint64_t row);
void held_rows_clear(struct held_rows *held);
void held_rows_free(struct held_rows *held);
#endif
