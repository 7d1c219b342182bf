/*
 * lade replaces rows by deleting them, which would set off the ON DELETE action of a foreign key
 * in a table that the statement does not name. Such a statement is refused.
 */
#ifndef LADE_REFERRERS_H
#define LADE_REFERRERS_H
#include "targets/target.h"

/*
 * Fails if a row refers to one that the request picks, or to any if it has no pick(); unless the
 * rows come back in time for a deferred key. The table must be held. `emptied` are the tables that
 * the statement empties, or NULL.
 */
bool check_unreferenced(struct txn *txn, const struct delete_request *request, enum removal removal,
                        const struct names *emptied, const struct cancel *cancel,
                        struct lade_error *err);
#endif
