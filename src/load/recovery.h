/* The target is the truth: these ask it how a load ended when nobody else knows. */
#ifndef LADE_RECOVERY_H
#define LADE_RECOVERY_H
#include "home/history.h"
#include "targets/target.h"

/* Whether this very attempt committed. If so, *counts are those that it recorded. */
bool attempt_settle(struct target *target, const struct history_entry *attempt,
                    const struct cancel *cancel, bool *committed, struct row_counts *counts,
                    struct lade_error *err);
/* Corrects the history of the database's loads whose process died. */
bool recover_orphans(struct home *home, const char *database, struct target *target,
                     const struct cancel *cancel, struct lade_error *err);
#endif
