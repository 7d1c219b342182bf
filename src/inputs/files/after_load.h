/*
 * "after_load": deletes or moves the files whose rows are committed.
 *
 * No store's rename can join the target's transaction. So the load enters each file in the ledger
 * as pending, with its rows. Whoever next runs the statement puts the pending files away, and then
 * enters them as gone. A crash at any point leaves the rest to the run after it.
 */
#ifndef LADE_AFTER_LOAD_H
#define LADE_AFTER_LOAD_H
#include "load/running.h"

/* For a plan with the property: refuses stores and folders that it cannot work with. */
bool after_load_check_plan(const struct load_plan *plan, struct lade_error *err);
/* Before the rows: refuses to move a file to where the statement would find it again. */
bool after_load_check_files(const struct load *load, struct lade_error *err);
/* Before the commit: refuses to delete files whose filtered rows are not all kept. */
bool after_load_check_rejects(const struct load *load, struct lade_error *err);
/* Puts the pending files away. The rows are committed by now, so each failure is only a warning. */
void after_load_run(struct load *load);
/* The same for what earlier runs have left. It leaves the warnings to after_load_run(). */
void after_load_catch_up(struct load *load);

/* For its own files. These are the brokers of a clause's patterns; nothing is listed. */
bool after_load_open_brokers(const struct clause_plan *clause, const struct cancel *cancel,
                             struct file_list **out, struct lade_error *err);
/* Below the folder, a file keeps the folders that the pattern's wildcards found it in. */
const char *after_load_destination(const char *folder, struct broker *broker, const char *url,
                                   struct arena *arena);
/* Returns false. */
bool after_load_refuse_destination(const char *url, const char *to, struct lade_error *err);
#endif
