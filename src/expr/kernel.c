/* Runs a function's kernel over a batch, whole or a row at a time. */
#include "expr/function.h"
#include "types/calendar.h"

#define SCRATCH_KEPT_BYTES (32 * KiB)
#define FEW_ARGUMENTS 8
#define SMALL_VALUE_BYTES 256
#define STEPS_TO_COMPILE_A_BYTE 64

/* Arguments die with their call, unless its result may point into them. */
static struct frame argument_frame(const struct expr *node, const struct frame *frame,
                                   struct arena *temporary)
{
    struct frame inner = *frame;
    enum layout layout = type_layout(node->type);

    if (layout != LAYOUT_TEXT && layout != LAYOUT_LIST)
        inner.arena = temporary;
    return inner;
}

struct column evaluate_by_batch(const struct expr *node, const struct frame *frame)
{
    struct arena temporary = { 0 };
    struct frame inner = argument_frame(node, frame, &temporary);
    struct column *args = ARENA_ARRAY(&temporary, struct column, node->args.count);
    size_t rows = frame->rows;

    for (size_t a = 0; a < node->args.count; a++)
        args[a] = evaluate(node->args.items[a], &inner);

    struct column out = column_new(frame->arena, node->type, rows);
    bool *restrict valid = memset(out.valid, true, rows);

    for (size_t a = 0; a < node->args.count; a++) {
        const bool *present = args[a].valid;

        if (memchr(present, 0, rows))
            for (size_t i = 0; i < rows; i++)
                valid[i] &= present[i];
        inherit_argument_faults(frame->arena, &out, &args[a]);
    }
    node->function->batch(node, args, &out, frame->arena);
    arena_free(&temporary);
    return out;
}

/* An argument that differs from row to row. */
struct varying {
    size_t index;
    struct column column;
    compiler *compile;
    /* The text that was compiled last, which the next row often repeats. */
    struct text source;
    struct arena compiled;
};

struct row_loop {
    struct row row;
    struct value *values;
    const void **compiled;
    struct {
        struct varying *items;
        size_t count;
    } varying;
    bool has_null_constant;
    enum fault constant_fault;
};

static void start_loop(struct row_loop *loop, const struct frame *frame, struct arena *temporary)
{
    const struct expr *node = loop->row.node;

    loop->row.args = loop->values = ARENA_ARRAY(temporary, struct value, node->args.count);
    loop->row.compiled = loop->compiled = ARENA_ARRAY(temporary, const void *, node->args.count);
    for (size_t a = 0; a < node->args.count && budget_allows(0); a++) {
        const struct expr *arg = node->args.items[a];
        struct argument_plan plan = node->plans ? node->plans[a] : (struct argument_plan){ 0 };

        if (node_is_constant(arg)) {
            budget_constant(arg, frame->rows);
            loop->values[a] = arg->constant.value;
            loop->compiled[a] = plan.compiled;
            loop->has_null_constant |= !arg->constant.value.valid;
            loop->constant_fault = MAX(loop->constant_fault, arg->constant.fault);
        } else {
            struct varying varying = { a, evaluate(arg, frame), .compile = plan.compile };

            *LIST_PUSH(temporary, &loop->varying) = varying;
        }
    }
}

static bool compile_varying(struct varying *varying, struct text text, const void **compiled)
{
    struct lade_error unused;

    if (*compiled && text_equal(text, varying->source))
        return true;
    arena_free(&varying->compiled);
    varying->source = text;
    if (!budget_step(STEPS_TO_COMPILE_A_BYTE * text.length) ||
        !varying->compile(&varying->compiled, text, compiled, &unused))
        *compiled = NULL;
    return *compiled != NULL;
}

static size_t arguments_size(const struct row *row)
{
    size_t size = 0;

    for (size_t a = 0; a < row->count; a++)
        size += 1 + value_size(row_type(row, a), &row->args[a]);
    return size;
}

static enum fault run_row(struct row_loop *loop, size_t index, struct value *out)
{
    const struct function *function = loop->row.node->function;
    bool has_null = loop->has_null_constant;

    for (size_t v = 0; v < loop->varying.count; v++) {
        struct varying *varying = &loop->varying.items[v];
        struct value *value = &loop->values[varying->index];

        column_read(&varying->column, index, value);
        has_null |= !value->valid;
        if (varying->compile && value->valid &&
            !compile_varying(varying, value->text, &loop->compiled[varying->index]))
            return FAULT_INVALID_ARGUMENT;
    }
    if (has_null && !function->sees_null)
        return give_null(out);
    /* The same long value may stand for any number of arguments. */
    if (loop->row.count > FEW_ARGUMENTS && !budget_step(arguments_size(&loop->row)))
        return FAULT_TOO_LARGE;
    if (loop->row.scratch->size > SCRATCH_KEPT_BYTES)
        arena_free(loop->row.scratch);
    loop->row.buffer->length = 0;
    return function->row(&loop->row, out);
}

static void end_loop(struct row_loop *loop, struct column *out)
{
    for (size_t v = 0; v < loop->varying.count; v++) {
        inherit_argument_faults(loop->row.arena, out, &loop->varying.items[v].column);
        arena_free(&loop->varying.items[v].compiled);
    }
    if (loop->row.state)
        loop->row.free_state(loop->row.state);
    arena_free(loop->row.scratch);
    buffer_free(loop->row.buffer);
}

static struct column run_loop(struct row_loop *loop, const struct frame *frame)
{
    struct column out = column_new(frame->arena, loop->row.node->type, frame->rows);

    for (size_t i = 0; i < frame->rows; i++) {
        struct value value = { .number = { 0 }, .valid = frame_wants(frame, i) };
        enum fault fault = value.valid ? run_row(loop, i, &value) : FAULT_NONE;

        if (fault == FAULT_ROUNDED)
            fault = FAULT_NONE;
        value.valid &= !fault;
        column_set(&out, i, &value);
        if (!fault && !loop->constant_fault)
            continue;
        if (!budget_allows(0))
            break;
        column_mark(frame->arena, &out, i, MAX(fault, loop->constant_fault));
    }
    return out;
}

struct column evaluate_by_row(const struct expr *node, const struct frame *frame)
{
    struct arena temporary = { 0 }, scratch = { 0 };
    struct buffer buffer = { 0 };
    struct frame inner = argument_frame(node, frame, &temporary);
    struct row_loop loop = { .row = { .node = node,
                                      .count = node->args.count,
                                      .variant = node->function->variant,
                                      .arena = frame->arena,
                                      .scratch = &scratch,
                                      .buffer = &buffer } };

    start_loop(&loop, &inner, &temporary);

    struct column out =
        budget_allows(0) ? run_loop(&loop, frame) : evaluate_unfinished(node, frame);

    end_loop(&loop, &out);
    arena_free(&temporary);
    return out;
}

enum fault give_null(struct value *out)
{
    out->valid = false;
    return FAULT_NONE;
}

int64_t row_time(const struct row *row, size_t index)
{
    const struct type *type = row_type(row, index);

    if (type_is_instant(type))
        return zone_to_wall(row->node->environment.zone, row->args[index].integer);
    return row->args[index].integer * (type->kind == TYPE_DATE ? MICROS_PER_DAY : 1);
}

int64_t row_instant(const struct row *row, size_t index)
{
    if (type_is_instant(row_type(row, index)))
        return row->args[index].integer;
    return zone_to_instant(row->node->environment.zone, row_time(row, index));
}

enum fault give_time(const struct row *row, int64_t datetime, struct value *out)
{
    if (!datetime_in_range(datetime))
        return FAULT_RANGE;
    out->integer = row->node->type->kind == TYPE_DATE ? date_of_datetime(datetime) : datetime;
    return FAULT_NONE;
}

bool row_may_take(const struct row *row, uint128 size)
{
    /* Small values are left to the arena, which counts them a page at a time. */
    if (size <= SMALL_VALUE_BYTES)
        return true;
    return size <= MAX_COMPUTED_BYTES && budget_allows(row->buffer->length + (size_t)size);
}

char *give_room(struct row *row, uint128 size, struct value *out)
{
    if (!row_may_take(row, size))
        return NULL;

    char *room = arena_alloc(row->arena, (size_t)size);

    out->text = (struct text){ room, (size_t)size };
    return room;
}

enum fault give_copy(struct row *row, struct text text, struct value *out)
{
    if (!row_may_take(row, text.length))
        return FAULT_TOO_LARGE;
    out->text = (struct text){ arena_copy(row->arena, text.bytes, text.length), text.length };
    return FAULT_NONE;
}

enum fault give_buffer(struct row *row, struct value *out)
{
    return give_copy(row, buffer_text(row->buffer), out);
}

bool row_add(struct row *row, struct text text)
{
    /* The buffer is going to be copied. */
    if (!row_may_take(row, row->buffer->length + text.length))
        return false;
    buffer_add(row->buffer, text);
    return true;
}
