/* The high-water mark of a SYNC: which rows are new, and how far they reach. */
#ifndef LADE_WATERMARK_H
#define LADE_WATERMARK_H
#include "inputs/sync/input.h"
#include "inputs/sync/state.h"

/* It starts zeroed but for the plan and its record. */
struct watermark {
    struct source base;
    const struct load_plan *plan;
    const struct sync_record *record;
    struct source *rows;
    struct mark *next;  /* for the next SYNC */
    struct arena arena; /* for its text */
    struct tally *seen; /* of the rows read so far, for each of the earlier mark's tallies */
    struct buffer cell;
    struct sync_state state; /* as watermark_claim() found it */
    struct arena state_arena;
};

/* Takes over the rows of an incremental SYNC. The watermark must outlive the source that it gives.
 */
struct source *watermark_watch(struct watermark *watermark, struct source *rows);
/* Fails if another SYNC has moved the mark since the plan was made. */
bool watermark_claim(struct watermark *watermark, struct txn *txn, struct lade_error *err);
bool watermark_record(struct watermark *watermark, struct txn *txn, uint64_t rows,
                      struct lade_error *err);
/* What the user should know of the rows that were read, or NULL. */
const char *watermark_warning(const struct watermark *watermark, struct arena *arena);
void watermark_free(struct watermark *watermark);
#endif
