/* ASSERT as a statement. */
#include "grammar/print.h"
#include "session/statements.h"

static bool bind(const struct command *command, const struct statement *statement,
                 const struct expr **out, struct lade_error *err)
{
    struct binder binder = planner_binder(command->planner);

    return expr_bind_condition(&binder, statement->assertion.condition, out, err);
}

bool command_plan_assert(const struct command *command, const struct statement *statement,
                         struct lade_error *err)
{
    const struct expr *condition;

    return bind(command, statement, &condition, err);
}

bool run_assert(const struct command *command, struct lade_error *err)
{
    const struct ast_assertion *assertion = &command->statement->assertion;
    const struct expr *condition;
    struct buffer sql = { 0 };

    if (!bind(command, command->statement, &condition, err))
        return false;
    const struct value *truth = expr_constant_value(condition);

    if (truth && truth->valid && truth->integer)
        return true;
    print_expression(&sql, assertion->condition);
    error_set(err, ERROR_QUALITY, "ASSERT failed: %s%s%s is not true",
              assertion->comment ? assertion->comment : "", assertion->comment ? ": " : "",
              buffer_string(&sql));
    buffer_free(&sql);
    return false;
}
