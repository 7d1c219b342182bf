/* A script parses or has an error, and an expression prints as SQL that parses to the same. */
#include "grammar/parser.h"
#include "grammar/print.h"
#include "tests/fuzz/fuzz.h"

static struct text printed(const struct ast_expr *expr, struct arena *arena)
{
    struct buffer sql = { 0 };

    print_expression(&sql, expr);
    return buffer_finish(&sql, arena);
}

void fuzz(struct text input, struct arena *arena)
{
    const struct script_variables variables = { .zone = zone_find(TEXT("UTC")) };
    const struct ast_expr *expr;
    struct lade_error err = { 0 };
    struct script script;

    REQUIRE(parse_script(arena, "script", input, &variables, &script, &err) || err.cause[0]);
    if (!parse_expression(arena, input, &expr, &err))
        return;

    struct text sql = printed(expr, arena);

    REQUIRE(parse_expression(arena, sql, &expr, &err) || err.code == ERROR_LIMIT);
    REQUIRE(err.code == ERROR_LIMIT || text_equal(sql, printed(expr, arena)));
}
