/* Takes loads back, or only their labels. */
#ifndef LADE_UNDO_H
#define LADE_UNDO_H
#include "catalog/planner.h"

struct undone {
    uint64_t rows, files;
};

/* Removes an append's rows, ledger entries and label together, or explains why it cannot. */
bool load_undo(const struct planner *planner, const char *database, const char *label,
               struct undone *out, struct lade_error *err);
/* Frees the label, or all for NULL, and forgets their history. Rows and the ledger stay. */
bool labels_clean(const struct planner *planner, const char *database, const char *label,
                  struct lade_error *err);
#endif
