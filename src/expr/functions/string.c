/* Measuring, cutting and building text. Positions count characters, or bytes of a VARBINARY,
 * from 1. */
#include <locale.h>
#include <pthread.h>
#include <wctype.h>

#include "expr/function.h"
#include "expr/functions/characters.h"
#include "expr/typing.h"

enum side { LEFT = 1, RIGHT = 2 };

static enum fault byte_length(struct row *row, struct value *out)
{
    out->integer = (int64_t)row->args[0].text.length;
    return FAULT_NONE;
}

/* Whether the first argument is measured and cut by the byte. */
static bool goes_by_bytes(const struct row *row)
{
    const struct type *type = row_type(row, 0);

    return type_is_binary(type) &&
           !(type->text_form == TEXT_FORM_FOREIGN && utf8_is_valid(row->args[0].text));
}

static int64_t count_units(const struct row *row)
{
    return (int64_t)(goes_by_bytes(row) ? row->args[0].text.length : utf8_count(row->args[0].text));
}

/* What is cut from bytes is bytes. */
static bool bind_cut(struct call *call)
{
    if (type_is_binary(call->args[0]->type))
        call->node->type = type_varbinary(call->args[0]->type->text_form);
    return true;
}

static enum fault char_length(struct row *row, struct value *out)
{
    out->integer = count_units(row);
    return FAULT_NONE;
}

static enum fault first_byte(struct row *row, struct value *out)
{
    struct text text = row->args[0].text;

    out->integer = text.length ? (unsigned char)text.bytes[0] : 0;
    return FAULT_NONE;
}

static char *put(char *at, struct text text)
{
    return text.length ? mempcpy(at, text.bytes, text.length) : at;
}

/* Leaves NULL out. */
static enum fault join(struct row *row, struct text separator, struct list parts, struct value *out)
{
    uint128 size = 0;
    size_t count = 0;

    for (size_t i = 0; i < parts.count; i++)
        if (parts.items[i].valid)
            size += parts.items[i].text.length + (count++ ? separator.length : 0);

    char *at = give_room(row, size, out);

    if (!at)
        return FAULT_TOO_LARGE;
    for (size_t i = 0; i < parts.count; i++)
        if (parts.items[i].valid)
            at = put(put(at, parts.items[i].text), --count ? separator : TEXT(""));
    return FAULT_NONE;
}

static enum fault concat(struct row *row, struct value *out)
{
    return join(row, TEXT(""), (struct list){ row->args, row->count }, out);
}

static bool bind_concat(struct call *call)
{
    const struct type *bytes = NULL;
    bool all_are_bytes = true, any_makes_bytes = false;

    for (size_t i = 0; i < call->count; i++) {
        const struct type *type = call->args[i]->type;

        bytes = !bytes && type_is_binary(type) ? type_varbinary(type->text_form) : bytes;
        all_are_bytes &= type_is_binary(type);
        any_makes_bytes |= makes_text_bytes(type);
    }
    if (all_are_bytes || any_makes_bytes)
        call->node->type = bytes;
    for (size_t i = 0; bytes && i < call->count; i++)
        call_convert(call, i, call->node->type);
    return true;
}

static enum fault concat_ws(struct row *row, struct value *out)
{
    struct list parts = { row->args + 1, row->count - 1 };

    if (!row->args[0].valid)
        return give_null(out);
    if (row_type(row, 1)->kind == TYPE_ARRAY)
        parts = row->args[1].valid ? row->args[1].list : (struct list){ 0 };
    return join(row, row->args[0].text, parts, out);
}

static bool bind_concat_ws(struct call *call)
{
    if (call->count == 2 && call->given[1]->type->kind == TYPE_ARRAY) {
        call->args[1] = call->given[1];
        call_convert(call, 1, type_array(call->binder->arena, type_of(TYPE_STRING)));
    }
    return true;
}

static struct text slice(struct text text, int64_t position, int64_t count)
{
    if (position < 0)
        position += (int64_t)utf8_count(text) + 1;
    if (position < 1)
        return TEXT("");

    size_t from = skip_characters(text, 0, position - 1);

    return text_slice(text, from,
                      count >= (int64_t)text.length ? text.length
                                                    : skip_characters(text, from, count));
}

static struct text slice_bytes(struct text bytes, int64_t position, int64_t count)
{
    const int64_t length = (int64_t)bytes.length;

    if (position < 0)
        position += length + 1;
    if (position < 1 || position > length || count < 1)
        return TEXT("");
    return text_slice(bytes, (size_t)position - 1,
                      (size_t)MIN(length, position - 1 + MIN(count, length)));
}

/* Of the first argument. */
static struct text cut_first(const struct row *row, int64_t position, int64_t count)
{
    if (goes_by_bytes(row))
        return slice_bytes(row->args[0].text, position, count);
    return slice(row->args[0].text, position, count);
}

static enum fault substring(struct row *row, struct value *out)
{
    int64_t count = row->count == 3 ? row->args[2].integer : INT64_MAX;

    out->text = cut_first(row, row->args[1].integer, count);
    return FAULT_NONE;
}

static enum fault left(struct row *row, struct value *out)
{
    out->text = cut_first(row, 1, row->args[1].integer);
    return FAULT_NONE;
}

static enum fault right(struct row *row, struct value *out)
{
    struct text text = row->args[0].text;
    int64_t count = MAX(row->args[1].integer, -INT64_MAX);

    out->text = count >= count_units(row) ? text : cut_first(row, -count, INT64_MAX);
    return FAULT_NONE;
}

static enum fault trim(struct row *row, struct value *out)
{
    struct text text = row->args[0].text, cut = row->count == 2 ? row->args[1].text : TEXT(" ");

    while (cut.length && row->variant & LEFT && text_starts_with(text, cut))
        text = text_slice(text, cut.length, text.length);
    while (cut.length && row->variant & RIGHT && text_ends_with(text, cut))
        text.length -= cut.length;
    out->text = text;
    return FAULT_NONE;
}

/* Writes `size` bytes of a text that repeats. */
static char *fill(char *at, size_t size, struct text text)
{
    size_t done = MIN(size, text.length);

    put(at, text_slice(text, 0, done));
    for (; done < size; done *= 2)
        memcpy(at + done, at, MIN(done, size - done));
    return at + size;
}

static enum fault give_repeated(struct row *row, struct text text, int64_t times, struct value *out)
{
    char *at = give_room(row, (uint128)MAX(times, 0) * text.length, out);

    if (at)
        fill(at, out->text.length, text);
    return at ? FAULT_NONE : FAULT_TOO_LARGE;
}

static enum fault repeat(struct row *row, struct value *out)
{
    return give_repeated(row, row->args[0].text, row->args[1].integer, out);
}

static enum fault space(struct row *row, struct value *out)
{
    return give_repeated(row, TEXT(" "), row->args[0].integer, out);
}

static enum fault pad(struct row *row, struct value *out)
{
    struct text text = row->args[0].text, padding = row->args[2].text;
    int64_t width = row->args[1].integer, each = (int64_t)utf8_count(padding);

    if (width < 0)
        return give_null(out);

    int64_t missing = width - (int64_t)utf8_count(text);

    if (missing <= 0 || !each) {
        out->text = missing <= 0 ? slice(text, 1, width) : TEXT("");
        return FAULT_NONE;
    }

    uint128 size =
        (uint128)(missing / each) * padding.length + skip_characters(padding, 0, missing % each);
    char *at = give_room(row, size + text.length, out);

    if (!at)
        return FAULT_TOO_LARGE;
    if (row->variant == LEFT)
        put(fill(at, (size_t)size, padding), text);
    else
        fill(put(at, text), (size_t)size, padding);
    return FAULT_NONE;
}

static enum fault replace(struct row *row, struct value *out)
{
    struct splitter splitter = { row->args[0].text, row->args[1].text, 0 };
    struct text part;

    if (!splitter.separator.length ||
        find_text(splitter.text, splitter.separator, 0) == NOT_FOUND) {
        out->text = splitter.text;
        return FAULT_NONE;
    }
    while (next_part(&splitter, &part))
        if (!row_add(row, part) || (splitter.at != NOT_FOUND && !row_add(row, row->args[2].text)))
            return FAULT_TOO_LARGE;
    return give_buffer(row, out);
}

static enum fault reverse(struct row *row, struct value *out)
{
    struct text text = row->args[0].text;
    char *room = give_room(row, text.length, out);
    bool by_bytes = goes_by_bytes(row);

    if (!room)
        return FAULT_TOO_LARGE;
    for (size_t at = 0, next; at < text.length; at = next) {
        next = by_bytes ? at + 1 : next_character(text, at);
        put(room + text.length - next, text_slice(text, at, next));
    }
    return FAULT_NONE;
}

static enum fault reverse_array(struct row *row, struct value *out)
{
    struct list list = row->args[0].list;

    if (!budget_allows(list.count * sizeof *out))
        return FAULT_TOO_LARGE;

    struct value *items = ARENA_ARRAY(row->arena, struct value, list.count);

    for (size_t i = 0; i < list.count; i++)
        items[i] = list.items[list.count - 1 - i];
    out->list = (struct list){ items, list.count };
    return FAULT_NONE;
}

static bool bind_reverse(struct call *call)
{
    if (call->given[0]->type->kind == TYPE_ARRAY) {
        call->args[0] = call->given[0];
        call->node->type = call->args[0]->type;
        call_use_row(call, reverse_array);
    }
    return bind_cut(call);
}

/* Unicode's letters and their cases, whatever the user's locale is. */
static locale_t unicode;

static void open_unicode(void)
{
    unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

static bool bind_letter_case(struct call *call)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, open_unicode);
    return unicode || error_at(call->err, call->at, "changing case needs the locale C.UTF-8");
}

enum { LOWER, UPPER, INITIALS };

static char *put_in_case(char *at, uint32_t code, bool upper)
{
    if (code >= 0x80)
        return at + utf8_encode(upper ? towupper_l(code, unicode) : towlower_l(code, unicode), at);
    *at = (char)(code - (upper ? 'a' : 'A') < 26 ? code ^ 0x20 : code);
    return at + 1;
}

static enum fault change_case(struct row *row, struct value *out)
{
    struct text text = row->args[0].text;

    if (!budget_allows(2 * text.length))
        return FAULT_TOO_LARGE;

    /* A letter of two bytes may become one of three. */
    char *start = buffer_reserve(row->buffer, text.length + text.length / 2 + 4), *to = start;
    bool upper = row->variant != LOWER;

    for (size_t at = 0, length; at < text.length; at += length) {
        uint32_t code = (unsigned char)text.bytes[at];

        length = code < 0x80 ? 1 : utf8_decode(text_slice(text, at, text.length), &code);
        if (!length)
            return FAULT_SYNTAX;
        to = put_in_case(to, code, upper);
        if (row->variant == INITIALS)
            upper = !iswalnum_l(code, unicode);
    }
    return give_copy(row, (struct text){ start, (size_t)(to - start) }, out);
}

static const struct function functions[] = {
    { "length octet_length", "bytes s", TYPE_INT, "The number of bytes.", "length('né')", "3",
      .row = byte_length },
    { "char_length character_length", "string s", TYPE_INT, "The number of characters.",
      "char_length('né')", "2", .row = char_length },
    { "ascii", "bytes s", TYPE_INT, "The first byte, or 0.", "ascii('A')", "65",
      .row = first_byte },
    { "concat", "string s...", TYPE_STRING, "One after another.", "concat('a', 'b', 1)", "ab1",
      bind_concat, .row = concat },
    { "concat_ws", "text separator, text s...", TYPE_STRING,
      "Joins the arguments, or the items of one array, that are not NULL.",
      "concat_ws('-', 'a', NULL, 'b')", "a-b", bind_concat_ws, concat_ws, .sees_null = true },
    { "substring substr mid", "string s, integer from, [integer count]", TYPE_STRING,
      "A negative position counts from the end. From 0 or outside s it gives ''.",
      "substring('ledger', -3, 2)", "ge", bind_cut, .row = substring },
    { "left strleft", "string s, integer n", TYPE_STRING, "The first n characters.",
      "left('ledger', 2)", "le", bind_cut, .row = left },
    { "right strright", "string s, integer n", TYPE_STRING,
      "The last n characters; for a negative n, those from position -n on.", "right('ledger', 2)",
      "er", bind_cut, .row = right },
    { "trim", "text s, [text cut]", TYPE_STRING,
      "Without spaces, or whole repeats of cut, at either end.", "trim('xyxyaxy', 'xy')", "a",
      .row = trim, .variant = LEFT | RIGHT },
    { "ltrim", "text s, [text cut]", TYPE_STRING, "The same at the start.", "ltrim('007', '0')",
      "7", .row = trim, .variant = LEFT },
    { "rtrim", "text s, [text cut]", TYPE_STRING, "The same at the end.", "rtrim('1.500', '0')",
      "1.5", .row = trim, .variant = RIGHT },
    { "lpad", "text s, integer n, text padding", TYPE_STRING,
      "Pads s at the start, or cuts it, to n characters. NULL if n is negative.",
      "lpad('7', 3, '0')", "007", .row = pad, .variant = LEFT },
    { "rpad", "text s, integer n, text padding", TYPE_STRING, "The same, padding at the end.",
      "rpad('7', 3, '0')", "700", .row = pad, .variant = RIGHT },
    { "replace", "text s, text old, text new", TYPE_STRING, "Replaces every old.",
      "replace('1,200', ',', '')", "1200", .row = replace },
    { "repeat", "text s, integer n", TYPE_STRING, "s, n times.", "repeat('ab', 2)", "abab",
      .row = repeat },
    { "space", "integer n", TYPE_STRING, "n spaces.", "concat('a', space(1), 'b')", "a b",
      .row = space },
    { "reverse", "string s", TYPE_STRING, "The characters, or an array's items, last to first.",
      "reverse('né')", "én", bind_reverse, .row = reverse },
    { "lower lcase", "text s", TYPE_STRING, "In lower case.", "lower('ÉaB')", "éab",
      bind_letter_case, change_case, .variant = LOWER },
    { "upper ucase", "text s", TYPE_STRING, "In upper case.", "upper('éaB')", "ÉAB",
      bind_letter_case, change_case, .variant = UPPER },
    { "initcap", "text s", TYPE_STRING,
      "Each run of letters and digits starts in upper case and goes on in lower.",
      "initcap('jean-LUC')", "Jean-Luc", bind_letter_case, change_case, .variant = INITIALS },
};

const struct family string_family = { "Text", functions, COUNT(functions) };
