#include "expr/node.h"

#include "base/utf8.h"

/* What folding gives up on is computed with the rows, where a cancel and a timeout reach it. */
#define MAX_FOLDING_STEPS (16 * MiB)
/* Once a plan is this large, only small values are added to it. */
#define MAX_FOLDED_PLAN_BYTES (32 * MiB)
#define SMALL_CONSTANT_BYTES 256

struct expr *node_new(struct binder *binder, evaluator *how, const struct type *type,
                      const struct expr *const *args, size_t count)
{
    struct expr *node = ARENA_NEW(binder->arena, struct expr);

    node->evaluate = how;
    node->type = type;
    node->args = (struct exprs){ arena_copy(binder->arena, args, count * sizeof *args), count };
    node->environment = binder->environment;
    return node;
}

const struct expr *node_finish(struct expr *node)
{
    for (size_t i = 0; i < node->args.count; i++)
        node->depth = MAX(node->depth, node->args.items[i]->depth + 1);
    return node;
}

const struct type *expr_type(const struct expr *expr)
{
    return expr->type;
}

struct column evaluate_unfinished(const struct expr *expr, const struct frame *frame)
{
    struct column column =
        column_repeat(frame->arena, expr->type, &(struct value){ .valid = false }, frame->rows);

    column.faults = memset(arena_alloc(frame->arena, frame->rows), FAULT_TOO_LARGE, frame->rows);
    return column;
}

struct column evaluate(const struct expr *expr, const struct frame *frame)
{
    if (!budget_holds())
        return evaluate_unfinished(expr, frame);
    struct column column = expr->evaluate(expr, frame);

    /* What has given up may have left a value half made, which no other node must read. */
    return budget_allows(0) ? column : evaluate_unfinished(expr, frame);
}

struct column expr_evaluate(const struct expr *expr, const struct column *inputs, size_t rows,
                            struct arena *arena)
{
    return evaluate(expr, &(struct frame){ .arena = arena, .rows = rows, .inputs = inputs });
}

/* Inputs */

static struct column evaluate_input(const struct expr *expr, const struct frame *frame)
{
    struct column column = frame->inputs[expr->input];

    column.rows = frame->rows;
    return column;
}

const struct expr *expr_input(struct binder *binder, size_t index, const struct type *type)
{
    struct expr *node = node_new(binder, evaluate_input, type, NULL, 0);

    node->input = index;
    return node;
}

const struct expr *expr_input_for(struct binder *binder, size_t index, const struct expr *computed)
{
    return node_with_lossless(binder, expr_input(binder, index, computed->type),
                              computed->lossless);
}

size_t expr_input_index(const struct expr *expr)
{
    return expr->evaluate == evaluate_input ? expr->input : NOT_FOUND;
}

void expr_mark_inputs(const struct expr *expr, bool *used)
{
    if (expr->evaluate == evaluate_input)
        used[expr->input] = true;
    for (size_t i = 0; i < expr->args.count; i++)
        expr_mark_inputs(expr->args.items[i], used);
}

/* Constants */

void budget_constant(const struct expr *constant, size_t rows)
{
    budget_allows(constant->constant.size * rows);
}

static struct column evaluate_constant(const struct expr *expr, const struct frame *frame)
{
    size_t rows = frame->rows;
    struct column column = column_repeat(frame->arena, expr->type, &expr->constant.value, rows);

    budget_constant(expr, rows);
    if (expr->constant.fault)
        column.faults = memset(arena_alloc(frame->arena, rows), (int)expr->constant.fault, rows);
    return column;
}

const struct expr *node_faulty_constant(struct binder *binder, const struct type *type,
                                        const struct value *value, enum fault fault)
{
    struct expr *node = node_new(binder, evaluate_constant, type, NULL, 0);

    node->constant.value = value->valid ? *value : (struct value){ .number = { 0 } };
    node->constant.fault = fault;
    node->constant.size = value_size(type, value);
    return node;
}

const struct expr *expr_constant(struct binder *binder, const struct type *type,
                                 const struct value *value)
{
    return node_faulty_constant(binder, type, value, FAULT_NONE);
}

const struct expr *node_null(struct binder *binder, const struct type *type)
{
    return expr_constant(binder, type, &(struct value){ .valid = false });
}

bool node_is_constant(const struct expr *expr)
{
    return expr->evaluate == evaluate_constant;
}

const struct value *expr_constant_value(const struct expr *expr)
{
    return node_is_constant(expr) && !expr->constant.fault ? &expr->constant.value : NULL;
}

/* NULL if it takes too long or is too large. */
static const struct expr *fold(struct binder *binder, const struct expr *node,
                               struct arena *temporary)
{
    struct budget budget = { binder->cancel, BATCH_BUDGET_BYTES, .most_steps = MAX_FOLDING_STEPS };
    struct lade_error unused;

    budget_open(&budget);
    struct column column = expr_evaluate(node, NULL, 1, temporary);
    struct value value = column_get(&column, 0);
    size_t size = value_size(node->type, &value);

    if (!budget_close(&budget, &unused))
        return NULL;
    if (size > SMALL_CONSTANT_BYTES && binder->arena->size + size > MAX_FOLDED_PLAN_BYTES)
        return NULL;
    value = value_copy(node->type, &value, binder->arena);
    return node_faulty_constant(binder, node->type, &value, column_fault(&column, 0));
}

const struct expr *node_fold(struct binder *binder, struct expr *node)
{
    for (size_t i = 0; i < node->args.count; i++)
        if (!node_is_constant(node->args.items[i]))
            return node_finish(node);

    struct arena temporary = { 0 };
    const struct expr *constant = fold(binder, node, &temporary);

    arena_free(&temporary);
    return constant ? constant : node_finish(node);
}

/* Casts */

const struct expr *node_with_lossless(struct binder *binder, const struct expr *expr,
                                      const struct expr *lossless)
{
    struct expr *copy = arena_copy(binder->arena, expr, sizeof *copy);

    copy->lossless = lossless;
    return copy;
}

const struct expr *expr_lossless_for(const struct expr *expr, const struct type *to)
{
    const struct expr *lossless = expr->lossless;

    if (lossless && type_is_string(lossless->type))
        return type_is_instant(to) ? lossless : expr;
    return lossless && lossless->type->kind == to->kind ? lossless : expr;
}

static struct column cast_argument(const struct expr *expr, const struct frame *frame,
                                   enum fault ignored)
{
    struct cast_context context = { frame->arena, expr->environment.zone };
    struct column from = evaluate(expr->args.items[0], frame);
    struct column to = column_cast_spelt(&context, expr->spelling, &from, expr->type);

    for (size_t i = 0; ignored && to.faults && i < to.rows; i++)
        if (to.faults[i] == ignored)
            to.faults[i] = FAULT_NONE;
    if (ignored || type_is_real(to.type))
        inherit_argument_faults(frame->arena, &to, &from);
    else
        column_inherit_faults(frame->arena, &to, &from);
    return to;
}

static struct column evaluate_cast(const struct expr *expr, const struct frame *frame)
{
    return cast_argument(expr, frame, FAULT_NONE);
}

static struct column evaluate_conversion(const struct expr *expr, const struct frame *frame)
{
    return cast_argument(expr, frame, FAULT_ROUNDED);
}

const struct spelling *node_spelling(struct binder *binder, const struct expr *text,
                                     const struct type *to)
{
    if (!binder->find_spelling || node_is_constant(text))
        return NULL;
    return binder->find_spelling(binder->source, text, to);
}

static const struct expr *cast_node(struct binder *binder, evaluator *how, const struct expr *expr,
                                    const struct type *to)
{
    expr = expr_lossless_for(expr, to);
    if (type_equal(expr->type, to))
        return expr;

    struct expr *cast = node_new(binder, how, to, &expr, 1);

    cast->spelling = node_spelling(binder, expr, to);
    return node_fold(binder, cast);
}

static bool check_cast(struct arena *arena, const struct type *from, const struct type *to,
                       struct location at, struct lade_error *err)
{
    return cast_exists(from, to) ||
           error_at(err, at, "cannot cast %s to %s", type_name(arena, from), type_name(arena, to));
}

bool expr_cast(struct binder *binder, const struct expr *expr, const struct type *to,
               struct location at, const struct expr **out, struct lade_error *err)
{
    if (!check_cast(binder->arena, expr->type, to, at, err))
        return false;
    *out = cast_node(binder, evaluate_cast, expr, to);
    return true;
}

const struct expr *expr_cast_any(struct binder *binder, const struct expr *input,
                                 const struct type *to)
{
    struct expr *cast = node_new(binder, evaluate_cast, to, &input, 1);

    cast->spelling = node_spelling(binder, input, to);
    return cast;
}

const struct expr *node_convert(struct binder *binder, const struct expr *expr,
                                const struct type *to)
{
    if (to->kind == TYPE_DOUBLE && double_may_round(expr->type))
        return node_promote_to_double(binder, expr);
    return cast_node(binder, to->kind == TYPE_NUMBER ? evaluate_cast : evaluate_conversion, expr,
                     to);
}

const struct expr *node_convert_argument(struct binder *binder, const struct expr *expr,
                                         const struct type *to)
{
    const struct type *from = expr->type;

    if (type_is_instant(from) && from->text_form == TEXT_FORM_FOREIGN && type_is_string(to))
        expr = node_convert(binder, expr, type_datetime(from->scale));
    return node_convert(binder, expr, to);
}

bool node_try_convert(struct binder *binder, const struct expr **expr, const struct type *to,
                      struct location at, struct lade_error *err)
{
    if (!check_cast(binder->arena, (*expr)->type, to, at, err))
        return false;
    *expr = node_convert(binder, *expr, to);
    return true;
}

static struct column evaluate_utf8_check(const struct expr *expr, const struct frame *frame)
{
    struct column bytes = evaluate(expr->args.items[0], frame);
    struct column text = column_new(frame->arena, expr->type, frame->rows);

    for (size_t i = 0; i < frame->rows; i++) {
        bool is_text = !bytes.valid[i] || utf8_is_valid(bytes.texts[i]);

        text.texts[i] = is_text ? bytes.texts[i] : TEXT("");
        text.valid[i] = is_text && bytes.valid[i];
        if (!is_text)
            column_mark(frame->arena, &text, i, FAULT_SYNTAX);
    }
    column_inherit_faults(frame->arena, &text, &bytes);
    return text;
}

const struct expr *node_check_utf8(struct binder *binder, const struct expr *bytes)
{
    struct expr *check = node_new(binder, evaluate_utf8_check, type_of(TYPE_STRING), &bytes, 1);
    const struct expr *text = node_fold(binder, check);

    return type_is_binary(bytes->type) ? node_with_lossless(binder, text, bytes) : text;
}

/* Shared values */

struct shared_column {
    const struct expr *reference;
    struct column column;
    const struct shared_column *outer;
};

static struct column evaluate_reference(const struct expr *expr, const struct frame *frame)
{
    const struct shared_column *shared = frame->shared;

    while (shared->reference != expr)
        shared = shared->outer;
    return shared->column;
}

static struct column evaluate_let(const struct expr *expr, const struct frame *frame)
{
    struct shared_column shared = { expr->data, evaluate(expr->args.items[0], frame),
                                    frame->shared };
    struct frame inner = *frame;

    inner.shared = &shared;
    // cppcheck-suppress returnDanglingLifetime ; the result lives in the frame's arena
    return evaluate(expr->args.items[1], &inner);
}

const struct expr *node_share(struct binder *binder, const struct expr *value)
{
    if (node_is_constant(value))
        return value;

    struct expr *reference = node_new(binder, evaluate_reference, value->type, NULL, 0);

    reference->data = value;
    return reference;
}

const struct expr *node_let(struct binder *binder, const struct expr *shared,
                            const struct expr *body)
{
    if (node_is_constant(shared) || node_is_constant(body))
        return body;

    const struct expr *args[] = { shared->data, body };
    struct expr *let = node_new(binder, evaluate_let, body->type, args, COUNT(args));

    let->data = shared;
    return node_finish(let);
}

/* Where text comes from */

struct text_search {
    struct arena arena;
    struct exprs followed; /* references, each of which may stand in many places */
    bool *used;
};

static bool is_followed(const struct text_search *search, const struct expr *reference)
{
    for (size_t i = 0; i < search->followed.count; i++)
        if (search->followed.items[i] == reference)
            return true;
    return false;
}

static void mark_text(struct text_search *search, const struct expr *expr)
{
    if (type_layout(expr->type) != LAYOUT_TEXT && !type_is_nested(expr->type))
        return;
    if (expr->evaluate == evaluate_input)
        search->used[expr->input] = true;
    if (expr->evaluate == evaluate_reference && !is_followed(search, expr)) {
        *LIST_PUSH(&search->arena, &search->followed) = expr;
        mark_text(search, expr->data);
    }
    /* A shared value counts only where the body uses it as text. */
    for (size_t i = expr->evaluate == evaluate_let; i < expr->args.count; i++)
        mark_text(search, expr->args.items[i]);
}

void expr_mark_text_inputs(const struct expr *expr, bool *used)
{
    struct text_search search = { .used = used };

    mark_text(&search, expr);
    arena_free(&search.arena);
}
