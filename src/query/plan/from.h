/* FROM and WHERE to relations, with each condition placed as early as its meaning allows. */
#ifndef LADE_FROM_H
#define LADE_FROM_H
#include "query/plan/scope.h"

/* Adds the next item of FROM, with its ON or USING. */
bool from_add(struct scope *scope, const struct ast_from *from, struct lade_error *err);
/* For a query without FROM: makes these rows its only relation. */
void from_set_rows(struct scope *scope, const struct step *rows, struct location at);
/* Places the parts of a resolved WHERE. Needs a relation. */
void from_place_where(struct scope *scope, const struct ast_expr *condition);
#endif
