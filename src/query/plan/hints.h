/* Comparisons with constants, by which a target may skip rows. */
#ifndef LADE_HINTS_H
#define LADE_HINTS_H
#include "query/plan/scope.h"

/* Gives the request those that follow from a table's own conditions. */
void hints_find(const struct scope *scope, const struct relation *relation,
                struct scan_request *request);
#endif
