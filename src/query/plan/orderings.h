/*
 * The columns of CSV and JSON files are text until "csv_schema" types them, and as text 9 comes
 * after 10. This finds where a query orders such text, so that the run can look for numbers there.
 */
#ifndef LADE_ORDERINGS_H
#define LADE_ORDERINGS_H
#include "query/plan/scope.h"

/* Whether a resolved tree is computed from untyped text of a file, without a CAST. */
bool tree_is_untyped(const struct ast_expr *tree);
/* Adds those within a resolved tree of the step, which the binder has bound before. */
void orderings_find(struct binder *binder, const struct ast_expr *tree, struct step *step);
/* The same for a step's terms. */
void orderings_find_in_terms(struct binder *binder, struct step *step);
/* Adds a key of a STEP_SORT, if it is untyped text. */
void orderings_add_key(struct binder *binder, const struct ast_expr *tree, size_t column,
                       struct step *sort);
#endif
