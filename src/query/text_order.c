#include "query/text_order.h"

#include "grammar/print.h"
#include "types/number.h"

/* After so many values, a verdict that more of them would hardly change is final. */
#define ENOUGH_VALUES 10000

/* What an ordering has met. */
struct tally {
    uint64_t numbers, others;
    size_t width;      /* of the last number, before its point */
    bool may_misorder; /* codes of one width, such as 00420 or 20260131, order right as text */
};

struct text_order {
    const struct step *step;
    struct tally tallies[]; /* for each ordering */
};

struct text_order *text_order_open(const struct step *step)
{
    if (!step->orderings.count)
        return NULL;

    struct text_order *self =
        memory_new(sizeof *self + step->orderings.count * sizeof *self->tallies);

    self->step = step;
    return self;
}

static size_t count_digits(struct text text)
{
    size_t count = 0;

    while (count < text.length && text.bytes[count] >= '0' && text.bytes[count] <= '9')
        count++;
    return count;
}

static void count_value(struct tally *tally, struct text text)
{
    struct number number;

    if (number_parse(text, &number) > FAULT_ROUNDED) {
        tally->others++;
        return;
    }

    const size_t width = count_digits(text);
    const bool has_exponent =
        memchr(text.bytes, 'e', text.length) || memchr(text.bytes, 'E', text.length);

    if ((tally->numbers && width != tally->width) || number.digits < 0 || has_exponent)
        tally->may_misorder = true;
    tally->width = width;
    tally->numbers++;
}

static bool is_of_numbers(const struct tally *tally)
{
    return tally->numbers > tally->others;
}

static bool is_settled(const struct tally *tally)
{
    return tally->numbers + tally->others >= ENOUGH_VALUES &&
           (tally->may_misorder || !is_of_numbers(tally));
}

static void count_operand(struct tally *tally, const struct term *operand,
                          const struct batch *batch)
{
    struct arena scratch = { 0 };
    const struct column values =
        expr_evaluate(operand->expr, batch->columns, batch->rows, &scratch);

    for (size_t row = 0; row < batch->rows; row++)
        if (values.valid[row] && values.texts[row].length)
            count_value(tally, values.texts[row]);
    arena_free(&scratch);
}

void text_order_see(struct text_order *self, const struct batch *batch)
{
    for (size_t i = 0; self && i < self->step->orderings.count; i++) {
        const struct terms *operands = &self->step->orderings.items[i].operands;

        if (is_settled(&self->tallies[i]))
            continue;
        for (size_t k = 0; k < operands->count; k++)
            count_operand(&self->tallies[i], &operands->items[k], batch);
    }
}

static void warn(const struct step *step, const struct ordering *ordering,
                 struct warnings *warnings)
{
    struct buffer sql = { 0 }, warning = { 0 };

    print_expression(&sql, ordering->tree);
    buffer_printf(&warning,
                  "%s%s compares numbers as text, in which 9 comes after 10; give the file's "
                  "columns their types with \"csv_schema\", or CAST them",
                  step->kind == STEP_SORT ? "ORDER BY " : "",
                  text_preview(buffer_text(&sql)).string);
    warnings_add(warnings, NULL, buffer_string(&warning));
    buffer_free(&sql);
    buffer_free(&warning);
}

void text_order_close(struct text_order *self, struct warnings *warnings)
{
    for (size_t i = 0; self && i < self->step->orderings.count; i++)
        if (is_of_numbers(&self->tallies[i]) && self->tallies[i].may_misorder)
            warn(self->step, &self->step->orderings.items[i], warnings);
    free(self);
}
