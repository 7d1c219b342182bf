/* LATERAL VIEW explode(): a relation whose rows come from those of the relations before it. */
#ifndef LADE_LATERAL_H
#define LADE_LATERAL_H
#include "query/plan/scope.h"

/* Gives the resolved array of the view, and the type of its items. */
bool lateral_resolve(struct scope *scope, const struct ast_lateral_view *view,
                     const struct ast_expr **array, const struct type **item,
                     struct lade_error *err);
/* Puts the view's step on top of *step, which gives the rows of the relations before it. */
bool lateral_plan(const struct scope *scope, const struct relation *view, const struct step **step,
                  struct lade_error *err);
#endif
