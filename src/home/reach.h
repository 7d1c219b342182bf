/*
 * An error can quote any table that its statement reads. The text alone tells which those are, so
 * that no target is opened. What it leaves in doubt counts as unreadable.
 */
#ifndef LADE_REACH_H
#define LADE_REACH_H
#include "home/rights.h"

#define HIDDEN_CAUSE                                                                               \
    "it failed, and the cause is hidden, as it may quote data that you may not read"

/* Whether the user may read each database that the text names. `current` is NULL if not known. */
bool rights_cover_text(const struct rights *rights, const char *sql, const char *current,
                       struct arena *arena);
/* The same for a statement that loads `database`, and whose current database was not kept. */
bool rights_cover_load(const struct rights *rights, const char *sql, const char *database,
                       struct arena *arena);
#endif
