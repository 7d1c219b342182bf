/* Runs a SELECT. */
#ifndef LADE_QUERY_H
#define LADE_QUERY_H
#include "plan/select/select.h"

/*
 * The plan and the catalog outlive the source. Rows are first read in its next(), on whatever
 * thread that is. A column keeps the faults of the expression that made it, so that a load can
 * count them; a fatal fault fails the query.
 */
bool query_open(const struct query_plan *plan, struct catalog *catalog, const struct cancel *cancel,
                struct source **out, struct lade_error *err);
#endif
