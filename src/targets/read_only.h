/* A source is a target that lade only reads. */
#ifndef LADE_READ_ONLY_H
#define LADE_READ_ONLY_H
#include "targets/target.h"

/* From now on it refuses to begin a transaction, or to change anything else. */
void target_make_source(struct target *target, const char *name);
/* Fails for a source. */
bool target_check_writable(const struct target *target, struct lade_error *err);
#endif
