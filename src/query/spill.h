/*
 * Keyed rows in a temporary SQLite file, of which a few megabytes stay in memory. The file appears
 * only when those are full, has no name, and goes with the spill. One thread at a time may use it.
 */
#ifndef LADE_SPILL_H
#define LADE_SPILL_H
#include "base/cancel.h"
#include "base/text.h"

struct spill;

/* It lasts until the next call on its spill. */
struct spilled {
    bool found;
    int64_t number;
    struct text key, row;
};

bool spill_open(const struct cancel *cancel, struct spill **out, struct lade_error *err);
bool spill_add(struct spill *spill, struct text key, struct text row, struct lade_error *err);
/* Marks a row by its number, also while it is being read. */
bool spill_mark(struct spill *spill, int64_t number, struct lade_error *err);

/* Each of these chooses what spill_read() gives. Rows with equal keys come as they were added. */
bool spill_seek_sorted(struct spill *spill, struct lade_error *err);
bool spill_seek_key(struct spill *spill, struct text key, struct lade_error *err);
bool spill_seek_unmarked(struct spill *spill, struct lade_error *err);
/* Rows are numbered from 1 as they are added. */
bool spill_seek_after(struct spill *spill, int64_t number, struct lade_error *err);
/* The key of the row that sorts at `rank`, from 1, and nothing else of it. */
bool spill_seek_rank(struct spill *spill, int64_t rank, struct lade_error *err);

/* Once out->found is false, it stays so until the next seek. */
bool spill_read(struct spill *spill, struct spilled *out, struct lade_error *err);
void spill_close(struct spill *spill);
#endif
