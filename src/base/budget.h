/*
 * Bounds the memory and the time of a computation on one thread. While a budget is open, it counts
 * what the thread's arenas hold, and code that runs long or allocates much asks it first.
 *
 * Once the budget is spent or cancelled, every question is answered with false. The code then
 * gives up in any way that is quick and safe, and whoever opened the budget must discard all that
 * was computed under it. Without a budget, every answer is true.
 */
#ifndef LADE_BUDGET_H
#define LADE_BUDGET_H
#include "base/cancel.h"
#include "base/memory.h"

/* What a batch may take beyond its own size. One that needs more is computed in slices. */
#define BATCH_BUDGET_BYTES (8 * MiB)

enum budget_state { BUDGET_HOLDS, BUDGET_SPENT, BUDGET_CANCELLED };

struct budget {
    const struct cancel *cancel;
    size_t bytes;
    uint64_t most_steps; /* optional */
    enum budget_state state;
    /* The rest is private. */
    int64_t held_before;
    uint64_t steps, next_check;
    bool is_for_row;
    struct budget *outer;
};

/* Fill in the first members, and zero the rest. Budgets may nest. */
void budget_open(struct budget *budget);
/*
 * For one row that needs more than a batch may: it gets max_row_memory beyond `bytes`. Only a few
 * such budgets are open in the process at once, so this may wait.
 */
bool budget_open_for_row(struct budget *budget, struct lade_error *err);
/* Fails if it was cancelled or spent, with the message for a row that needs too much. */
bool budget_close(struct budget *budget, struct lade_error *err);
/* For the whole process. */
void budget_set_row_memory(size_t bytes);

/* Whether so many bytes fit beside those that are held. If not, the budget is spent. */
bool budget_allows(size_t bytes);
/* Notes work, a step being about one byte read. It checks the cancel after every few thousand. */
bool budget_step(size_t steps);
/* Checks the cancel now. */
bool budget_holds(void);

/* For arenas: the bytes that one has taken, or given back if negative. */
void budget_count(int64_t bytes);
#endif
