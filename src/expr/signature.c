/* Reads the `takes` of a function's row, and holds a call to it. */
#include <assert.h>

#include "expr/function.h"
#include "expr/typing.h"
#include "types/calendar.h"

#define MAX_PARAMETERS 4

/* Each gives the type that the argument is cast to, or NULL to refuse it. */
typedef const struct type *acceptor(const struct call *call, const struct expr *arg);

static const struct type *accept_any(const struct call *call, const struct expr *arg)
{
    (void)call;
    return arg->type;
}

static const struct type *accept_text(const struct call *call, const struct expr *arg)
{
    (void)call;
    return type_is_string(arg->type) ? arg->type : type_of(TYPE_STRING);
}

static const struct type *accept_bytes(const struct call *call, const struct expr *arg)
{
    return type_is_binary(arg->type) ? arg->type : accept_text(call, arg);
}

static const struct type *accept_json(const struct call *call, const struct expr *arg)
{
    if (type_is_nested(arg->type))
        return type_of(TYPE_JSON);
    return type_is_json(arg->type) ? arg->type : accept_text(call, arg);
}

static const struct type *accept_number(const struct call *call, const struct expr *arg)
{
    (void)call;
    return numeric_type(arg->type);
}

static const struct type *accept_integer(const struct call *call, const struct expr *arg)
{
    return accept_number(call, arg) ? type_of(TYPE_BIGINT) : NULL;
}

static const struct type *accept_real(const struct call *call, const struct expr *arg)
{
    return accept_number(call, arg) ? type_of(TYPE_DOUBLE) : NULL;
}

static const struct type *accept_boolean(const struct call *call, const struct expr *arg)
{
    return accept_number(call, arg) ? type_of(TYPE_BOOLEAN) : NULL;
}

/* A literal is a DATE if it has no time, and else has the digits that its fraction needs. */
static const struct type *literal_time_type(const struct call *call, struct text text)
{
    struct cast_context context = { call->binder->arena, call->binder->environment.zone };
    struct value time;
    int scale = MAX_DATETIME_SCALE;

    value_parse(&context, text, type_datetime(scale), &time);
    if (!time.valid)
        return type_datetime(0);
    if (time.integer % MICROS_PER_DAY == 0 && text_trim(text).length <= strlen("yyyy-mm-dd"))
        return type_of(TYPE_DATE);
    for (int64_t micros = time.integer; scale > 0 && micros % 10 == 0; micros /= 10)
        scale--;
    return type_datetime(scale);
}

static const struct type *accept_time(const struct call *call, const struct expr *arg)
{
    const struct value *constant = expr_constant_value(arg);

    if (type_is_temporal(arg->type))
        return arg->type;
    if (type_layout(arg->type) != LAYOUT_TEXT)
        return type_datetime(0);
    if (constant && constant->valid && type_is_string(arg->type))
        return literal_time_type(call, constant->text);
    return type_datetime(MAX_DATETIME_SCALE);
}

/* Text, such as a source field, is read as an array of strings. */
static const struct type *accept_array(const struct call *call, const struct expr *arg)
{
    if (arg->type->kind == TYPE_NULL || type_layout(arg->type) == LAYOUT_TEXT)
        return type_array(call->binder->arena, type_of(TYPE_STRING));
    return arg->type->kind == TYPE_ARRAY ? arg->type : NULL;
}

static const struct type *accept_map(const struct call *call, const struct expr *arg)
{
    if (arg->type->kind == TYPE_NULL || type_layout(arg->type) == LAYOUT_TEXT)
        return map_type(call->binder->arena, type_of(TYPE_STRING), type_of(TYPE_STRING));
    return arg->type->kind == TYPE_MAP ? arg->type : NULL;
}

static const struct kind {
    const char *name, *described;
    acceptor *accept;
    compiler *compile;
    bool takes_bytes; /* also those that unhex() and its like give, where they are not UTF-8 */
} kinds[] = {
    { "any", "a value", .accept = accept_any },
    { "text", "text", .accept = accept_text },
    { "bytes", "text", accept_bytes, .takes_bytes = true },
    { "string", "text", .accept = accept_bytes },
    { "number", "a number", .accept = accept_number },
    { "integer", "an integer", .accept = accept_integer },
    { "double", "a number", .accept = accept_real },
    { "boolean", "a condition", .accept = accept_boolean },
    { "time", "a date or time", .accept = accept_time },
    { "json", "JSON", .accept = accept_json },
    { "array", "an ARRAY", .accept = accept_array },
    { "map", "a MAP", .accept = accept_map },
    { "like", "a pattern", accept_text, .compile = compile_like },
    { "regex", "a regular expression", accept_text, .compile = compile_regex },
    { "format", "a date format", accept_text, .compile = compile_format },
    { "unit", "a unit of time", accept_text, .compile = compile_unit },
    { "zone", "a time zone", accept_text, .compile = compile_zone },
    { "path", "a JSON path", accept_text, .compile = compile_path },
    { "part", "the name of a part of a URL", accept_text, .compile = compile_url_part },
};

struct signature {
    const struct kind *parameters[MAX_PARAMETERS];
    size_t count, required;
    bool repeats;
};

static const struct kind *find_kind(struct text name)
{
    const struct kind *kind = kinds;

    while (!text_is(name, kind->name)) {
        kind++;
        assert(kind < kinds + COUNT(kinds));
    }
    return kind;
}

static struct signature read_signature(const char *takes)
{
    struct signature signature = { .repeats = strstr(takes, "...") != NULL };

    while (*takes) {
        bool optional = *takes == '[';

        takes += optional;
        assert(signature.count < MAX_PARAMETERS);
        signature.parameters[signature.count++] =
            find_kind((struct text){ takes, strcspn(takes, " ") });
        signature.required += !optional;
        takes += strcspn(takes, ",");
        takes += strspn(takes, ", ");
    }
    return signature;
}

static bool refuse_count(const struct call *call, const struct signature *signature)
{
    const struct function *function = call->node->function;
    struct text name = function_name(function);
    bool too_few = call->count < signature->required;
    bool is_fixed = !signature->repeats && signature->required == signature->count;
    const char *bound = too_few ? "at least " : "at most ";
    size_t limit = too_few ? signature->required : signature->count;

    error_at(call->err, call->at, "\"%.*s\" takes %s%zu argument%s, not %zu", TEXT_ARG(name),
             is_fixed ? "" : bound, limit, plural(limit), call->count);
    return error_hint(call->err, "Call it as %.*s(%s).", TEXT_ARG(name), function->takes);
}

static bool apply_kind(struct call *call, size_t index, const struct kind *kind)
{
    if (kind->takes_bytes)
        call->args[index] = expr_lossless_for(call->args[index], type_of(TYPE_VARBINARY));

    const struct type *type = kind->accept(call, call->args[index]);

    if (!type || !cast_exists(call->args[index]->type, type))
        return call_refuse_argument(call, index, kind->described);
    call->args[index] = node_convert_argument(call->binder, call->args[index], type);
    return true;
}

static bool plan_argument(const struct call *call, size_t index, struct argument_plan *plan)
{
    const struct value *constant = call_constant(call, index);

    return !constant ||
           plan->compile(call->binder->arena, constant->text, &plan->compiled, call->err) ||
           error_locate(call->err, call->at);
}

bool signature_apply(struct call *call)
{
    struct signature signature = read_signature(call->node->function->takes);
    struct argument_plan *plans = NULL;

    if (call->count < signature.required || (call->count > signature.count && !signature.repeats))
        return refuse_count(call, &signature);
    for (size_t i = 0; i < call->count; i++) {
        const struct kind *kind = signature.parameters[MIN(i, signature.count - 1)];

        if (!apply_kind(call, i, kind))
            return false;
        if (!kind->compile)
            continue;
        if (!plans)
            plans = ARENA_ARRAY(call->binder->arena, struct argument_plan, call->count);
        plans[i].compile = kind->compile;
        if (!plan_argument(call, i, &plans[i]))
            return false;
    }
    call->node->plans = plans;
    return true;
}
