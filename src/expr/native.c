#include "expr/native.h"

#include <dlfcn.h>
#include <math.h>

#include "base/limits.h"
#include "include/lade_function.h"

_Static_assert(sizeof(struct lade_text) == sizeof(struct text), "columns of text are shared");

#define MOST_ROWS_IN_A_CALL 64

struct native_call {
    struct lade_call call;
    struct arena *arena;
};

static void *allocate(struct lade_call *call, size_t size)
{
    return arena_alloc(((struct native_call *)call)->arena, size);
}

static struct lade_column lend(struct column column)
{
    return (struct lade_column){ .integers = column.values, .valid = column.valid };
}

static enum fault fault_of(const struct column *results, size_t row, uint8_t outcome)
{
    if (outcome != LADE_OK)
        return outcome == LADE_ALTERED ? FAULT_SYNTAX : FAULT_INVALID_ARGUMENT;
    if (results->valid[row] && type_is_string(results->type) &&
        results->texts[row].length > MAX_COMPUTED_BYTES)
        return FAULT_TOO_LARGE;
    if (results->valid[row] && type_is_real(results->type) && !isfinite(results->reals[row]))
        return FAULT_RANGE;
    return FAULT_NONE;
}

/*
 * Nothing can interrupt the function, so it gets the rows in growing runs, and the budget is asked
 * between them.
 */
static void run_in_turns(const struct lade_function *function, const struct column *arguments,
                         size_t argument_count, const struct column *results, uint8_t *outcomes,
                         struct arena *arena)
{
    struct lade_column *lent = ARENA_ARRAY(arena, struct lade_column, argument_count);

    for (size_t done = 0, count; done < results->rows && budget_holds(); done += count) {
        count = MIN(results->rows - done, MIN(MAX(done, 1), MOST_ROWS_IN_A_CALL));
        for (size_t a = 0; a < argument_count; a++)
            lent[a] = lend(column_slice(&arguments[a], done, count));

        struct native_call native = { { count, lent, lend(column_slice(results, done, count)),
                                        outcomes + done, allocate },
                                      arena };

        function->run(&native.call);
    }
}

/* The function sees only the rows that are wanted. */
static struct column evaluate_native(const struct expr *node, const struct frame *frame)
{
    static const struct value null;
    struct arena *arena = frame->arena;
    struct column out = column_repeat(arena, node->type, &null, frame->rows);
    struct column *arguments = ARENA_ARRAY(arena, struct column, node->args.count);
    uint32_t *rows = ARENA_ARRAY(arena, uint32_t, frame->rows);
    size_t count = 0;

    for (uint32_t i = 0; i < frame->rows; i++)
        if (frame_wants(frame, i))
            rows[count++] = i;
    for (size_t a = 0; a < node->args.count; a++) {
        struct column all = evaluate(node->args.items[a], frame);
        struct column wanted = column_gather(arena, &all, rows, count);

        if (type_is_binary(wanted.type)) {
            wanted.type = type_varbinary(TEXT_FORM_HEX);
            wanted = column_cast(&(struct cast_context){ .arena = arena }, &wanted,
                                 type_of(TYPE_STRING));
        }
        arguments[a] = wanted;
        column_inherit_faults(arena, &out, &all);
    }

    struct column results = column_repeat(arena, node->type, &null, count);
    uint8_t *outcomes = arena_zeroed(arena, count);

    run_in_turns(node->data, arguments, node->args.count, &results, outcomes, arena);
    for (size_t i = 0; i < count; i++) {
        struct value value = column_get(&results, i);
        enum fault fault = fault_of(&results, i, outcomes[i]);

        if (fault)
            column_mark(arena, &out, rows[i], fault);
        else if (value.valid)
            column_set(&out, rows[i], &value);
    }
    return out;
}

static char letter_of(const struct type *type)
{
    return type->kind <= TYPE_BIGINT ? 'i' : type_is_real(type) ? 'r' : 't';
}

/* The type in which a value crosses to or from the function. */
static const struct type *carrier_of(const struct type *type)
{
    char letter = letter_of(type);

    return type_of(letter == 'i' ? TYPE_BIGINT : letter == 'r' ? TYPE_DOUBLE : TYPE_STRING);
}

static const struct lade_function *load(const struct user_function *declared,
                                        struct lade_error *err)
{
    void *object = dlopen(declared->object_file, RTLD_NOW | RTLD_LOCAL);

    if (!object) {
        error_set(err, ERROR_IO, "cannot load function \"%s\": %s", declared->name, dlerror());
        return NULL;
    }

    const struct lade_function *function = dlsym(object, declared->symbol);

    if (function && function->version == LADE_FUNCTION_VERSION && function->arguments &&
        function->run)
        return function; // cppcheck-suppress resourceLeak ; plans may point into the object
    if (function)
        error_set(err, ERROR_UNSUPPORTED, "symbol \"%s\" is not a lade function of version %d",
                  declared->symbol, LADE_FUNCTION_VERSION);
    else
        error_set(err, ERROR_NOT_FOUND, "\"%s\" has no symbol \"%s\"", declared->object_file,
                  declared->symbol);
    error_hint(err, "The symbol must name a struct lade_function, as in lade_function.h.");
    return NULL;
}

static bool check_letters(struct arena *arena, const struct user_function *declared,
                          const struct lade_function *function, struct lade_error *err)
{
    char *letters = arena_zeroed(arena, declared->parameters.count + 1);
    char result = letter_of(declared->result);

    for (size_t i = 0; i < declared->parameters.count; i++)
        letters[i] = letter_of(declared->parameters.items[i].type);
    if (strcmp(letters, function->arguments) == 0 && result == function->result)
        return true;
    error_set(err, ERROR_REFUSED,
              "symbol \"%s\" takes \"%s\" and gives \"%c\", but the declared types mean \"%s\" and "
              "\"%c\"",
              declared->symbol, function->arguments, function->result, letters, result);
    return error_hint(err, "BOOLEAN to BIGINT are i, FLOAT and DOUBLE are r, and the rest are t.");
}

bool bind_native(struct binder *binder, const struct user_function *function, struct exprs args,
                 const struct expr **out, struct lade_error *err)
{
    const struct lade_function *loaded = load(function, err);

    if (!loaded || !check_letters(binder->arena, function, loaded, err))
        return false;
    /* JSON is text already, and a cast would take the quotes off its strings. Bytes are printed
     * later. */
    for (size_t i = 0; i < args.count; i++)
        if (!type_is_json(args.items[i]->type) && !type_is_binary(args.items[i]->type))
            args.items[i] =
                node_convert_argument(binder, args.items[i], carrier_of(args.items[i]->type));

    struct expr *node =
        node_new(binder, evaluate_native, carrier_of(function->result), args.items, args.count);

    node->data = loaded;
    *out = node_finish(node);
    if (type_is_string(node->type))
        *out = node_check_utf8(binder, *out);
    *out = node_convert(binder, *out, function->result);
    return true;
}
