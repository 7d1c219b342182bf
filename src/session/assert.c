/* ASSERT as a statement. */
#include "plan/assertions.h"
#include "plan/options.h"
#include "query/subqueries.h"
#include "session/statements.h"

static bool plan(const struct command *command, const struct statement *statement,
                 struct assertions *assertions, struct subqueries **subqueries,
                 struct lade_error *err)
{
    struct planner planner = *command->planner;
    struct load_options options;

    if (!load_options_of_variables(&planner.variables, planner.environment.zone, &options, err))
        return false;
    planner.least_refused = least_refused_in_checks(options.strictness);
    planner_allow_subqueries(&planner);
    *subqueries = planner.subqueries;
    return plan_assertion(&planner, &statement->assertion, assertions, err);
}

bool command_plan_assert(const struct command *command, const struct statement *statement,
                         struct lade_error *err)
{
    struct assertions assertions;
    struct subqueries *subqueries;

    return plan(command, statement, &assertions, &subqueries, err);
}

bool run_assert(const struct command *command, struct lade_error *err)
{
    const struct planner *planner = command->planner;
    struct warnings warnings = { 0 };
    const struct query_settings settings = { planner->catalog, planner->cancel, &warnings,
                                             .use = QUERY_IS_ASSERTED };
    struct assertions assertions;
    struct subqueries *subqueries;

    if (!plan(command, command->statement, &assertions, &subqueries, err))
        return false;
    bool ok = subqueries_run(subqueries, command, &settings, SUBQUERY_MEMORY_BYTES, err);

    if (ok)
        ok = assertions_judge(&assertions, subqueries, &settings, planner->environment.zone, err);
    subqueries_release(subqueries, command);
    command_show_warnings(command, &warnings.lines);
    warnings_free(&warnings);
    return ok;
}
