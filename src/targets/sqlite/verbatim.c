#include "targets/sqlite/verbatim.h"

#include <inttypes.h>

#include "base/utf8.h"
#include "types/cast.h"

/* A column of DECIMAL makes an INTEGER of a REAL that is whole. */
static bool is_stored_as(const struct cell *cell, sqlite3_value *stored, enum storage storage)
{
    const int kind = sqlite3_value_type(stored);

    if (cell->kind == CELL_INTEGER)
        return kind == SQLITE_INTEGER && cell->integer == sqlite3_value_int64(stored);
    if (cell->kind == CELL_REAL)
        return (kind == SQLITE_FLOAT ||
                (kind == SQLITE_INTEGER && storage == STORE_SHORT_DECIMAL)) &&
               cell->real == sqlite3_value_double(stored);
    return kind == (cell->kind == CELL_TEXT ? SQLITE_TEXT : SQLITE_BLOB) &&
           text_equal(stored_bytes(stored), (struct text){ cell->bytes, (size_t)cell->length });
}

static struct text verbatim_of(struct arena *arena, sqlite3_value *stored)
{
    const int kind = sqlite3_value_type(stored);
    struct buffer text = { 0 };

    if (kind == SQLITE_INTEGER) {
        buffer_printf(&text, "%" PRId64, (int64_t)sqlite3_value_int64(stored));
    } else if (kind == SQLITE_FLOAT) {
        value_print(&text, type_of(TYPE_DOUBLE),
                    &(struct value){ .real = sqlite3_value_double(stored), .valid = true });
        buffer_add_string(&text, strpbrk(buffer_string(&text), ".eEn") ? "" : ".0");
    } else {
        const struct text bytes = stored_bytes(stored);

        buffer_add_string(&text, kind == SQLITE_TEXT ? "'" : "x'");
        if (kind == SQLITE_TEXT)
            buffer_add(&text, bytes);
        else
            buffer_add_hex(&text, bytes.bytes, bytes.length);
        buffer_add_char(&text, '\'');
    }
    return buffer_finish(&text, arena);
}

void verbatim_read(struct arena *arena, sqlite3_value *stored, enum storage storage,
                   struct column *column, size_t row)
{
    struct value value = { 0 };
    bool fits = value_of_stored(arena, stored, column->type, &value);

    if (fits && value.valid && type_is_string(column->type))
        fits = utf8_is_valid(value.text);
    value.valid &= fits;
    column_set(column, row, &value);
    if (!fits) {
        column_mark(arena, column, row, FAULT_SYNTAX);
    } else {
        const struct cell cell = cell_of_value(arena, storage, column->type, &value);

        if (!value.valid || is_stored_as(&cell, stored, storage))
            return;
    }
    column_set_verbatim(arena, column, row, verbatim_of(arena, stored));
}

struct cell cell_of_verbatim(struct arena *arena, struct text verbatim)
{
    const struct cast_context context = { .arena = arena };
    struct value number;

    if (*verbatim.bytes == '\'')
        return (struct cell){ .bytes = verbatim.bytes + 1, (int)verbatim.length - 2, CELL_TEXT };
    if (*verbatim.bytes == 'x') {
        const size_t length = (verbatim.length - strlen("x''")) / 2;
        const char *hex = verbatim.bytes + strlen("x'");
        char *bytes = arena_alloc(arena, length + 1);

        for (size_t i = 0; i < length; i++)
            bytes[i] = (char)(hex_digit(hex[2 * i]) * 16 + hex_digit(hex[2 * i + 1]));
        return (struct cell){ .bytes = bytes, (int)length, CELL_BLOB };
    }
    const size_t sign = *verbatim.bytes == '-';

    if (sign + text_count_digits(verbatim, sign) == verbatim.length) {
        value_parse(&context, verbatim, type_of(TYPE_BIGINT), &number);
        return (struct cell){ .integer = number.integer, .kind = CELL_INTEGER };
    }
    value_parse(&context, verbatim, type_of(TYPE_DOUBLE), &number);
    return (struct cell){ .real = number.real, .kind = CELL_REAL };
}
