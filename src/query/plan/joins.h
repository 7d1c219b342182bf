/* Relations to the steps that read and join them, from left to right. */
#ifndef LADE_JOINS_H
#define LADE_JOINS_H
#include "query/plan/scope.h"

/* Gives each used column its position, so nothing may be resolved after it. Needs a relation. */
bool joins_plan(struct scope *scope, const struct step **out, struct lade_error *err);
#endif
