/* An INSERT from chosen files, which enters them in its table's ledger. */
#ifndef LADE_FILES_BATCH_H
#define LADE_FILES_BATCH_H
#include "inputs/files/intake.h"
#include "load/load.h"

/* For new files only. Its plan has just what an intake reads; the rest is the caller's to set. */
struct intake file_batch_intake(const struct table_ref *table, const struct file_set *files,
                                const struct environment *environment, struct arena *arena);
/*
 * Needs the planner's `file_choice`, with its `rows`. `files` is the set of the INSERT's function.
 * *is_loaded is false, and no label is spent, if the ledger has one of the files by now.
 */
bool file_batch_load(const struct planner *planner, const struct statement *insert,
                     const struct file_set *files, const struct load_settings *settings,
                     bool *is_loaded, struct lade_error *err);
#endif
