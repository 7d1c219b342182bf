#include "types/spelling.h"

#include "base/memory.h"
#include "types/number.h"

const struct number_style number_styles[NUMBER_STYLES] = {
    { '.', 0 },    { ',', 0 },   { '.', ',' }, { ',', '.' },
    { '.', '\'' }, { '.', ' ' }, { ',', ' ' }, { ',', '\'' },
};

static bool read_mark(const struct properties *properties, const char *key, const char *allowed,
                      const char *wanted, char *mark, struct lade_error *err)
{
    const struct property *property = property_find(properties, key);

    if (!property)
        return true;
    *mark = property->value[0];
    return (*mark && !property->value[1] && strchr(allowed, *mark)) ||
           property_refuse(property, wanted, err);
}

static bool read_style(const struct properties *properties, struct number_style *style,
                       struct lade_error *err)
{
    if (!read_mark(properties, "decimal_separator", ".,", "a point or a comma", &style->decimal,
                   err) ||
        !read_mark(properties, "thousands_separator", ".,' ",
                   "a point, a comma, an apostrophe or a space", &style->thousands, err))
        return false;
    if (style->decimal && style->decimal == style->thousands)
        return property_refuse(property_find(properties, "thousands_separator"),
                               "another mark than \"decimal_separator\"", err);
    if (style->thousands == '.' || style->thousands == ',')
        style->decimal = style->thousands == '.' ? ',' : '.';
    return true;
}

/* Those who know strftime write %H:%M and %B, which in SQL's formats mean nothing of use. */
static struct text from_strftime(struct arena *arena, const char *format)
{
    size_t length = strlen(format);
    char *copy = arena_copy(arena, format, length + 1);

    for (size_t i = 0; i + 1 < length; i++) {
        if (copy[i] != '%')
            continue;
        struct text before = text_slice(text_of(format), 0, i - (i && format[i - 1] != 'H'));

        if (copy[++i] == 'B')
            copy[i] = 'M';
        else if (copy[i] == 'M' &&
                 (text_ends_with(before, TEXT("%H")) || text_ends_with(before, TEXT("%I"))))
            copy[i] = 'i';
    }
    return (struct text){ copy, length };
}

static bool read_date_format(const struct properties *properties, struct arena *arena,
                             struct spelling *spelling, struct lade_error *err)
{
    const struct property *property = property_find(properties, "date_format");

    if (!property)
        return true;
    spelling->date_format = property->value;
    spelling->dates = date_format_compile(arena, from_strftime(arena, property->value));
    spelling->reorders_dates = text_starts_with(text_of(property->value), TEXT("%Y-%d")) ||
                               text_starts_with(text_of(property->value), TEXT("%Y-%e"));
    if (!date_format_has(spelling->dates, "YyXx") ||
        (date_format_has(spelling->dates, "mc") && date_format_has(spelling->dates, "Mb")))
        return property_refuse(property, "a format such as \"%d.%m.%Y %H:%i\"", err);
    return true;
}

bool spelling_of_properties(const struct properties *properties, bool never_guesses,
                            struct arena *arena, const struct spelling **out,
                            struct lade_error *err)
{
    struct spelling *spelling = ARENA_NEW(arena, struct spelling);

    spelling->never_guesses = spelling->blank_is_null = never_guesses;
    if (!read_style(properties, &spelling->numbers, err) ||
        !read_date_format(properties, arena, spelling, err))
        return false;

    bool is_plain = !never_guesses && !spelling->dates && !spelling->numbers.decimal &&
                    !spelling->numbers.thousands;

    *out = is_plain ? NULL : spelling;
    return true;
}

void spelling_describe(const struct spelling *spelling, struct buffer *out)
{
    if (spelling->date_format)
        buffer_printf(out, ", date_format \"%s\"", spelling->date_format);
    if (spelling->numbers.decimal)
        buffer_printf(out, ", decimal_separator \"%c\"", spelling->numbers.decimal);
    if (spelling->numbers.thousands)
        buffer_printf(out, ", thousands_separator \"%c\"", spelling->numbers.thousands);
}

/* The length of the mark that starts the text, as typed or as typeset; else 0. */
static size_t measure_mark(struct text text, char mark)
{
    static const struct {
        char mark;
        const char *typeset;
    } marks[] = { { ' ', "\u00A0" }, { ' ', "\u202F" }, { ' ', "\u2009" }, { '\'', "\u2019" } };

    if (mark && text.length && text.bytes[0] == mark)
        return 1;
    for (size_t i = 0; i < COUNT(marks); i++)
        if (marks[i].mark == mark && text_starts_with(text, text_of(marks[i].typeset)))
            return strlen(marks[i].typeset);
    return 0;
}

static char *move(struct text *from, size_t length, char *to)
{
    to = mempcpy(to, from->bytes, length);
    *from = text_slice(*from, length, from->length);
    return to;
}

bool number_respell(struct number_style style, struct arena *arena, struct text *text)
{
    if (style.decimal != ',' && !style.thousands)
        return true;

    struct text rest = *text;
    char *plain = arena_alloc(arena, rest.length + 1), *to = plain;

    if (take_sign(&rest))
        *to++ = '-';

    size_t group = text_count_digits(rest, 0), groups = 1;
    bool may_group = group >= 1 && group <= 3 && rest.bytes[0] != '0';

    to = move(&rest, group, to);
    for (size_t mark; (mark = measure_mark(rest, style.thousands)); groups++) {
        rest = text_slice(rest, mark, rest.length);
        group = text_count_digits(rest, 0);
        /* India parts lakhs and crores: 12,34,567. */
        if (!may_group || (group != 3 && !(group == 2 && style.thousands == ',')))
            return false;
        to = move(&rest, group, to);
    }
    if (groups > 1 && group != 3)
        return false;
    if (rest.length && rest.bytes[0] == (style.decimal == ',' ? ',' : '.')) {
        *to++ = '.';
        rest = text_slice(rest, 1, rest.length);
    } else if (rest.length && (rest.bytes[0] | 0x20) != 'e') {
        return false;
    }
    *text = (struct text){ plain, (size_t)(move(&rest, rest.length, to) - plain) };
    return true;
}

bool point_may_part_thousands(struct text text)
{
    take_sign(&text);

    size_t whole = text_count_digits(text, 0);

    return whole >= 1 && whole <= 3 && text.length == whole + 4 && text.bytes[0] != '0' &&
           text.bytes[whole] == '.' && text_count_digits(text, whole + 1) == 3;
}

bool type_lacks_thousandths(const struct type *type)
{
    return type_is_integer(type) || (type->kind == TYPE_DECIMAL && type->scale < 3);
}

bool spelling_read_number(const struct spelling *spelling, const struct type *to,
                          struct arena *arena, struct text *text)
{
    if (spelling->never_guesses && !spelling->numbers.decimal && type_lacks_thousandths(to) &&
        point_may_part_thousands(*text))
        return false;
    return number_respell(spelling->numbers, arena, text);
}

unsigned number_styles_of(struct text text, struct arena *arena)
{
    unsigned styles = 0;

    for (unsigned i = 0; i < NUMBER_STYLES; i++) {
        struct text plain = text;
        struct number number;

        if (number_respell(number_styles[i], arena, &plain) &&
            number_parse(plain, &number) <= FAULT_ROUNDED)
            styles |= 1u << i;
    }
    return styles;
}

bool stands_for_null(struct text text)
{
    static const char *const words[] = { "null", "(null)", "nil", "none", "na", "n/a",
                                         "#n/a", "nan",    "-",   "--",   "?" };

    for (size_t i = 0; i < COUNT(words); i++)
        if (text_is(text, words[i]))
            return true;
    return false;
}
