/* A target that only pretends: changes are kept in memory, and rows are discarded. */
#ifndef LADE_REHEARSAL_H
#define LADE_REHEARSAL_H
#include "targets/target.h"

/* Takes over `real`, which it only reads. That is NULL if the database does not exist yet. */
struct target *rehearsal_new(struct target *real);
#endif
