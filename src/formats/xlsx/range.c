#include "formats/xlsx/range.h"

#include <assert.h>

#include "formats/xlsx/xml.h"

#define LETTERS 26

struct column_letters column_letters(uint32_t column)
{
    struct column_letters out = { "" };
    size_t length = 1u + (column >= LETTERS) + (column >= LETTERS + LETTERS * LETTERS);

    assert(column < SHEET_COLUMNS);
    for (uint32_t rest = column + 1; length--; rest = (rest - 1) / LETTERS)
        out.string[length] = (char)('A' + (rest - 1) % LETTERS);
    return out;
}

bool take_column_letters(struct text *text, uint32_t *column)
{
    uint32_t number = 0;
    size_t length = 0;

    for (; length < text->length && number <= SHEET_COLUMNS; length++) {
        const unsigned letter = (unsigned)((text->bytes[length] | 0x20) - 'a');

        if (letter >= LETTERS)
            break;
        number = number * LETTERS + letter + 1;
    }
    if (!number || number > SHEET_COLUMNS)
        return false;
    *text = text_slice(*text, length, text->length);
    *column = number - 1;
    return true;
}

static struct text without_dollar(struct text text)
{
    return text_slice(text, text_starts_with(text, TEXT("$")), text.length);
}

/* What it leaves out stays as it is. */
static bool read_corner(struct text text, uint32_t *column, uint32_t *row)
{
    text = without_dollar(text_trim(text));
    if (take_column_letters(&text, column) && !text.length)
        return true;
    return xml_read_count(without_dollar(text), row) && *row > 0;
}

bool range_parse(struct text text, struct range *out)
{
    const char *colon = memchr(text.bytes, ':', text.length);
    const size_t split = colon ? (size_t)(colon - text.bytes) : text.length;

    *out = WHOLE_SHEET;
    if (!read_corner(text_slice(text, 0, split), &out->first_column, &out->first_row))
        return false;
    if (colon &&
        !read_corner(text_slice(text, split + 1, text.length), &out->last_column, &out->last_row))
        return false;
    return out->first_column <= out->last_column && out->first_row <= out->last_row;
}
