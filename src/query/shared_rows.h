/*
 * The rows of a WITH query that has several readers. The query runs once, as far as the foremost
 * reader asks, and the others follow in a spill. So all see the same rows, even if the table
 * changes or the query calls uuid(). One thread at a time may use all the readers together.
 */
#ifndef LADE_SHARED_ROWS_H
#define LADE_SHARED_ROWS_H
#include "base/cancel.h"
#include "types/source.h"

/* Takes over `rows`, and gives their first reader. They are closed with their last one. */
struct source *shared_rows_open(struct source *rows, struct fields columns,
                                const struct cancel *cancel);
/* Another reader of the same rows, from the first. No reader may have read yet. */
struct source *shared_rows_reopen(struct source *reader);
#endif
