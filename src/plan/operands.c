#include "plan/operands.h"

#include <strings.h>

#include "grammar/print.h"
#include "query/plan/grouping.h"
#include "query/subqueries.h"

#define MOST_OPERANDS 8
#define LONGEST_CONDITION 300

static bool is_subquery(const struct ast_expr *tree)
{
    return tree->kind == AST_SUBQUERY || tree->kind == AST_EXISTS;
}

/* As it is usually written, without backticks. */
static const char *name_of(const struct ast_expr *tree, struct arena *arena)
{
    struct buffer name = { 0 };
    size_t kept = 0;

    if (tree->kind == AST_COLUMN)
        return tree->name;
    print_expression(&name, tree);
    for (size_t i = 0; i < name.length; i++)
        if (name.bytes[i] != '`')
            name.bytes[kept++] = name.bytes[i];
    name.length = kept;
    return buffer_finish(&name, arena).bytes;
}

static void list_operands(const struct ast_expr *tree, struct arena *arena, struct operands *out)
{
    if (out->count == MOST_OPERANDS)
        return;
    if (tree->kind != AST_COLUMN && !is_subquery(tree) && !tree_is_aggregate(tree)) {
        for (size_t i = 0; i < tree->args.count; i++)
            list_operands(tree->args.items[i], arena, out);
        return;
    }
    const char *name = name_of(tree, arena);

    for (size_t i = 0; !is_subquery(tree) && i < out->count; i++)
        if ((tree->kind == AST_COLUMN ? strcasecmp : strcmp)(out->items[i].name, name) == 0)
            return;
    *LIST_PUSH(arena, out) = (struct condition_operand){ tree, .name = name };
}

/* The condition beside them has their text. */
static void number_subqueries(struct operands *operands, struct arena *arena)
{
    size_t count = 0, number = 0;

    for (size_t i = 0; i < operands->count; i++)
        count += is_subquery(operands->items[i].tree);
    for (size_t i = 0; i < operands->count; i++)
        if (is_subquery(operands->items[i].tree))
            operands->items[i].name =
                count == 1 ? "the subquery" : arena_printf(arena, "subquery %zu", ++number);
}

bool operands_bind(struct binder *binder, const struct ast_expr *condition, struct operands *out,
                   struct lade_error *err)
{
    *out = (struct operands){ 0 };
    list_operands(condition, binder->arena, out);
    number_subqueries(out, binder->arena);
    for (size_t i = 0; i < out->count; i++)
        if (!expr_bind(binder, out->items[i].tree, &out->items[i].value, err))
            return false;
    return true;
}

static void describe_existence(const struct condition_operand *operand, struct buffer *out)
{
    const char *row = expr_subquery_answer(operand->value)->first_row;

    if (row)
        buffer_printf(out, "the row (%s)", row);
    else
        buffer_add_string(out, "no row");
}

void operands_describe(const struct operands *operands, const struct column *values, size_t row,
                       const struct zone *zone, struct buffer *out)
{
    for (size_t i = 0; i < operands->count; i++) {
        const struct condition_operand *operand = &operands->items[i];

        buffer_printf(out, "%s%s %s ", i ? ", " : ": ", text_preview(text_of(operand->name)).string,
                      is_subquery(operand->tree) ? "gives" : "is");
        if (operand->tree->kind == AST_EXISTS)
            describe_existence(operand, out);
        else
            describe_value(out, &values[i], row, zone);
    }
}

void condition_describe(const struct ast_assertion *condition, struct buffer *out)
{
    const struct text whole = text_of(condition->shown);
    size_t length = MIN(whole.length, LONGEST_CONDITION);

    /* Not within a character. */
    while (length < whole.length && (whole.bytes[length] & 0xC0) == 0x80)
        length--;
    buffer_add(out, text_slice(whole, 0, length));
    if (length < whole.length)
        buffer_add_string(out, "...");
}
