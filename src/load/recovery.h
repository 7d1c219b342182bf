/* The target is the truth: these ask it how a load ended when nobody else knows. */
#ifndef LADE_RECOVERY_H
#define LADE_RECOVERY_H
#include "catalog/catalog.h"
#include "home/history.h"

/* Leaves *out zeroed unless this very attempt committed. */
bool attempt_settle(struct target *target, const struct history_entry *attempt,
                    const struct cancel *cancel, struct arena *arena, struct label_record *out,
                    struct lade_error *err);
/* Corrects the history of loads whose process died: the database's, or all for NULL. */
bool recover_orphans(struct catalog *catalog, const char *database, const struct cancel *cancel,
                     struct lade_error *err);
/* The same for a mere look at the history, which neither waits for a writer nor fails. */
void recover_orphans_briefly(struct catalog *catalog, const char *database,
                             const struct cancel *cancel);
/* Like that, but of the prepared loads it checks only the one under the label. */
void recover_for_label(struct catalog *catalog, const char *database, const char *label,
                       const struct cancel *cancel);
#endif
