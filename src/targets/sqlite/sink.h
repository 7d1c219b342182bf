/* Writing batches to a table. */
#ifndef LADE_SQLITE_SINK_H
#define LADE_SQLITE_SINK_H
#include "targets/target.h"

bool sqlite_write(struct txn *txn, const struct write_request *request, struct sink **out,
                  struct lade_error *err);
#endif
