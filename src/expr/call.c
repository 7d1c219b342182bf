/* Binds a call of a built-in function. */
#include "expr/function.h"

/* A row of the table whose kernel a bind() may replace. */
static struct function *own_function(struct call *call)
{
    struct function *copy = arena_copy(call->binder->arena, call->node->function, sizeof *copy);

    call->node->function = copy;
    return copy;
}

void call_use_row(struct call *call, row_kernel *kernel)
{
    own_function(call)->row = kernel;
    call->node->evaluate = evaluate_by_row;
}

void call_use_batch(struct call *call, batch_kernel *kernel)
{
    own_function(call)->batch = kernel;
    call->node->evaluate = evaluate_by_batch;
}

void call_convert(struct call *call, size_t index, const struct type *to)
{
    call->args[index] = node_convert_argument(call->binder, call->args[index], to);
}

void call_convert_all(struct call *call, const struct type *to)
{
    for (size_t i = 0; i < call->count; i++)
        call_convert(call, i, to);
}

void call_compute_then_convert(struct call *call, const struct type *computed,
                               const struct type *result)
{
    call->node->type = computed;
    call->result = node_convert(call->binder, node_fold(call->binder, call->node), result);
}

bool call_refuse_argument(const struct call *call, size_t index, const char *wanted)
{
    const struct function *function = call->node->function;
    struct text name = function_name(function);
    const struct type *type = call->args[index]->type;

    error_at(call->err, call->at, "%s %zu of \"%.*s\" must be %s, not %s",
             function->is_operator ? "operand" : "argument", index + 1, TEXT_ARG(name), wanted,
             type_name(call->binder->arena, type));
    if (!function->is_operator)
        return error_hint(call->err, "Call it as %.*s(%s).", TEXT_ARG(name), function->takes);
    if (type_is_temporal(type))
        return error_hint(call->err, "For dates, add an INTERVAL or call datediff().");
    return false;
}

bool call_has_pairs(const struct call *call)
{
    struct text name = function_name(call->node->function);

    return call->count % 2 == 0 ||
           error_at(call->err, call->at, "\"%.*s\" takes its arguments in pairs, and %zu is odd",
                    TEXT_ARG(name), call->count);
}

const struct value *call_constant(const struct call *call, size_t index)
{
    const struct expr *arg = call->args[index];

    return node_is_constant(arg) && arg->constant.value.valid ? &arg->constant.value : NULL;
}

bool bind_builtin(struct binder *binder, const char *name, const struct expr *const *args,
                  size_t count, struct location at, const struct expr **out, struct lade_error *err)
{
    const struct function *function = function_find(name);

    if (!function)
        return function_refuse(name, (struct names){ 0 }, at, err);

    evaluator *how = function->batch ? evaluate_by_batch : evaluate_by_row;
    struct expr *node =
        node_new(binder, how, type_of(function->gives_bytes ? TYPE_VARBINARY : function->gives),
                 args, count);
    struct call call = { binder, at, err, node, node->args.items, count, args, NULL };

    node->function = function;
    if (!signature_apply(&call) || (function->bind && !function->bind(&call)))
        return false;
    if (!call.result)
        call.result = function->is_random ? node_finish(node) : node_fold(binder, node);
    *out = function->gives_bytes ? node_check_utf8(binder, call.result) : call.result;
    return true;
}

bool call_other(const struct call *call, const char *name, const struct expr *a,
                const struct expr *b, const struct expr **out)
{
    const struct expr *args[] = { a, b };

    return bind_builtin(call->binder, name, args, b ? 2 : 1, call->at, out, call->err);
}
