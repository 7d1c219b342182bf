/* Properties that hold for seeded random values. */
#include <math.h>
#include <stdio.h>

#include "tests/unit/types_fixture.h"
#include "types/calendar.h"
#include "types/number.h"

#define ROWS 3000

static const char *const spellings[] = {
    "BOOLEAN",
    "TINYINT",
    "SMALLINT",
    "INT",
    "BIGINT",
    "LARGEINT",
    "DECIMAL(1,0)",
    "DECIMAL(4,4)",
    "DECIMAL(7,2)",
    "DECIMAL(15,2)",
    "DECIMAL(19,9)",
    "DECIMAL(38,0)",
    "DECIMAL(38,30)",
    "NUMBER",
    "FLOAT",
    "DOUBLE",
    "DATE",
    "DATETIME",
    "DATETIME(3)",
    "DATETIME(6)",
    "TIMESTAMPTZ",
    "TIMESTAMPTZ(6)",
    "STRING",
    "VARBINARY",
    "MAP VARBINARY ARRAY VARBINARY",
    "STRUCT TIMESTAMPTZ(3) VARBINARY",
    "IPV4",
    "IPV6",
    "ARRAY STRING",
    "ARRAY ARRAY DOUBLE",
    "MAP STRING ARRAY STRING",
    "MAP DATETIME IPV6",
    "STRUCT STRING MAP INT DECIMAL(7,2)",
    "ARRAY STRUCT DATE BOOLEAN",
};

static int128 random_digits(uint64_t *seed, int most)
{
    int128 digits = 0;

    for (uint64_t count = random_below(seed, (uint64_t)most + 1); count; count--)
        digits = digits * 10 + random_below(seed, 10);
    return random_below(seed, 3) ? digits : -digits;
}

static struct text random_string(uint64_t *seed)
{
    static const char *const pieces[] = { "a", "é", " ", "\"", "'",  "\\", ",",    ":",
                                          "[", "]", "{", "}",  "\n", "\1", "null", "\\u" };
    struct buffer text = { 0 };

    for (uint64_t count = random_below(seed, 5); count; count--)
        buffer_add_string(&text, pieces[random_below(seed, COUNT(pieces))]);
    return buffer_finish(&text, &scratch);
}

static struct text random_bytes(uint64_t *seed)
{
    static const char bytes[] = "\\x61 \"\xC3\xA9\xFF"; /* and its NUL */
    struct buffer text = { 0 };

    buffer_add_string(&text, random_below(seed, 4) ? "" : "\\x");
    for (uint64_t count = random_below(seed, 5); count; count--)
        buffer_add_char(&text, bytes[random_below(seed, sizeof bytes)]);
    return buffer_finish(&text, &scratch);
}

static double random_real(uint64_t *seed, bool single)
{
    int span = single ? 60 : 900;
    int exponent = (int)random_below(seed, 2 * (uint64_t)span) - span;
    double real = (double)random_digits(seed, 17);

    real = random_below(seed, 2) ? real / 1000 : ldexp(real, exponent);
    return single ? (float)real : real;
}

static int64_t random_temporal(uint64_t *seed, const struct type *type)
{
    int64_t date = FIRST_DAY + (int64_t)random_below(seed, LAST_DAY - FIRST_DAY + 1);
    int64_t time = (int64_t)random_below(seed, MICROS_PER_DAY);

    time -= time % (int64_t)powers_of_ten[MAX_DATETIME_SCALE - type->scale];
    return type->kind == TYPE_DATE ? date : date * MICROS_PER_DAY + time;
}

static struct value random_value(uint64_t *seed, const struct type *type);

static struct list random_list(uint64_t *seed, const struct type *type)
{
    size_t count =
        type->kind == TYPE_STRUCT ? 2 : random_below(seed, 4) << (type->kind == TYPE_MAP);
    struct value *items = ARENA_ARRAY(&scratch, struct value, count);

    for (size_t i = 0; i < count; i++)
        items[i] = random_value(seed, type_of_item(type, i));
    return (struct list){ items, count };
}

static struct value random_value(uint64_t *seed, const struct type *type)
{
    struct value value = { .valid = random_below(seed, 10) };
    uint64_t bits = random_below(seed, UINT64_MAX);

    if (type_is_nested(type))
        value.list = random_list(seed, type);
    else if (type_is_string(type))
        value.text = random_string(seed);
    else if (type_is_binary(type))
        value.text = random_bytes(seed);
    else if (type_is_real(type))
        value.real = random_real(seed, type->kind == TYPE_FLOAT);
    else if (type_is_temporal(type))
        value.integer = random_temporal(seed, type);
    else if (type->kind == TYPE_DECIMAL)
        value.wide = random_digits(seed, type->precision);
    else if (type->kind == TYPE_NUMBER)
        value.number = (struct number){ random_digits(seed, 38), (int)(bits % 120) - 100 };
    else if (type_layout(type) == LAYOUT_WIDE)
        value.wide = (int128)((uint128)bits << 64 | bits) >> random_below(seed, 128);
    else if (type_is_integer(type))
        value.integer =
            (int64_t)bits >> (63 - random_below(seed, 8u << (type->kind - TYPE_TINYINT)));
    else
        value.integer = (int64_t)(bits & (type->kind == TYPE_IPV4 ? UINT32_MAX : 1));
    return value;
}

TEST(printed_values_read_back)
{
    struct cast_context context = test_context();
    uint64_t seed = 1;

    for (size_t i = 0; i < COUNT(spellings); i++) {
        const struct type *type = type_named(spellings[i]);

        for (int round = 0; round < ROWS; round++) {
            struct value value = random_value(&seed, type), back;
            struct value copy = value_copy(type, &value, &scratch);
            struct text text = outcome(type, &copy, FAULT_NONE);

            if (value.valid && !CHECK_CASE(text.bytes, !value_parse(&context, text, type, &back) &&
                                                           !value_compare(type, &value, &back)))
                break;
        }
    }
}

TEST(instants_and_bytes_come_back_from_a_string_in_any_zone)
{
    static const char *const zones[] = { "Europe/Berlin", "Asia/Manila", "America/Juneau",
                                         "-14:00" };
    static const char *const names[] = { "TIMESTAMPTZ(6)", "VARBINARY", "ARRAY VARBINARY" };
    const struct cast_context reading = test_context();
    uint64_t seed = 5;

    for (int round = 0; round < 4 * ROWS; round++) {
        const char *zone = zones[random_below(&seed, COUNT(zones))];
        const struct cast_context writing = { &scratch, zone_find(text_of(zone)) };
        const struct type *type = type_named(names[random_below(&seed, COUNT(names))]);
        struct value value = random_value(&seed, type), text, back;

        value_cast(&writing, type, &value, type_of(TYPE_STRING), &text);
        value_cast(&reading, type_of(TYPE_STRING), &text, type, &back);
        if (!CHECK_CASE(zone, value_is_utf8(type_of(TYPE_STRING), &text) &&
                                  !value_compare(type, &value, &back)))
            break;
    }
}

static void check_column_cast(const struct column *column, const struct type *to)
{
    struct cast_context context = test_context();
    struct column cast = column_cast(&context, column, to);

    for (size_t row = 0; row < column->rows; row++) {
        struct value given = column_get(column, row), got = column_get(&cast, row), want;
        enum fault fault = value_cast(&context, column->type, &given, to, &want);

        if (fault != column_fault(&cast, row) || value_compare(to, &got, &want) ||
            (!got.valid && type_is_numeric(to) && got.integer) ||
            (type_is_real(to) && got.integer != want.integer)) {
            CHECK_CASE(arena_printf(&scratch, "%s as %s",
                                    outcome(column->type, &given, FAULT_NONE).bytes,
                                    type_name(&scratch, to)),
                       false);
            return;
        }
    }
    CHECK(cast.rows == column->rows);
}

static void check_column_casts(const struct column *column)
{
    for (size_t i = 0; i < COUNT(spellings); i++) {
        const struct type *to = type_named(spellings[i]);

        if (cast_exists(column->type, to))
            check_column_cast(column, to);
    }
}

TEST(columns_cast_as_their_values_do)
{
    uint64_t seed = 2;

    for (size_t i = 0; i < COUNT(spellings); i++) {
        struct column column = column_new(&scratch, type_named(spellings[i]), ROWS / 4);

        for (size_t row = 0; row < column.rows; row++) {
            struct value value = random_value(&seed, column.type);

            column_set(&column, row, &value);
        }
        check_column_casts(&column);
    }
}

/* With bytes changed or the end cut off, and followed by bytes that might belong to it. */
static struct text mutate(uint64_t *seed, struct text text)
{
    static const char bytes[] = "0123456789012399..--+/::; Te,\x1e\xae\xb0\xff";
    char *copy = arena_alloc(&scratch, text.length + BLOCK_PADDING);

    for (size_t i = 0; i < text.length + BLOCK_PADDING; i++) {
        bool stays = i < text.length && random_below(seed, 2 * text.length);

        copy[i] = stays ? text.bytes[i] : bytes[random_below(seed, sizeof bytes)];
    }
    return (struct text){ copy, random_below(seed, 4) ? text.length
                                                      : random_below(seed, text.length + 2) };
}

TEST(padded_text_reads_as_any_text_does)
{
    uint64_t seed = 3;

    for (size_t i = 0; strcmp(spellings[i], "STRING") != 0; i++) {
        const struct type *type = type_named(spellings[i]);
        struct column column = column_new(&scratch, type_of(TYPE_STRING), ROWS);

        column.padded = true;
        for (size_t row = 0; row < ROWS; row++) {
            struct value value = random_value(&seed, type);

            value.text = mutate(&seed, outcome(type, &value, FAULT_NONE));
            column_set(&column, row, &value);
        }
        check_column_casts(&column);
    }
}

static struct text padded_copy(struct text text)
{
    return (struct text){ memcpy(arena_zeroed(&scratch, text.length + BLOCK_PADDING), text.bytes,
                                 text.length),
                          text.length };
}

/* Text is read four rows at a time only where all four are plain. */
TEST(one_odd_text_among_plain_ones_reads_as_any_text_does)
{
    static const char *const names[] = { "TINYINT",        "INT",          "BIGINT",
                                         "DECIMAL(1,0)",   "DECIMAL(4,4)", "DECIMAL(15,2)",
                                         "DECIMAL(38,13)", "DATE",         "DATETIME" };
    uint64_t seed = 4;

    for (size_t i = 0; i < COUNT(names); i++) {
        const struct type *type = type_named(names[i]);
        struct column column = column_new(&scratch, type_of(TYPE_STRING), 4);

        column.padded = true;
        for (int round = 0; round < 4 * ROWS; round++) {
            for (size_t row = 0, odd = random_below(&seed, 5); row < column.rows; row++) {
                struct value value = random_value(&seed, type);

                value.valid = true;
                struct text text = outcome(type, &value, FAULT_NONE);

                value.text = row == odd ? mutate(&seed, text) : padded_copy(text);
                column_set(&column, row, &value);
            }
            check_column_cast(&column, type);
        }
    }
}

TEST(the_ends_of_every_month_read_as_any_text_does)
{
    static const int days[] = { 0, 1, 28, 29, 30, 31, 32 };
    struct column column = column_new(&scratch, type_of(TYPE_STRING), 4);
    char text[BLOCK_PADDING] = { 0 };

    column.padded = true;
    for (size_t row = 0; row < column.rows; row++)
        column_set(&column, row, &(struct value){ .text = { text, 10 }, .valid = true });
    for (int year = 0; year <= 9999; year += year % 100 < 4 ? 1 : 19) {
        for (int month = 0; month <= 19; month++) {
            for (size_t i = 0; i < COUNT(days); i++) {
                snprintf(text, sizeof text, "%04d-%02d-%02d", year, month, days[i]);
                check_column_cast(&column, type_of(TYPE_DATE));
            }
        }
    }
}
