/*
 * A prepared load has its rows in a file of the home, and holds its label in the target under an
 * attempt that says so. Its commit replaces that reservation, and its abort removes it.
 */
#ifndef LADE_TWO_PHASE_H
#define LADE_TWO_PHASE_H
#include "catalog/planner.h"
#include "home/history.h"

bool label_is_reserved(const struct label_record *record);

/*
 * The load that holds the label, else the last to have used it; or the one with that TxnId.
 * Its state is the target's where they differ. *out is zeroed if there is none.
 */
bool transaction_find(const struct planner *planner, const char *database, const char *label,
                      const char *id, struct history_entry *out, struct lade_error *err);
/* TxnId, as a client knows it. */
int64_t transaction_id(const struct history_entry *load);

/*
 * Both are for a prepared load, and give it the state that it has then: the other decision may
 * have come first. After a failure it is still prepared.
 */
bool transaction_commit(const struct planner *planner, struct history_entry *load,
                        struct lade_error *err);
bool transaction_abort(struct catalog *catalog, struct history_entry *load, const char *reason,
                       const struct cancel *cancel, struct lade_error *err);
/*
 * Ends a prepared load that holds no reservation, because its process died between writing to the
 * home and to the target.
 */
bool transaction_settle(struct catalog *catalog, struct history_entry *load,
                        const struct cancel *cancel, struct arena *arena, struct lade_error *err);
/* Aborts those that have waited past their timeout. A jump of the clock restarts it instead. */
bool transactions_expire(struct home *home, int64_t now, bool clock_has_jumped,
                         const struct cancel *cancel, struct lade_error *err);
#endif
