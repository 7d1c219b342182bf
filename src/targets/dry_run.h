/* A target that only pretends: changes are kept in memory, and rows are discarded. */
#ifndef LADE_DRY_RUN_H
#define LADE_DRY_RUN_H
#include "targets/target.h"

/* Takes over `real`, which it only reads. That is NULL if the database does not exist yet. */
struct target *dry_run_new(struct target *real);
#endif
