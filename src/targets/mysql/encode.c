#include "targets/mysql/encode.h"

#include "types/number.h"
#include "types/write.h"

/* What the server must make of a field's text to get the value. */
struct decoder {
    const char *before, *after;
    bool takes_bare_date; /* as 20260131, which it reads faster */
};

/* Bytes would not pass as UTF-8. As a string, "0" is the year 2000, and "1" the bits of a digit. */
static struct decoder decoder_of(const struct my_form *form, size_t i)
{
    const struct write_request *request = form->request;
    const enum my_family family = form->columns[i]->type.family;

    if (type_is_binary(request->table->columns.items[request->columns[i].index].type))
        return (struct decoder){ "UNHEX(", .after = ")" };
    if (family == MY_BIT || family == MY_YEAR)
        return (struct decoder){ "CAST(", .after = " AS UNSIGNED)" };
    return (struct decoder){ .takes_bare_date = family == MY_DATE };
}

/* Both forms have the same escapes. */
static void add_escaped(struct buffer *out, struct text text)
{
    static const char escapes[256] = {
        ['\0'] = '0', ['\t'] = 't', ['\n'] = 'n', ['\\'] = '\\', ['\''] = '\''
    };
    size_t start = 0;

    for (size_t i = 0; i < text.length; i++) {
        const char escape = escapes[(unsigned char)text.bytes[i]];

        if (!escape)
            continue;
        buffer_add(out, text_slice(text, start, i));
        buffer_add(out, (struct text){ (const char[]){ '\\', escape }, 2 });
        start = i + 1;
    }
    buffer_add(out, text_slice(text, start, text.length));
}

/* The usual types, without a copy. NULL for any other. An instant is in UTC, as the session is. */
static char *write_plain(char *out, const struct type *type, const struct value *value)
{
    if (type->kind >= TYPE_BOOLEAN && type->kind <= TYPE_BIGINT)
        return write_integer(out, value->integer);
    if (type->kind == TYPE_DECIMAL)
        return write_decimal(out, value->wide, type->scale);
    if (type->kind == TYPE_DATE)
        return write_date(out, value->integer);
    return type_has_time(type) ? write_datetime(out, value->integer, type->scale) : NULL;
}

static void add_value(struct buffer *out, const struct type *type, const struct value *value,
                      struct buffer *printed)
{
    const char *end = write_plain(buffer_reserve(out, WRITE_ROOM), type, value);

    if (end) {
        out->length = (size_t)(end - out->bytes);
    } else if (type_is_binary(type)) {
        buffer_add_hex(out, value->text.bytes, value->text.length);
    } else if (type_layout(type) == LAYOUT_TEXT) {
        add_escaped(out, value->text);
    } else if (type_is_real(type)) {
        /* The server reads a FLOAT as a double first, so its shortest text would round twice. */
        real_print(out, value->real, false);
    } else {
        printed->length = 0;
        (type_is_nested(type) ? value_print_json : value_print)(printed, type, value);
        add_escaped(out, buffer_text(printed));
    }
}

const char *my_literal(const struct type *type, const struct value *value, struct arena *arena)
{
    struct buffer sql = { 0 }, printed = { 0 };

    if (!value->valid)
        return "NULL";
    buffer_add_string(&sql, type_is_binary(type) ? "x'" : "'");
    add_value(&sql, type, value, &printed);
    buffer_add_char(&sql, '\'');
    buffer_free(&printed);
    return buffer_finish(&sql, arena).bytes;
}

static void add_bare_date(struct buffer *out, int64_t days)
{
    char *date = buffer_reserve(out, WRITE_ROOM);

    write_date(date, days);
    memmove(date + strlen("YYYY"), date + strlen("YYYY-"), 2);
    memmove(date + strlen("YYYYMM"), date + strlen("YYYY-MM-"), 2);
    out->length += strlen("YYYYMMDD");
}

static void add_field(const struct my_form *form, const struct column *column, size_t row,
                      struct decoder decoder, struct buffer *out, struct buffer *printed)
{
    const struct text verbatim = column_verbatim(column, row);
    const struct value value = column_get(column, row);

    if (!value.valid && !verbatim.bytes) {
        buffer_add_string(out, form->is_upload ? "\\N" : "NULL");
        return;
    }
    if (!form->is_upload && decoder.before)
        buffer_add_string(out, decoder.before);
    if (!form->is_upload)
        buffer_add_char(out, '\'');
    if (verbatim.bytes)
        add_value(out, type_is_binary(column->type) ? column->type : type_of(TYPE_STRING),
                  &(struct value){ .text = verbatim, .valid = true }, printed);
    else if (decoder.takes_bare_date && column->type->kind == TYPE_DATE)
        add_bare_date(out, value.integer);
    else
        add_value(out, column->type, &value, printed);
    if (!form->is_upload)
        buffer_add_char(out, '\'');
    if (!form->is_upload && decoder.after)
        buffer_add_string(out, decoder.after);
}

static char separator_of(const struct my_form *form)
{
    return form->is_upload ? '\t' : ',';
}

static void end_row(const struct my_form *form, struct buffer *out)
{
    buffer_add(out, form->is_upload ? TEXT("\n") : TEXT("),"));
}

struct my_rows my_encode_rows(const struct my_form *form, struct batch *batch)
{
    const size_t count = form->request->column_count;
    size_t *ends = arena_alloc(&batch->arena, batch->rows * sizeof *ends);
    struct decoder *decoders = ARENA_ARRAY(&batch->arena, struct decoder, count);
    struct buffer out = { 0 }, printed = { 0 };

    for (size_t i = 0; i < count; i++)
        decoders[i] = decoder_of(form, i);
    /* A guess, which spares most of the growing. */
    buffer_reserve(&out, batch->rows * count * 12);
    for (size_t row = 0; row < batch->rows; ends[row++] = out.length) {
        if (!form->is_upload)
            buffer_add_char(&out, '(');
        for (size_t i = 0; i < count; i++) {
            if (i)
                buffer_add_char(&out, separator_of(form));
            add_field(form, &batch->columns[i], row, decoders[i], &out, &printed);
        }
        if (!form->has_extras)
            end_row(form, &out);
    }
    buffer_free(&printed);
    return (struct my_rows){ buffer_finish(&out, &batch->arena).bytes, ends };
}

void my_encode_extras(const struct my_form *form, const uint64_t *numbers, size_t count,
                      struct buffer *out)
{
    for (size_t i = 0; i < count; i++) {
        buffer_add_char(out, separator_of(form));
        const char *end = write_integer(buffer_reserve(out, WRITE_ROOM), numbers[i]);

        out->length = (size_t)(end - out->bytes);
    }
    end_row(form, out);
}

/*
 * The server reads an upload faster as bytes, since it then need not find where each character
 * ends. These columns take bytes as they would the same text. Others, such as UUID, do not.
 */
static bool takes_bytes(const struct my_form *form)
{
    for (size_t i = 0; i < form->request->column_count; i++) {
        const struct my_type *type = &form->columns[i]->type;

        switch (type->family) {
        case MY_INTEGER:
        case MY_DECIMAL:
        case MY_FLOAT:
        case MY_DOUBLE:
        case MY_DATE:
        case MY_DATETIME:
        case MY_TIMESTAMP:
            break;
        case MY_CHAR:
        case MY_VARCHAR:
        case MY_TEXT:
            if (type->charset && strcmp(type->charset, "utf8mb4") != 0)
                return false;
            break;
        default:
            return false;
        }
    }
    return !form->has_extras;
}

const char *my_form_statement(const struct my_form *form, const char *table,
                              const struct names *names, struct arena *arena)
{
    struct names fields = { 0 }, decoded = { 0 };

    if (!form->is_upload)
        return arena_printf(arena, "INSERT INTO %s (%s) VALUES ", table,
                            sql_join(names, ", ", arena));
    for (size_t i = 0; i < names->count; i++) {
        const char *field = names->items[i];

        if (i < form->request->column_count && decoder_of(form, i).before) {
            const struct decoder decoder = decoder_of(form, i);

            field = arena_printf(arena, "@lade_%zu", i);
            const char *set = arena_printf(arena, "%s = %s%s%s", names->items[i], decoder.before,
                                           field, decoder.after);

            *LIST_PUSH(arena, &decoded) = set;
        }
        *LIST_PUSH(arena, &fields) = field;
    }
    return arena_printf(
        arena, "LOAD DATA LOCAL INFILE 'lade' INTO TABLE %s CHARACTER SET %s (%s)%s%s", table,
        takes_bytes(form) ? "binary" : "utf8mb4", sql_join(&fields, ", ", arena),
        decoded.count ? " SET " : "", sql_join(&decoded, ", ", arena));
}
