/*
 * The ledger's key leaves out a URL's query, which may be a signature. A hash of the query is kept
 * as a position instead, so that a load can warn when it passes over a URL with another query.
 */
#ifndef LADE_QUERIES_H
#define LADE_QUERIES_H
#include "feed/file_list.h"
#include "targets/target.h"

bool query_record(struct txn *txn, const char *table, const struct listed_file *file,
                  struct lade_error *err);
/* For a file that the ledger has. */
bool query_differs(struct target *target, const char *table, const struct listed_file *file,
                   bool *differs, struct lade_error *err);
#endif
