/* Times to and from formatted text, and counts since 1970. */
#include "expr/function.h"
#include "expr/typing.h"
#include "types/date_format.h"
#include "types/number.h"

#define MAX_FORMAT_BYTES (64 * KiB)

bool compile_format(struct arena *arena, struct text text, const void **out, struct lade_error *err)
{
    if (text.length > MAX_FORMAT_BYTES)
        return error_set(err, ERROR_LIMIT, "a date format is longer than %zu KiB",
                         MAX_FORMAT_BYTES / KiB);
    *out = date_format_compile(arena, text);
    return true;
}

/* As in Doris. */
#define LONGEST_FORMATTED 128
/* Of the seconds from 1970 to the year 10000. */
#define EPOCH_DIGITS 12

static enum fault format_time(struct row *row, struct value *out)
{
    if (!row->args[1].text.length)
        return give_null(out);
    date_format_write(row->buffer, row->compiled[1], row_time(row, 0), LONGEST_FORMATTED);
    return row->buffer->length > LONGEST_FORMATTED ? FAULT_RANGE : give_buffer(row, out);
}

static enum fault parse_time(struct row *row, struct value *out)
{
    int64_t time;

    return date_format_read(row->args[0].text, row->compiled[1], &time) ? give_time(row, time, out)
                                                                        : FAULT_SYNTAX;
}

static bool bind_parse_time(struct call *call)
{
    const struct date_format *format = call->node->plans[1].compiled;

    if (!format || format->has_fraction)
        call->node->type = type_datetime(MAX_DATETIME_SCALE);
    else
        call->node->type = format->has_time ? type_datetime(0) : type_of(TYPE_DATE);
    return true;
}

/* The variant is the unit, as digits of a second. What the result has no digits for is cut. */
static enum fault from_epoch(struct row *row, struct value *out)
{
    struct number count = row->args[0].number;
    int128 micros;

    count.exponent -= row->variant;
    if (count.digits < 0 ||
        number_to_decimal(number_round(count, row->node->type->scale, ROUND_FLOOR),
                          EPOCH_DIGITS + MAX_DATETIME_SCALE, MAX_DATETIME_SCALE, &micros))
        return FAULT_RANGE;
    if (type_is_instant(row->node->type))
        return give_time(row, (int64_t)micros, out);
    return give_time(row, zone_to_wall(row->node->environment.zone, (int64_t)micros), out);
}

/* Gives the call's result a lossless form: the same count as an instant. */
static void offer_instant(struct call *call, int scale)
{
    struct expr *instant = arena_copy(call->binder->arena, call->node, sizeof *instant);

    instant->type = type_timestamptz(scale, TEXT_FORM_USUAL);
    call->result = node_with_lossless(call->binder, call->result, node_fold(call->binder, instant));
}

static bool bind_from_epoch(struct call *call)
{
    call_convert(call, 0, type_of(TYPE_NUMBER));
    call->node->type = type_datetime(call->node->function->variant);
    call->result = node_fold(call->binder, call->node);
    offer_instant(call, call->node->type->scale);
    return true;
}

static bool bind_from_unixtime(struct call *call)
{
    struct value usual = { .text = TEXT("%Y-%m-%d %T"), .valid = true };
    const struct expr *format = call->count == 2
                                    ? call->args[1]
                                    : expr_constant(call->binder, type_of(TYPE_STRING), &usual);

    call_convert(call, 0, type_of(TYPE_NUMBER));
    call->node->args.count = 1;
    call->node->type = type_datetime(MAX_DATETIME_SCALE);
    if (!call_other(call, "date_format", node_fold(call->binder, call->node), format,
                    &call->result))
        return false;
    if (call->count == 1)
        offer_instant(call, 0);
    return true;
}

static enum fault to_epoch(struct row *row, struct value *out)
{
    const struct cast_context context = { row->scratch, row->node->environment.zone };
    int64_t micros = row_instant(row, 0);

    /* The second argument is the text of the first, whose offset may name the later instant. */
    if (row->count == 2 && zone_repeats(context.zone, row_time(row, 0))) {
        struct value instant;

        value_parse_spelt(&context, row->node->spelling, row->args[1].text,
                          type_timestamptz(MAX_DATETIME_SCALE, TEXT_FORM_USUAL), &instant);
        if (instant.valid)
            micros = instant.integer;
    }
    out->number = (struct number){ MAX(micros, 0), -MAX_DATETIME_SCALE };
    return FAULT_NONE;
}

/* Only when it is read will a text show whether it has a fraction. */
static const struct type *epoch_type(const struct call *call)
{
    int scale = call->count == 2 ? MAX_DATETIME_SCALE : scale_of(call->args[0]->type);

    if (call->count == 1 && type_is_string(call->given[0]->type) &&
        !node_is_constant(call->args[0]))
        return type_of(TYPE_NUMBER);
    return scale ? decimal_type(call->binder->arena, EPOCH_DIGITS, scale) : type_of(TYPE_BIGINT);
}

/* A DATETIME that was read from text has lost the offset, so the kernel gets the text too. */
static void compute_from_text(struct call *call, const struct expr *given)
{
    struct binder *binder = call->binder;
    const struct type *type = epoch_type(call);
    const struct expr *text = node_share(binder, given);
    const struct expr *args[] = { node_convert(binder, text, call->args[0]->type),
                                  node_convert(binder, text, type_of(TYPE_STRING)) };

    call->node->args = (struct exprs){ arena_copy(binder->arena, args, sizeof args), COUNT(args) };
    call->node->spelling = node_spelling(binder, text, call->args[0]->type);
    call_compute_then_convert(call, type_of(TYPE_NUMBER), type);
    call->result = node_let(binder, text, call->result);
}

static bool bind_to_epoch(struct call *call)
{
    if (!call->count) {
        struct value now = { .integer = call->binder->environment.now / MICROS_PER_SECOND,
                             .valid = true };

        call->result = expr_constant(call->binder, type_of(TYPE_BIGINT), &now);
        return true;
    }
    const struct expr *exact = expr_lossless_for(call->given[0], type_of(TYPE_TIMESTAMPTZ));
    const bool is_text = type_is_string(exact->type) || type_is_json(exact->type);

    if (call->count == 1 && is_text && zone_has_rules(call->binder->environment.zone)) {
        compute_from_text(call, exact);
        return true;
    }
    if (call->count == 1 && type_is_instant(exact->type))
        call->args[0] = exact;
    if (call->count == 2 &&
        !call_other(call, "str_to_date", call->given[0], call->args[1], &call->args[0]))
        return false;
    call->node->args.count = 1;
    call_compute_then_convert(call, type_of(TYPE_NUMBER), epoch_type(call));
    return true;
}

static const struct function functions[] = {
    { "date_format", "time t, format f", TYPE_STRING,
      "t as text. NULL if f is empty or the result is longer than 128 bytes.",
      "date_format('2024-03-09', '%d/%m')", "09/03", .row = format_time },
    { "str_to_date", "text s, format f", VARIES,
      "Reads a DATE, a DATETIME or with %f a DATETIME(6), by what the format has.",
      "str_to_date('9.3.24', '%d.%m.%y')", "2024-03-09", bind_parse_time, .row = parse_time },
    { "unix_timestamp", "[time t], [format f]", VARIES,
      "Seconds since 1970, or 0 before it. A DECIMAL if t has a fraction or f is given.",
      "unix_timestamp('2024-03-09 07:05:01')", "1709967901", bind_to_epoch, .row = to_epoch },
    { "from_unixtime", "number seconds, [format f]", TYPE_STRING,
      "The time so long after 1970 began, as text.", "from_unixtime(86400)", "1970-01-02 00:00:00",
      bind_from_unixtime, .row = from_epoch },
    { "from_second", "number n", TYPE_DATETIME, "The time n seconds after 1970 began.",
      "from_second(90)", "1970-01-01 00:01:30", bind_from_epoch, from_epoch, .variant = 0 },
    { "from_millisecond", "number n", TYPE_DATETIME, "The same for milliseconds.",
      "from_millisecond(1500)", "1970-01-01 00:00:01.500", bind_from_epoch, from_epoch,
      .variant = 3 },
    { "from_microsecond", "number n", TYPE_DATETIME, "The same for microseconds.",
      "from_microsecond(1500)", "1970-01-01 00:00:00.001500", bind_from_epoch, from_epoch,
      .variant = 6 },
};

const struct family date_text_family = { "Times as text and numbers", functions, COUNT(functions) };
