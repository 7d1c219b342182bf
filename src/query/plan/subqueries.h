/*
 * The subqueries in the expressions of a statement. Planning lists them, and query/subqueries.h
 * runs them before anything is evaluated. Their answers are the one part of a plan that changes.
 */
#ifndef LADE_PLAN_SUBQUERIES_H
#define LADE_PLAN_SUBQUERIES_H
#include "expr/subquery.h"
#include "query/plan/select.h"

#define MAX_SUBQUERIES 1000

struct subquery {
    const struct ast_expr *tree;
    const struct type *subject; /* of IN */
    bool null_passes;
    bool is_found_by_text;
    const struct query_plan *query;
    const struct expr *member; /* of IN: the query's column in the type of the answer */
    const struct zone *zone;
    /* These change with each run. */
    struct subquery_answer answer;
    struct arena arena;   /* holds the answer */
    const char *outdated; /* in a dry run: what it has read without the script's changes */
};

struct subqueries {
    struct subquery **items; /* each after those within it */
    size_t count;
    unsigned depth;    /* while they are planned: of the expressions around the one at hand */
    const void *owner; /* who has run them, or NULL */
};

/* From now on the planner's expressions may have subqueries, which go to a new list. */
void planner_allow_subqueries(struct planner *planner);
/*
 * For trees that are parsed anew for each binding, as the rows of VALUES are. Once a subquery has
 * been planned, any thread may find it again.
 */
subquery_finder subquery_find_by_text;
/* Appends the lines of each, for EXPLAIN. */
void subqueries_describe(const struct subqueries *subqueries, struct buffer *out);
#endif
