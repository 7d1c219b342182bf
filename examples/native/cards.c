/*
 * Two native functions, which job.sql uses. With lade installed:
 *
 *     cc -O2 -shared -fPIC -o cards.so cards.c && lade run job.sql
 */
#include <lade_function.h>
#include <string.h>

static bool is_digits(struct lade_text text)
{
    for (size_t i = 0; i < text.length; i++)
        if (text.bytes[i] < '0' || text.bytes[i] > '9')
            return false;
    return text.length > 0;
}

static bool has_luhn_sum(struct lade_text digits)
{
    size_t sum = 0;

    for (size_t i = 0; i < digits.length; i++) {
        size_t digit = (size_t)(digits.bytes[digits.length - 1 - i] - '0') << i % 2;

        sum += digit / 10 + digit % 10;
    }
    return sum % 10 == 0;
}

/* Whether the check digit is right. What is not a number is an altered value. */
static void check_numbers(struct lade_call *call)
{
    const struct lade_column *numbers = &call->arguments[0];

    for (size_t row = 0; row < call->rows; row++) {
        if (!numbers->valid[row])
            continue;
        if (!is_digits(numbers->texts[row])) {
            call->outcomes[row] = LADE_ALTERED;
            continue;
        }
        call->result.integers[row] = has_luhn_sum(numbers->texts[row]);
        call->result.valid[row] = true;
    }
}

/* Hides all but the last digits. What is not a number costs its row. */
static void mask_numbers(struct lade_call *call)
{
    const struct lade_column *numbers = &call->arguments[0], *shown = &call->arguments[1];

    for (size_t row = 0; row < call->rows; row++) {
        struct lade_text number = numbers->texts[row];

        if (!numbers->valid[row] || !shown->valid[row])
            continue;
        if (!is_digits(number) || shown->integers[row] < 0) {
            call->outcomes[row] = LADE_REJECTED;
            continue;
        }

        char *masked = memcpy(call->allocate(call, number.length), number.bytes, number.length);

        if ((size_t)shown->integers[row] < number.length)
            memset(masked, '*', number.length - (size_t)shown->integers[row]);
        call->result.texts[row] = (struct lade_text){ masked, number.length };
        call->result.valid[row] = true;
    }
}

const struct lade_function card_is_valid = { LADE_FUNCTION_VERSION, "t", 'i', check_numbers };
const struct lade_function card_mask = { LADE_FUNCTION_VERSION, "ti", 't', mask_numbers };
