/* GROUP BY, aggregates and DISTINCT. */
#ifndef LADE_GROUPING_H
#define LADE_GROUPING_H
#include "query/plan/scope.h"

/* A STEP_GROUP under construction. */
struct grouping {
    const struct scope *scope;
    struct step *step;
    struct binder binder; /* binds on the step's columns, and adds the aggregates that it meets */
};

bool tree_is_aggregate(const struct ast_expr *tree);
bool tree_has_aggregate(const struct ast_expr *tree);

/* Groups the joined rows by the scope's keys. *grouping must stay where it is. */
bool grouping_start(struct grouping *grouping, const struct scope *scope, const struct step *input,
                    struct lade_error *err);
/* Each different row of the input once. */
const struct step *grouping_distinct(const struct planner *planner, const struct step *input);
#endif
