#include "expr/subquery.h"

#include <assert.h>

#include "expr/node.h"
#include "types/packing.h"

struct text subquery_key(const struct type *type, const struct value *value, struct buffer *key)
{
    key->length = 0;
    key_add(key, type, value, false, true);
    return buffer_text(key);
}

static struct column evaluate_value(const struct expr *expr, const struct frame *frame)
{
    const struct subquery_answer *answer = expr->data;
    const size_t rows = frame->rows;

    assert(answer->is_known);
    struct column column = column_repeat(frame->arena, expr->type, &answer->value, rows);

    /* It counts as a constant does. */
    budget_allows(value_size(expr->type, &answer->value) * rows);
    if (answer->fault)
        column.faults = memset(arena_alloc(frame->arena, rows), (int)answer->fault, rows);
    return column;
}

static void look_up_all(const struct subquery_answer *answer, const struct column *subjects,
                        const struct frame *frame, struct column *out)
{
    struct buffer key = { 0 }, room = { 0 };

    for (size_t row = 0; row < frame->rows; row++) {
        const struct value subject = column_get(subjects, row);
        bool found;

        out->valid[row] = false;
        if (!subject.valid || !frame_wants(frame, row))
            continue;
        if (!key_set_search(answer->members, subquery_key(answer->type, &subject, &key), &room,
                            &found)) {
            /* key_set_check() has the real cause. */
            column_mark(frame->arena, out, row, FAULT_INVALID_ARGUMENT);
            continue;
        }
        out->integers[row] = found;
        out->valid[row] = found || !answer->has_null;
        if (!found && answer->fault)
            column_mark(frame->arena, out, row, answer->fault);
    }
    buffer_free(&key);
    buffer_free(&room);
}

/* Nothing is among no rows, not even NULL. */
static struct column evaluate_in(const struct expr *expr, const struct frame *frame)
{
    const struct subquery_answer *answer = expr->data;
    const struct column subjects = evaluate(expr->args.items[0], frame);
    struct column out = column_new(frame->arena, expr->type, frame->rows);

    assert(answer->is_known);
    memset(out.integers, 0, frame->rows * sizeof *out.integers);
    memset(out.valid, true, frame->rows);
    if (answer->members)
        look_up_all(answer, &subjects, frame, &out);
    inherit_argument_faults(frame->arena, &out, &subjects);
    return out;
}

static bool refuse_subquery(const struct ast_expr *tree, struct lade_error *err)
{
    error_set(err, ERROR_UNSUPPORTED, "a subquery is not supported here");
    error_locate(err, tree->at);
    return error_hint(err, "It works in SELECT, INSERT, DELETE, LOAD, SYNC TABLE and ASSERT, but "
                           "in no definition of a table or function.");
}

bool bind_subquery(struct binder *binder, const struct ast_expr *tree, const struct expr **out,
                   struct lade_error *err)
{
    struct subquery_request request = { tree, NULL, binder->depth, binder->null_passes };
    const struct subquery_answer *answer;
    const struct expr *subject = NULL;
    struct expr *node;

    if (!binder->find_subquery)
        return refuse_subquery(tree, err);
    if (tree->kind == AST_IN_SUBQUERY && !expr_bind(binder, tree->args.items[0], &subject, err))
        return false;
    request.subject = subject ? subject->type : NULL;
    if (!binder->find_subquery(binder->planner, &request, &answer, err))
        return false;
    if (subject) {
        subject = node_convert_argument(binder, subject, answer->type);
        node = node_new(binder, evaluate_in, type_of(TYPE_BOOLEAN), &subject, 1);
    } else {
        node = node_new(binder, evaluate_value, answer->type, NULL, 0);
    }
    node->data = answer;
    *out = node_finish(node);
    return true;
}

const struct subquery_answer *expr_subquery_answer(const struct expr *expr)
{
    assert(expr->evaluate == evaluate_value);
    return expr->data;
}
