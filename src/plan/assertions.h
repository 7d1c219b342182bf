/*
 * ASSERT. The assertions of a data clause, or the one of a statement, become a query of one row.
 * For each, that has the truth of its condition and then its operands.
 */
#ifndef LADE_ASSERTIONS_H
#define LADE_ASSERTIONS_H
#include "plan/operands.h"
#include "query/query.h"

struct clause_plan;

struct assertion {
    struct ast_assertion written;
    struct operands operands;
    size_t column; /* of its truth */
    /* Among its statement's or clause's. */
    size_t first_subquery, end_subquery;
};

struct assertions {
    struct assertion *items;
    size_t count;
    const struct query_plan *query;
    /* The rest is for a clause. Its loaded rows must stand in for that scan of its table. */
    const struct scan_request *scan;
    const size_t *places; /* of each scanned column, among those that the clause writes */
};

/* The planner must allow subqueries. */
bool plan_assertion(const struct planner *planner, const struct ast_assertion *written,
                    struct assertions *out, struct lade_error *err);
/* Needs the columns that the clause writes. */
bool plan_clause_assertions(const struct planner *planner, const struct ast_assertions *written,
                            const struct clause_plan *clause, struct assertions *out,
                            struct lade_error *err);

/*
 * Fails with ERROR_QUALITY unless each is true. The subqueries must have run. In a dry run, one
 * that depends on what they have read in a stale state gets a warning instead.
 */
bool assertions_judge(const struct assertions *assertions, const struct subqueries *subqueries,
                      const struct query_settings *settings, const struct zone *zone,
                      struct lade_error *err);
/* The warning for a CHECK or ASSERT that a dry run has passed over. */
void warn_of_untested_condition(struct warnings *warnings, const char *keyword,
                                const struct ast_assertion *written, const char *outdated);
#endif
