/* A target that only pretends: changes are kept in memory, and rows are discarded. */
#ifndef LADE_DRY_RUN_H
#define LADE_DRY_RUN_H
#include "targets/target.h"

/* Takes over `real`, which it only reads. That is NULL if the database does not exist yet. */
struct target *dry_run_new(struct target *real);
/*
 * Whether a real run would have other rows in the table by now than a scan gives. With NULL, in any
 * table. It is false of a target that is no dry run.
 */
bool dry_run_is_outdated(const struct target *target, const struct table_def *table);
#endif
