/*
 * Logic and choice. A branch is asked only for the rows that reach it, and only those rows take
 * its faults.
 */
#include "expr/function.h"
#include "expr/typing.h"

/* A choice under way. */
struct choice {
    struct frame open; /* wants the rows that have no value yet */
    bool *is_open, *taken;
    size_t open_count;
    struct column out;
    struct arena *arena;
};

static struct choice start_choice(const struct expr *node, const struct frame *frame)
{
    struct arena *arena = frame->arena;
    size_t rows = frame->rows;
    struct choice choice = {
        .open = *frame,
        .is_open = arena_alloc(arena, rows),
        .taken = arena_alloc(arena, rows),
        .out = column_repeat(arena, node->type, &(struct value){ .number = { 0 } }, rows),
        .arena = arena,
    };

    for (size_t i = 0; i < rows; i++)
        choice.open_count += choice.is_open[i] = frame_wants(frame, i);
    choice.open.wanted = choice.is_open;
    return choice;
}

static bool goes_on(const struct choice *choice)
{
    return choice->open_count && budget_allows(0);
}

static void take_faults(struct choice *choice, const struct column *from, const bool *rows)
{
    for (size_t i = 0; from->faults && i < choice->out.rows; i++)
        if (rows[i] && from->faults[i])
            column_mark(choice->arena, &choice->out, i, from->faults[i]);
}

/* Takes the open rows that are true, or without `truths` valid. Returns whether there are any. */
static bool take_rows(struct choice *choice, const int64_t *truths, const bool *valid)
{
    bool *restrict is_open = choice->is_open, *restrict taken = choice->taken;
    size_t count = 0;

    for (size_t i = 0, rows = choice->out.rows; i < rows; i++) {
        count += taken[i] = is_open[i] & (truths ? truths[i] != 0 : valid[i]);
        is_open[i] &= !taken[i];
    }
    choice->open_count -= count;
    return count > 0;
}

/* With a `step` of 0, every listed row gets the first of `from`. */
static void copy_rows(struct column *out, const struct column *from, size_t step, const bool *rows)
{
    const struct column to = *out, in = *from;
    enum layout layout = type_layout(to.type);

    for (size_t i = 0; i < to.rows; i++)
        to.valid[i] |= rows[i] & in.valid[i * step];
    if (layout == LAYOUT_INTEGER) {
        for (size_t i = 0; i < to.rows; i++)
            to.integers[i] |= in.integers[i * step] & -(int64_t)rows[i];
        return;
    }
    for (size_t i = 0; i < to.rows; i++) {
        if (!rows[i])
            continue;
        if (layout == LAYOUT_TEXT) {
            to.texts[i] = in.texts[i * step];
        } else {
            struct value value = column_get(&in, i * step);

            column_set(out, i, &value);
        }
    }
}

static void take_branch(struct choice *choice, const struct expr *branch, const bool *rows)
{
    const struct value *constant = expr_constant_value(branch);
    struct frame frame = choice->open;

    frame.wanted = rows;
    if (constant)
        budget_constant(branch, frame.rows);

    struct column values = constant ? column_repeat(choice->arena, branch->type, constant, 1)
                                    : evaluate(branch, &frame);

    copy_rows(&choice->out, &values, !constant, rows);
    take_faults(choice, &values, rows);
}

static struct column evaluate_case(const struct expr *node, const struct frame *frame)
{
    struct choice choice = start_choice(node, frame);
    const struct expr **part = node->args.items, **otherwise = part + node->args.count - 1;

    for (; part < otherwise && goes_on(&choice); part += 2) {
        struct arena temporary = { 0 };
        struct frame testing = choice.open;

        testing.arena = &temporary;

        struct column test = evaluate(part[0], &testing);

        take_faults(&choice, &test, choice.is_open);

        bool any = take_rows(&choice, test.integers, test.valid);

        arena_free(&temporary);
        if (any)
            take_branch(&choice, part[1], choice.taken);
    }
    if (choice.open_count)
        take_branch(&choice, *otherwise, choice.is_open);
    return choice.out;
}

static struct column evaluate_coalesce(const struct expr *node, const struct frame *frame)
{
    struct choice choice = start_choice(node, frame);

    for (size_t a = 0; a < node->args.count && goes_on(&choice); a++) {
        struct column values = evaluate(node->args.items[a], &choice.open);

        take_faults(&choice, &values, choice.is_open);
        if (take_rows(&choice, NULL, values.valid))
            copy_rows(&choice.out, &values, 1, choice.taken);
    }
    return choice.out;
}

/* An operand with the deciding value closes its rows, and then the others did not matter. */
static void apply_operand(struct choice *choice, const struct column *operand, bool deciding)
{
    const struct column out = choice->out, in = *operand;
    bool *restrict is_open = choice->is_open;
    size_t closed = 0;

    for (size_t i = 0; out.faults && i < out.rows; i++)
        if (is_open[i] && in.valid[i] && in.integers[i] == deciding)
            out.faults[i] = FAULT_NONE;
    take_faults(choice, operand, is_open);
    for (size_t i = 0; i < out.rows; i++) {
        bool decides = is_open[i] & in.valid[i] & (in.integers[i] == deciding);

        out.valid[i] = decides | (out.valid[i] & (in.valid[i] | !is_open[i]));
        is_open[i] &= !decides;
        closed += decides;
    }
    choice->open_count -= closed;
}

/* AND, which a false operand decides, and OR, which a true one does. */
static struct column evaluate_connective(const struct expr *node, const struct frame *frame)
{
    struct choice choice = start_choice(node, frame);
    bool deciding = node->function->variant;

    memset(choice.out.valid, true, frame->rows);
    for (size_t a = 0; a < node->args.count && goes_on(&choice); a++) {
        struct arena temporary = { 0 };

        choice.open.arena = &temporary;

        struct column operand = evaluate(node->args.items[a], &choice.open);

        apply_operand(&choice, &operand, deciding);
        arena_free(&temporary);
    }
    for (size_t i = 0; i < frame->rows; i++)
        choice.out.integers[i] = choice.out.valid[i] & (choice.is_open[i] != deciding);
    return choice.out;
}

/*
 * The type of the lossless form that a choice among these has, or NULL if it has none. Instants
 * beside other times give text, in which a load can still tell the two apart.
 */
static const struct type *lossless_type(struct exprs branches, const struct type *type)
{
    const int scale = type_is_string(type) ? MAX_DATETIME_SCALE : scale_of(type);
    bool has_instant = false, has_other = false;

    if (!type_is_string(type) && type->kind != TYPE_DATETIME)
        return NULL;
    for (size_t i = 0; i < branches.count; i++) {
        const struct expr *branch = branches.items[i];
        const struct type *exact = (branch->lossless ? branch->lossless : branch)->type;

        if (branch->lossless && type_is_binary(exact))
            return exact;
        has_instant |= branch->lossless || type_is_instant(exact);
        has_other |= exact->kind != TYPE_NULL && !type_is_instant(exact);
    }
    if (!has_instant)
        return NULL;
    return has_other ? type_of(TYPE_STRING) : type_timestamptz(scale, TEXT_FORM_USUAL);
}

static const struct expr *exact_form(const struct expr *given, const struct type *lossless)
{
    return expr_lossless_for(given,
                             type_is_binary(lossless) ? lossless : type_of(TYPE_TIMESTAMPTZ));
}

/* A branch as it was `given` if that is exact, and else as it was `unified` with the others. */
static const struct expr *lossless_branch(struct binder *binder, const struct expr *given,
                                          const struct expr *unified, const struct type *to)
{
    const struct expr *exact = exact_form(given, to);

    if (type_is_binary(to) || !type_is_instant(exact->type))
        return node_convert(binder, exact == given ? unified : exact, to);
    if (exact->type->text_form == TEXT_FORM_WALL)
        exact = expr_cast_any(binder, exact, type_timestamptz(MAX_DATETIME_SCALE, TEXT_FORM_USUAL));
    return node_convert(binder, exact, to);
}

static const struct expr *case_node(struct binder *binder, const struct type *type,
                                    struct exprs parts)
{
    return node_fold(binder, node_new(binder, evaluate_case, type, parts.items, parts.count));
}

static struct exprs copy_exprs(struct binder *binder, struct exprs exprs)
{
    exprs.items = arena_copy(binder->arena, exprs.items, exprs.count * sizeof *exprs.items);
    return exprs;
}

bool bind_case(struct binder *binder, const struct expr *subject, struct exprs parts,
               struct location at, const struct expr **out, struct lade_error *err)
{
    const struct expr *shared = subject ? node_share(binder, subject) : NULL;
    struct exprs results = { 0 };

    for (size_t i = 0; i + 1 < parts.count; i += 2) {
        const struct expr **when = &parts.items[i], *pair[] = { shared, *when };

        if (shared ? !bind_builtin(binder, "=", pair, COUNT(pair), at, when, err)
                   : !node_try_convert(binder, when, type_of(TYPE_BOOLEAN), at, err))
            return false;
        *LIST_PUSH(binder->arena, &results) = parts.items[i + 1];
    }
    *LIST_PUSH(binder->arena, &results) = parts.items[parts.count - 1];

    const struct exprs given = copy_exprs(binder, results);
    const struct type *type = unify(binder, results, 0, 1, branch_type, at, err);

    if (!type)
        return false;
    for (size_t i = 0; i < results.count; i++)
        parts.items[MIN(2 * i + 1, parts.count - 1)] = results.items[i];
    *out = case_node(binder, type, parts);
    if (shared)
        *out = node_let(binder, shared, *out);

    const struct type *exact = lossless_type(given, type);

    if (!exact)
        return true;
    parts = copy_exprs(binder, parts);
    for (size_t i = 0; i < results.count; i++)
        parts.items[MIN(2 * i + 1, parts.count - 1)] =
            lossless_branch(binder, given.items[i], results.items[i], exact);

    const struct expr *lossless = case_node(binder, exact, parts);

    *out = node_with_lossless(binder, *out, shared ? node_let(binder, shared, lossless) : lossless);
    return true;
}

static bool bind_if(struct call *call)
{
    return bind_case(call->binder, NULL, call->node->args, call->at, &call->result, call->err);
}

static bool offer_lossless_nullif(struct call *call)
{
    const struct expr *exact = call->args[0]->lossless, *other = call->args[1];
    const struct expr *parts[] = { NULL, node_null(call->binder, exact->type), exact };
    /* Bytes that are not UTF-8 are no string to compare. */
    const bool as_bytes = type_is_binary(exact->type) && type_is_string(other->type);

    if (!call_other(call, "=", as_bytes ? exact : call->args[0], other, &parts[0]))
        return false;
    call->result = node_with_lossless(
        call->binder, call->result,
        case_node(call->binder, exact->type, (struct exprs){ parts, COUNT(parts) }));
    return true;
}

static bool bind_nullif(struct call *call)
{
    const struct expr *value = node_share(call->binder, call->args[0]), *choice;
    const struct expr *parts[] = { NULL, node_null(call->binder, value->type), value };

    if (!call_other(call, "=", value, call->args[1], &parts[0]) ||
        !bind_builtin(call->binder, "if", parts, COUNT(parts), call->at, &choice, call->err))
        return false;
    call->result = node_let(call->binder, value, choice);
    return !call->args[0]->lossless || offer_lossless_nullif(call);
}

/* It is a CASE, since text that is no time must not give way to the next argument. */
static bool offer_lossless_coalesce(struct call *call, const struct type *exact)
{
    struct binder *binder = call->binder;
    struct exprs parts = { 0 };

    for (size_t i = 0; i < call->count; i++) {
        const struct expr *test;

        if (!call_other(call, "isnull", exact_form(call->given[i], exact), NULL, &test))
            return false;
        if (!call_other(call, "not", test, NULL, &test))
            return false;
        if (i + 1 < call->count)
            *LIST_PUSH(binder->arena, &parts) = test;

        const struct expr *branch = lossless_branch(binder, call->given[i], call->args[i], exact);

        *LIST_PUSH(binder->arena, &parts) = branch;
    }
    call->result =
        node_with_lossless(binder, node_fold(binder, call->node), case_node(binder, exact, parts));
    return true;
}

static bool bind_coalesce(struct call *call)
{
    struct expr *node = call->node;
    const struct exprs given = copy_exprs(call->binder, node->args);

    node->evaluate = evaluate_coalesce;
    node->type = unify(call->binder, node->args, 0, 1, branch_type, call->at, call->err);
    if (!node->type)
        return false;

    const struct type *exact = lossless_type(given, node->type);

    return !exact || offer_lossless_coalesce(call, exact);
}

static bool bind_connective(struct call *call)
{
    call->node->evaluate = evaluate_connective;
    return true;
}

static bool bind_xor(struct call *call)
{
    return call_other(call, "!=", call->args[0], call->args[1], &call->result);
}

enum test { NOT, IS_NULL, IS_TRUE, IS_FALSE, IS_EMPTY, IS_FILLED };

static void test_rows(const struct expr *node, const struct column *args, struct column *out,
                      struct arena *arena)
{
    const struct column in = args[0];
    enum test test = (enum test)node->function->variant;
    int64_t *restrict result = out->integers;

    (void)arena;
    if (test == IS_NULL)
        for (size_t i = 0; i < in.rows; i++)
            result[i] = !in.valid[i];
    else if (test >= IS_EMPTY)
        for (size_t i = 0; i < in.rows; i++)
            result[i] = (in.texts[i].length == 0) == (test == IS_EMPTY);
    else
        for (size_t i = 0; i < in.rows; i++)
            result[i] = in.valid[i] & (in.integers[i] == (test == IS_TRUE));
    if (test != NOT)
        memset(out->valid, true, in.rows);
}

static const struct function functions[] = {
    { "and", "boolean a, boolean b...", TYPE_BOOLEAN, "False if either is, even beside NULL.",
      "NULL AND FALSE", "0", bind_connective, .variant = false, .is_operator = true },
    { "or", "boolean a, boolean b...", TYPE_BOOLEAN, "True if either is, even beside NULL.",
      "NULL OR TRUE", "1", bind_connective, .variant = true, .is_operator = true },
    { "xor", "boolean a, boolean b", TYPE_BOOLEAN, "True if just one is.", "TRUE XOR TRUE", "0",
      bind_xor, .is_operator = true },
    { "not", "boolean a", TYPE_BOOLEAN, "The opposite.", "NOT 0", "1", .batch = test_rows,
      .variant = NOT, .is_operator = true },
    { "isnull", "any x", TYPE_BOOLEAN, "x IS NULL.", "isnull(NULL)", "1", .batch = test_rows,
      .variant = IS_NULL },
    { "istrue", "boolean x", TYPE_BOOLEAN, "x IS TRUE. Never NULL.", "istrue(NULL)", "0",
      .batch = test_rows, .variant = IS_TRUE },
    { "isfalse", "boolean x", TYPE_BOOLEAN, "x IS FALSE. Never NULL.", "isfalse(0)", "1",
      .batch = test_rows, .variant = IS_FALSE },
    { "null_or_empty", "text s", TYPE_BOOLEAN, "Whether s is NULL or has no characters.",
      "null_or_empty('')", "1", .batch = test_rows, .variant = IS_EMPTY },
    { "not_null_or_empty", "text s", TYPE_BOOLEAN, "Whether s has characters. Never NULL.",
      "not_null_or_empty(NULL)", "0", .batch = test_rows, .variant = IS_FILLED },
    { "if", "boolean c, any a, any b", VARIES, "a if c is true; b if it is false or NULL.",
      "if(NULL, 1, 2)", "2", .bind = bind_if },
    { "ifnull nvl", "any a, any b", VARIES, "a, or b if a is NULL.", "ifnull(NULL, 5)", "5",
      .bind = bind_coalesce },
    { "coalesce", "any x...", VARIES, "The first that is not NULL.", "coalesce(NULL, 'b', 'c')",
      "b", .bind = bind_coalesce },
    { "nullif", "any a, any b", VARIES, "NULL if a = b, else a.", "nullif('-', '-')", "NULL",
      .bind = bind_nullif },
};

const struct family conditional_family = { "Logic and choice", functions, COUNT(functions) };
