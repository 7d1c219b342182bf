/* From a tree as it was written to a bound expression. */
#include "expr/function.h"
#include "expr/library.h"
#include "expr/subquery.h"
#include "expr/typing.h"

/* Casts and shared values add levels to those that were written. */
#define MAX_BOUND_DEPTH (5 * MAX_NESTING)

static const struct expr *integer_literal(struct binder *binder, int128 integer)
{
    if (integer < INT64_MIN || integer > INT64_MAX)
        return expr_constant(binder, type_of(TYPE_LARGEINT),
                             &(struct value){ .wide = integer, .valid = true });

    enum type_kind kind = integer == (int8_t)integer    ? TYPE_TINYINT
                          : integer == (int16_t)integer ? TYPE_SMALLINT
                          : integer == (int32_t)integer ? TYPE_INT
                                                        : TYPE_BIGINT;

    return expr_constant(binder, type_of(kind),
                         &(struct value){ .integer = (int64_t)integer, .valid = true });
}

/* The DECIMAL that has just the digits written, or NULL if there are too many. */
static const struct type *literal_decimal_type(struct arena *arena, struct text text)
{
    const char *at = arena_text(arena, text).bytes;
    long whole, scale = 0;

    at += strspn(at, "+-0");
    at += whole = (long)strspn(at, "0123456789");
    if (*at == '.')
        at += 1 + (scale = (long)strspn(at + 1, "0123456789"));

    long exponent = *at ? strtol(at + 1, NULL, 10) : 0;

    if (exponent < -MAX_DECIMAL_DIGITS || exponent > MAX_DECIMAL_DIGITS)
        return NULL;
    whole = MAX(whole + exponent, 0);
    scale = MAX(scale - exponent, 0);
    return whole + scale > MAX_DECIMAL_DIGITS ? NULL : decimal_type(arena, (int)whole, (int)scale);
}

static bool has_any(struct text text, const char *characters)
{
    for (; *characters; characters++)
        if (memchr(text.bytes, *characters, text.length))
            return true;
    return false;
}

static bool bind_number(struct binder *binder, const struct ast_expr *tree, const struct expr **out,
                        struct lade_error *err)
{
    struct cast_context context = { binder->arena, binder->environment.zone };
    struct text text = tree->text;
    struct value value;

    if (!has_any(text, ".eE") && !value_parse(&context, text, type_of(TYPE_LARGEINT), &value)) {
        *out = integer_literal(binder, value.wide);
        return true;
    }

    const struct type *type = literal_decimal_type(binder->arena, text);

    if (!type)
        type = type_of(has_any(text, "eE") ? TYPE_DOUBLE : TYPE_NUMBER);

    enum fault fault = value_parse(&context, text, type, &value);

    if (!value.valid)
        return error_at(err, tree->at, "number %s is out of range", text_preview(text).string);
    *out = node_faulty_constant(binder, type, &value, fault);
    return true;
}

static bool bind_all(struct binder *binder, const struct ast_exprs *trees, struct exprs *out,
                     struct lade_error *err)
{
    out->items = ARENA_ARRAY(binder->arena, const struct expr *, trees->count);
    out->count = trees->count;
    for (size_t i = 0; i < trees->count; i++)
        if (!expr_bind(binder, trees->items[i], &out->items[i], err))
            return false;
    return true;
}

/* "add" or "sub", if the call shifts a time by an INTERVAL. */
static const char *shift_direction(const struct ast_expr *tree)
{
    static const char *const shifts[][2] = {
        { "+", "add" }, { "date_add", "add" }, { "adddate", "add" },
        { "-", "sub" }, { "date_sub", "sub" }, { "subdate", "sub" },
    };

    if (tree->args.count != 2 || tree->database)
        return NULL;
    if (tree->args.items[1]->kind != AST_INTERVAL)
        return tree->args.items[0]->kind == AST_INTERVAL && !strcmp(tree->name, "+") ? "add" : NULL;
    for (size_t i = 0; i < COUNT(shifts); i++)
        if (strcmp(tree->name, shifts[i][0]) == 0)
            return shifts[i][1];
    return NULL;
}

/* t + INTERVAL n DAY is days_add(t, n). */
static bool bind_shift(struct binder *binder, const struct ast_expr *tree, const char *direction,
                       const struct expr **out, struct lade_error *err)
{
    bool interval_is_last = tree->args.items[1]->kind == AST_INTERVAL;
    const struct ast_expr *interval = tree->args.items[interval_is_last];
    const char *name = arena_printf(binder->arena, "%ss_%s", interval->name, direction);
    const struct expr *args[2];

    if (!function_find(name)) {
        error_at(err, interval->at, "unknown INTERVAL unit \"%s\"", interval->name);
        return error_hint(err, "Use YEAR, QUARTER, MONTH, WEEK, DAY, HOUR, MINUTE, SECOND, "
                               "MILLISECOND or MICROSECOND.");
    }
    return expr_bind(binder, tree->args.items[!interval_is_last], &args[0], err) &&
           expr_bind(binder, interval->args.items[0], &args[1], err) &&
           bind_builtin(binder, name, args, COUNT(args), tree->at, out, err);
}

static bool bind_call(struct binder *binder, const struct ast_expr *tree, const struct expr **out,
                      struct lade_error *err)
{
    const char *direction = shift_direction(tree);
    bool is_builtin = !tree->database && function_find(tree->name);
    struct exprs args;

    if (direction)
        return bind_shift(binder, tree, direction, out, err);
    if (!is_builtin && !tree->database && library_has(tree->name))
        return function_refuse(tree->name, (struct names){ 0 }, tree->at, err);
    /* Before its arguments, which an aggregate that lade lacks would be blamed for. */
    if (!is_builtin && !user_call_check_name(binder, tree, err))
        return false;
    if (tree->distinct)
        return error_at(err, tree->at, "DISTINCT needs an aggregate, which \"%s\" is not",
                        tree->name);
    if (!bind_all(binder, &tree->args, &args, err))
        return false;
    if (is_builtin)
        return bind_builtin(binder, tree->name, args.items, args.count, tree->at, out, err);
    return bind_user_call(binder, tree, args, out, err);
}

static bool bind_case_tree(struct binder *binder, const struct ast_expr *tree,
                           const struct expr **out, struct lade_error *err)
{
    struct exprs all;

    if (!bind_all(binder, &tree->args, &all, err))
        return false;

    struct exprs parts = { all.items + tree->has_subject, all.count - tree->has_subject };

    return bind_case(binder, tree->has_subject ? all.items[0] : NULL, parts, tree->at, out, err);
}

/* Whether the cast drops at least the digits that a value may have lost on its way there. */
static bool cast_rounds(const struct type *from, const struct type *to)
{
    if (to->kind == TYPE_DECIMAL && from->kind == TYPE_NUMBER)
        return true;
    if (to->kind != TYPE_DECIMAL && !type_has_time(to))
        return false;
    return from->kind == to->kind && to->scale <= from->scale;
}

/* A length that is spelt out keeps so many characters, or bytes. */
static bool bind_cast(struct binder *binder, const struct ast_expr *tree, const struct expr **out,
                      struct lade_error *err)
{
    const struct type *type = tree->type;

    if (!expr_bind(binder, tree->args.items[0], out, err))
        return false;
    if (cast_rounds((*out)->type, type))
        *out = node_forget_rounding(binder, *out);
    /* This rounding is asked for, unlike that of an operator which needs a DOUBLE. */
    if (type->kind == TYPE_DOUBLE && double_may_round((*out)->type))
        return expr_cast(binder, *out, type, tree->at, out, err);
    if (!node_try_convert(binder, out, type, tree->at, err))
        return false;
    if (!type->length || type_equal(type, type_of(TYPE_VARCHAR)))
        return true;

    const struct expr *args[] = { *out, integer_literal(binder, type->length) };

    return bind_builtin(binder, "left", args, COUNT(args), tree->at, out, err) &&
           node_try_convert(binder, out, type, tree->at, err);
}

/* Drivers read some as numbers. */
static bool bind_variable(struct binder *binder, const struct ast_expr *tree,
                          const struct expr **out, struct lade_error *err)
{
    const struct property *variable = property_find(&binder->environment.session, tree->name);
    struct value value = { 0 };

    if (!variable)
        return error_at(err, tree->at, "Unknown system variable '%s'",
                        tree->name + strspn(tree->name, "@"));
    if (variable->value)
        value = (struct value){ .text = arena_text(binder->arena, text_of(variable->value)),
                                .valid = true };
    if (tree->name[0] == '@' && value.text.length &&
        strspn(variable->value, "0123456789") == value.text.length)
        return bind_number(binder, &(struct ast_expr){ AST_NUMBER, tree->at, .text = value.text },
                           out, err);
    *out = expr_constant(binder, type_of(TYPE_STRING), &value);
    return true;
}

static bool bind_node(struct binder *binder, const struct ast_expr *tree, const struct expr **out,
                      struct lade_error *err)
{
    struct value value = { .valid = true };

    switch (tree->kind) {
    case AST_NULL:
        *out = node_null(binder, type_of(TYPE_NULL));
        return true;
    case AST_BOOLEAN:
        value.integer = text_is(tree->text, "1");
        *out = expr_constant(binder, type_of(TYPE_BOOLEAN), &value);
        return true;
    case AST_STRING:
        value.text = tree->text;
        *out = expr_constant(binder, type_of(TYPE_STRING), &value);
        return true;
    case AST_NUMBER:
        return bind_number(binder, tree, out, err);
    case AST_VARIABLE:
        return bind_variable(binder, tree, out, err);
    case AST_CALL:
        return bind_call(binder, tree, out, err);
    case AST_CASE:
        return bind_case_tree(binder, tree, out, err);
    case AST_CAST:
        return bind_cast(binder, tree, out, err);
    case AST_COLUMN:
        return error_at(err, tree->at, "column \"%s\" cannot be named here", tree->name);
    case AST_INTERVAL:
        return error_at(err, tree->at, "an INTERVAL can only be added to a time or taken from one");
    case AST_SUBQUERY:
    case AST_EXISTS:
    case AST_IN_SUBQUERY:
        return bind_subquery(binder, tree, out, err);
    case AST_STAR:
        return error_at(err, tree->at, "\"*\" is not a value");
    default:
        return error_at(err, tree->at, "DEFAULT can only stand alone in VALUES");
    }
}

bool expr_bind(struct binder *binder, const struct ast_expr *tree, const struct expr **out,
               struct lade_error *err)
{
    *out = NULL;
    if (!cancel_check(binder->cancel, err))
        return false;
    if (binder->resolve && !binder->resolve(binder, tree, out, err))
        return false;
    binder->depth++;
    const bool is_bound = *out || bind_node(binder, tree, out, err);

    binder->depth--;
    if (!is_bound)
        return false;
    if ((*out)->depth <= MAX_BOUND_DEPTH)
        return true;
    error_set(err, ERROR_LIMIT, "expression is nested more than %d levels deep", MAX_NESTING);
    return error_locate(err, tree->at);
}

bool expr_bind_condition(struct binder *binder, const struct ast_expr *tree,
                         const struct expr **out, struct lade_error *err)
{
    return expr_bind(binder, tree, out, err) &&
           node_try_convert(binder, out, type_of(TYPE_BOOLEAN), tree->at, err);
}
