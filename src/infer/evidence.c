#include "infer/evidence.h"

#include <ctype.h>

#include "formats/excel_text.h"
#include "types/calendar.h"
#include "types/cast.h"
#include "types/number.h"
#include "types/prints_back.h"

#define LONGEST_DATE 64
#define LONGEST_NUMBER 80
#define LONGEST_EXAMPLE 128
/* After so many values that are nothing but text, the rest of their batch is taken to be. */
#define PATIENCE 16
/* 2000-01-01 and 2040-01-01. */
#define FIRST_DAY_NUMBER 36526
#define LAST_DAY_NUMBER 51136
#define BIGINT_DIGITS 18
#define DOUBLE_DIGITS 15

struct date_spellings date_spellings_list(const struct spelling *stated, struct arena *arena)
{
    static const char *const formats[] = { NULL,       "%d.%m.%Y", "%d/%m/%Y",
                                           "%d-%m-%Y", "%m/%d/%Y", "%m-%d-%Y",
                                           "%m.%d.%Y", "%d-%b-%Y", "%d %b %Y" };
    struct date_spellings list = { 0 };

    if (stated && stated->dates)
        return (struct date_spellings){ { stated }, 1 };
    for (; list.count < COUNT(formats); list.count++) {
        struct spelling *spelling = ARENA_NEW(arena, struct spelling);

        spelling->never_guesses = true;
        spelling->date_format = formats[list.count];
        if (spelling->date_format)
            spelling->dates = date_format_compile(arena, text_of(spelling->date_format));
        list.items[list.count] = spelling;
    }
    return list;
}

/* One value on its way into the evidence. */
struct look {
    struct evidence *evidence;
    const struct witness *witness;
    struct text text;
};

static bool note(const struct look *look, enum value_kind kind, bool applies)
{
    struct sighting *sighting = &look->evidence->seen[kind];

    if (applies && !sighting->count++)
        sighting->first = (struct example){ look->text, look->witness->input, look->witness->line };
    return applies;
}

static bool holds(struct text text, char byte)
{
    return memchr(text.bytes, byte, text.length);
}

static void widen(struct digits *most, struct digits digits)
{
    most->whole = MAX(most->whole, digits.whole);
    most->scale = MAX(most->scale, digits.scale);
    most->unpadded_scale = MAX(most->unpadded_scale, digits.unpadded_scale);
}

static void keep_record(const struct look *look, enum value_kind kind)
{
    look->evidence->seen[kind].count = 0;
    note(look, kind, true);
}

static int most_whole(const struct evidence *evidence)
{
    return MAX(evidence->digits[0].whole, evidence->digits[1].whole);
}

static int most_decimals(const struct evidence *evidence)
{
    return MAX(evidence->digits[0].unpadded_scale, evidence->digits[1].unpadded_scale);
}

static void add_digits(const struct look *look, bool has_comma, struct digits digits)
{
    if (digits.whole > most_whole(look->evidence))
        keep_record(look, SEEN_LARGEST);
    if (digits.unpadded_scale > most_decimals(look->evidence))
        keep_record(look, SEEN_FINEST);
    widen(&look->evidence->digits[has_comma], digits);
}

/* Of the `scale` digits after the point that follows `whole` others. */
static int count_unpadded(struct text text, size_t whole, size_t scale)
{
    while (scale && text.bytes[whole + scale] == '0')
        scale--;
    return (int)scale;
}

static void add_integer(const struct look *look, struct text digits)
{
    struct digits size = { .whole = (int)digits.length };
    int number = 0;

    for (size_t i = 0; digits.length == 5 && i < digits.length; i++)
        number = number * 10 + digits.bytes[i] - '0';
    if (digits.length > BIGINT_DIGITS)
        note(look, SEEN_BEYOND_BIGINT,
             value_parse(&(struct cast_context){ 0 }, look->text, type_of(TYPE_BIGINT),
                         &(struct value){ 0 }));
    note(look, SEEN_TWO_SPELLINGS, digits.bytes[0] == '0' && look->text.bytes[0] == '-');
    note(look, SEEN_DAY_NUMBER, number >= FIRST_DAY_NUMBER && number < LAST_DAY_NUMBER);
    add_digits(look, false, size);
    add_digits(look, true, size);
}

/* Of a number as SQL spells it. */
static struct digits measure_number(struct text text)
{
    take_sign(&text);

    size_t whole = text_count_digits(text, 0);
    bool has_point = whole < text.length && text.bytes[whole] == '.';
    size_t scale = has_point ? text_count_digits(text, whole + 1) : 0,
           end = whole + has_point + scale;
    const int unpadded = count_unpadded(text, whole, scale);
    struct value power;

    if (end == text.length)
        return (struct digits){ (int)whole, (int)scale, unpadded };
    if (value_parse(&(struct cast_context){ 0 }, text_slice(text, end + 1, text.length),
                    type_of(TYPE_SMALLINT), &power))
        power.integer = INT16_MAX;
    return (struct digits){ (int)whole + (int)power.integer, (int)scale - (int)power.integer,
                            unpadded - (int)power.integer };
}

/* Spares most text the trial of each style. */
static bool may_be_number(struct text text)
{
    for (size_t i = 0; i < text.length; i++) {
        char c = text.bytes[i];
        bool is_sign = (c == '-' || c == '+') && (i == 0 || (text.bytes[i - 1] | 0x20) == 'e');

        if (!is_digit(c) && !is_sign && !(c & 0x80) && !(c && strchr(".,' eE", c)))
            return false;
    }
    return true;
}

static bool is_address(struct text text)
{
    return !value_parse(&(struct cast_context){ 0 }, text, type_of(TYPE_IPV4),
                        &(struct value){ 0 });
}

/* What tells thousands from the parts of a list, a version or an address. */
static void add_groups(const struct look *look)
{
    struct text text = look->text;

    take_sign(&text);
    const size_t lead = text_count_digits(text, 0), end = lead + 4;

    if (!lead || lead > 3 || text_count_digits(text, lead + 1) != 3)
        return;
    note(look, SEEN_SHORT_LEAD, lead < 3);
    if (note(look, SEEN_MILLIONS, end < text.length && text.bytes[end] == text.bytes[lead]))
        note(look, SEEN_ADDRESS, is_address(text));
}

static bool add_spelt_number(const struct look *look)
{
    struct text text = look->text;
    unsigned styles = may_be_number(text) ? number_styles_of(text, look->witness->arena) : 0;
    bool has_exponent = holds(text, 'e') || holds(text, 'E');

    if (!styles)
        return false;
    look->evidence->failed_styles |= ~styles;
    for (unsigned i = 0; i < NUMBER_STYLES; i++) {
        struct text plain = text;

        if (styles >> i & 1 && number_respell(number_styles[i], look->witness->arena, &plain))
            add_digits(look, number_styles[i].decimal == ',', measure_number(plain));
    }
    add_groups(look);
    note(look, SEEN_EXPONENT, has_exponent);
    if (note(look, SEEN_DOUBTFUL_POINT, point_may_part_thousands(text)))
        note(look, SEEN_ROUND_THOUSAND, text.bytes[text.length - 1] == '0');
    return note(look, SEEN_MARKED, true);
}

/* The commonest number that has a mark, which only the styles with a decimal point read. */
static bool add_fraction(const struct look *look, struct text unsigned_text, size_t whole)
{
    size_t scale = unsigned_text.length - whole - 1;

    if (unsigned_text.bytes[whole] != '.' || scale == 0 || scale == 3 ||
        text_count_digits(unsigned_text, whole + 1) != scale)
        return false;
    for (unsigned i = 0; i < NUMBER_STYLES; i++)
        look->evidence->failed_styles |= (unsigned)(number_styles[i].decimal == ',') << i;
    add_digits(
        look, false,
        (struct digits){ (int)whole, (int)scale, count_unpadded(unsigned_text, whole, scale) });
    return note(look, SEEN_MARKED, true);
}

static void add_scale(struct evidence *evidence, struct text number)
{
    size_t scale = 0;

    while (scale < number.length && is_digit(number.bytes[number.length - 1 - scale]))
        scale++;
    if (!scale || scale > MAX_DECIMAL_DIGITS || scale == number.length)
        return;
    const char mark = number.bytes[number.length - 1 - scale];

    if (mark != '.' && mark != ',')
        return;
    evidence->scales[mark == ','] |= UINT64_C(1) << scale;
    if (number.bytes[number.length - 1] == '0')
        evidence->padded_scales[mark == ','] |= UINT64_C(1) << scale;
}

static bool add_number(const struct look *look, bool is_typed)
{
    struct text rest = look->text;

    if (rest.length > LONGEST_NUMBER)
        return false;
    take_sign(&rest);

    size_t whole = text_count_digits(rest, 0);
    bool is_integer = whole && whole == rest.length;

    if (is_integer)
        add_integer(look, rest);
    else if (!rest.length || !(add_fraction(look, rest, whole) || add_spelt_number(look)))
        return false;

    if (!is_integer)
        add_scale(look->evidence, rest);
    note(look, SEEN_UNGROUPED, whole > 3);
    note(look, SEEN_TWO_SPELLINGS, !is_integer);
    if (rest.length > DOUBLE_DIGITS || (!is_integer && (holds(rest, 'e') || holds(rest, 'E'))))
        note(look, SEEN_BEYOND_DOUBLE, !number_fits_double(look->text));

    if (number_is_code(look->text, false))
        note(look, number_is_code(look->text, is_typed) ? SEEN_CODE : SEEN_BARE_EXPONENT, true);
    return note(look, SEEN_NUMBER, true);
}

static bool has_century(struct text text)
{
    for (size_t at = 0; at < text.length && text.bytes[at] != ':'; at++)
        if (text_count_digits(text, at) >= 4)
            return true;
    return false;
}

static bool reads_as_date(const struct look *look, size_t spelling, struct value *out)
{
    return !value_parse_spelt(&(struct cast_context){ .arena = look->witness->arena },
                              look->witness->dates->items[spelling], look->text,
                              type_datetime(MAX_DATETIME_SCALE), out);
}

static bool add_date(const struct look *look)
{
    struct evidence *evidence = look->evidence;
    struct text text = look->text;
    struct value time, other;
    enum date_form form = FORM_LOCAL;

    if (text.length > LONGEST_DATE)
        return false;
    if (reads_as_date(look, 0, &time)) {
        form = date_form_of(text);
    } else {
        unsigned fitting = 0;

        /* Shorter still, it is sooner a version than a date. */
        if (!is_digit(text.bytes[0]) || (text.length < 8 && holds(text, '.')))
            return false;
        for (size_t i = 1; i < look->witness->dates->count; i++) {
            if (reads_as_date(look, i, &other)) {
                fitting |= 1u << i;
                time = other;
            }
        }
        if (!note(look, SEEN_LOCAL_DATE, fitting))
            return false;
        evidence->failed_dates |= ~fitting;
        note(look, SEEN_SHORT_YEAR, !has_century(text));
    }
    evidence->date_forms |= 1u << form;
    if (note(look, SEEN_UNLIKELY_DATE, date_is_unlikely(text, form, time.integer)))
        note(look, SEEN_DATE_LIKE_CODE, !date_is_placeholder(time.integer));
    if (look->witness->times)
        *LIST_PUSH(look->witness->arena, look->witness->times) =
            (struct read_time){ time.integer, text };
    note(look, SEEN_TIME, time.integer % MICROS_PER_DAY || holds(text, ':'));
    note(look, SEEN_ZONE, time_has_zone(text));
    if (time.integer % MICROS_PER_SECOND)
        evidence->time_scale = MAX(evidence->time_scale, time.integer % 1000 ? 6 : 3);
    return note(look, SEEN_DATE, true);
}

/* Digits at the core, and little around them: $12.50, (12.50), 12.50-, 12 kg. */
static bool is_decorated(const struct look *look)
{
    struct text core = look->text;

    while (core.length && !is_digit(core.bytes[0]) && !isalpha((unsigned char)core.bytes[0]))
        core = text_slice(core, 1, core.length);
    while (core.length && !is_digit(core.bytes[core.length - 1]))
        core.length--;
    return core.length && core.length < LONGEST_NUMBER && look->text.length - core.length <= 5 &&
           may_be_number(core) && number_styles_of(core, look->witness->arena);
}

static void add_null_word(struct evidence *evidence, struct text word, struct arena *arena)
{
    if (!null_words_hold(&evidence->null_words, word))
        *LIST_PUSH(arena, &evidence->null_words) = arena_text(arena, word);
}

static bool is_infinity(struct text text)
{
    take_sign(&text);
    return text_is(text, "inf") || text_is(text, "infinity");
}

static void add_word(const struct look *look)
{
    note(look, SEEN_OTHER, true);
    if (note(look, SEEN_BOOLEAN, text_is_boolean(look->text)))
        return;
    if (note(look, SEEN_NULL_WORD, stands_for_null(look->text)))
        add_null_word(look->evidence, look->text, look->witness->arena);
    else if (note(look, SEEN_WORD, true))
        note(look, SEEN_DECORATED, is_decorated(look) || is_infinity(look->text));
}

static void add_value(struct look *look, bool is_typed)
{
    struct evidence *evidence = look->evidence;
    uint64_t others = evidence_count(evidence, SEEN_OTHER);
    bool is_prose = others >= PATIENCE && others == evidence_count(evidence, SEEN_ANY) &&
                    !evidence_count(evidence, SEEN_NULL_WORD) &&
                    !evidence_count(evidence, SEEN_BOOLEAN) &&
                    !evidence_count(evidence, SEEN_DECORATED);

    note(look, SEEN_ANY, true);
    if ((is_prose && !text_is_boolean(look->text)) || !look->text.length)
        note(look, SEEN_WORD, note(look, SEEN_OTHER, true));
    else if (!add_number(look, is_typed) && !add_date(look))
        add_word(look);
}

void evidence_add_text(struct evidence *evidence, const struct witness *witness, struct text text)
{
    struct look look = { evidence, witness, text };

    evidence->longest = MAX(evidence->longest, text.length);
    note(&look, SEEN_EXCEL_TEXT, excel_text_unquote(&text, witness->arena));
    look.text = text_trim(text);
    note(&look, SEEN_NUL, text.length && memchr(text.bytes, '\0', text.length));
    note(&look, SEEN_PADDED,
         text.length && (text.bytes[0] == ' ' || text.bytes[text.length - 1] == ' '));
    if (look.text.length)
        add_value(&look, false);
}

void evidence_add_json(struct evidence *evidence, const struct witness *witness, struct text json)
{
    enum json_kind kind = json_kind_of(json);
    struct text text = json_unquote(witness->arena, json);
    struct look look = { evidence, witness, text_trim(text) };

    evidence->longest = MAX(evidence->longest, text.length);
    note(&look, SEEN_NUL, text.length && memchr(text.bytes, '\0', text.length));
    if (note(&look, SEEN_NESTED, kind == JSON_ARRAY || kind == JSON_OBJECT))
        note(&look, SEEN_ANY, true);
    else if (kind != JSON_NULL)
        add_value(&look, !note(&look, SEEN_QUOTED, kind == JSON_STRING));
}

void evidence_merge(struct evidence *evidence, const struct evidence *more, struct arena *arena)
{
    for (size_t i = 0; i < more->null_words.count; i++)
        add_null_word(evidence, more->null_words.items[i], arena);
    if (most_whole(more) > most_whole(evidence))
        evidence->seen[SEEN_LARGEST].count = 0;
    if (most_decimals(more) > most_decimals(evidence))
        evidence->seen[SEEN_FINEST].count = 0;
    for (size_t kind = 0; kind < VALUE_KINDS; kind++) {
        struct sighting *sighting = &evidence->seen[kind];

        if (!sighting->count && more->seen[kind].count) {
            struct text value = more->seen[kind].first.value;

            sighting->first = more->seen[kind].first;
            sighting->first.value =
                arena_text(arena, text_slice(value, 0, MIN(value.length, LONGEST_EXAMPLE)));
        }
        sighting->count += more->seen[kind].count;
    }
    evidence->longest = MAX(evidence->longest, more->longest);
    evidence->failed_styles |= more->failed_styles;
    evidence->failed_dates |= more->failed_dates;
    evidence->date_forms |= more->date_forms;
    for (size_t i = 0; i < COUNT(evidence->scales); i++) {
        evidence->scales[i] |= more->scales[i];
        evidence->padded_scales[i] |= more->padded_scales[i];
    }
    widen(&evidence->digits[0], more->digits[0]);
    widen(&evidence->digits[1], more->digits[1]);
    evidence->time_scale = MAX(evidence->time_scale, more->time_scale);
}
