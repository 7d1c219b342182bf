/* Types, batches, the calendar, zones and arithmetic. */
#include <time.h>

#include "tests/unit/types_fixture.h"
#include "types/batch.h"
#include "types/calendar.h"
#include "types/number.h"

TEST(types_print_and_compare)
{
    static const struct {
        const char *spelling, *name;
    } cases[] = {
        { "DECIMAL", "DECIMAL(38,9)" },
        { "DECIMAL(38,8)", "DECIMAL(38,8)" },
        { "DATETIME", "DATETIME" },
        { "DATETIME(3)", "DATETIME(3)" },
        { "MAP CHAR ARRAY INT", "MAP<CHAR(1),ARRAY<INT>>" },
        { "MAP CHAR(2) ARRAY INT", "MAP<CHAR(2),ARRAY<INT>>" },
        { "STRUCT INT JSON", "STRUCT<`a`:INT,`b`:JSON>" },
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct type *type = type_named(cases[i].spelling);

        CHECK_TEXT(cases[i].spelling, text_of(type_name(&scratch, type)), cases[i].name);
        for (size_t j = 0; j < COUNT(cases); j++)
            CHECK_CASE(cases[i].name, type_equal(type, type_named(cases[j].spelling)) == (i == j));
    }
}

static struct value parsed(const struct type *type, const char *text)
{
    struct cast_context context = test_context();
    struct value value;

    value_parse(&context, text_of(text), type, &value);
    return value;
}

TEST(values_are_ordered)
{
    static const char *const cases[][3] = {
        { "INT", "NULL", "-5" },
        { "IPV6", "::1", "ffff::" },
        { "NUMBER", "-1e-300", "0" },
        { "NUMBER", "99999999999999999999999999999999999999", "1e38" },
        { "STRING", "z", "é" },
        { "ARRAY INT", "[1]", "[1, null]" },
        { "ARRAY INT", "[9, 1]", "[10]" },
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct type *type = type_named(cases[i][0]);
        struct value low = parsed(type, cases[i][1]), high = parsed(type, cases[i][2]);

        CHECK_CASE(cases[i][2], value_compare(type, &low, &high) < 0 &&
                                    value_compare(type, &high, &low) > 0 &&
                                    value_compare(type, &low, &low) == 0);
    }
}

TEST(lengths_count_bytes_at_any_depth)
{
    const struct type *type = type_named("MAP VARCHAR(2) ARRAY STRING");
    struct value fits = parsed(type, "{é:[abc, null]}"), long_key = parsed(type, "{éa:[]}");

    CHECK(value_fits_length(type, &fits, 3));
    CHECK(!value_fits_length(type, &fits, 2));
    CHECK(!value_fits_length(type, &long_key, 3));
}

TEST(keeping_rows_spares_shared_arrays)
{
    struct batch *batch = batch_new(2);
    struct value seven = { .integer = 7, .valid = true };
    struct column column = column_repeat(&batch->arena, type_of(TYPE_INT), &seven, 3);

    column.integers[1] = 8;
    column_mark(&batch->arena, &column, 1, FAULT_RANGE);
    column_mark(&batch->arena, &column, 1, FAULT_ROUNDED);
    batch->columns[0] = batch->columns[1] = column;
    batch->origins = (struct origin[]){ { .line = 1 }, { .line = 2 }, { .line = 3 } };
    batch->deletes = (bool[]){ false, true, false };
    batch->rows = 3;
    batch_keep(batch, (bool[]){ false, true, true });
    CHECK(batch->rows == 2 && batch->origins[0].line == 2 && batch->deletes[0]);
    for (size_t i = 0; i < 2; i++) {
        const struct column *kept = &batch->columns[i];

        CHECK(kept->rows == 2 && kept->integers[0] == 8 && kept->integers[1] == 7);
        CHECK(column_fault(kept, 0) == FAULT_RANGE && !column_fault(kept, 1));
    }
    batch_free(batch);
}

TEST(every_day_agrees_with_the_c_library)
{
    int64_t date = FIRST_DAY;

    for (; date <= LAST_DAY; date++) {
        struct civil civil = civil_of_date(date);
        time_t noon = date * 86400 + 43200;
        struct tm want;

        gmtime_r(&noon, &want);
        if (civil.year != want.tm_year + 1900 || civil.month != want.tm_mon + 1 ||
            civil.day != want.tm_mday || civil_to_date(&civil) != date || !civil_is_valid(&civil))
            break;
    }
    CHECK(date == LAST_DAY + 1);
}

TEST(zone_names)
{
    static const char *const cases[][2] = {
        { "z", "UTC" },
        { "+2", "+02:00" },
        { "-0330", "-03:30" },
        { "+14:00", "+14:00" },
        { "Europe/Oslo", "Europe/Oslo" },
        { "Etc/GMT+5", "Etc/GMT+5" },
        { "+14:01", "none" },
        { "+01:60", "none" },
        { "+", "none" },
        { "", "none" },
        { "Europe", "none" },
        { "Europe/Atlantis", "none" },
        { "Europe//Oslo", "none" },
        { "Europe/../Europe/Oslo", "none" },
        { "/usr/share/zoneinfo/Europe/Oslo", "none" },
        { "file:Europe/Oslo", "none" },
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct zone *zone = zone_find(text_of(cases[i][0]));

        CHECK_TEXT(cases[i][0], text_of(zone ? zone_name(zone) : "none"), cases[i][1]);
        CHECK_CASE(cases[i][0], !zone || zone_find(text_of(zone_name(zone))) == zone);
    }
}

TEST(the_local_zone_follows_tz)
{
    static const char *const cases[][2] = {
        { "Asia/Tokyo", "Asia/Tokyo" },
        { ":/usr/share/zoneinfo/Europe/Oslo", "Europe/Oslo" },
        { "JST-9", "+09:00" },
        { "UTC", "UTC" },
        { "", "UTC" },
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        setenv("TZ", cases[i][0], true);
        CHECK_TEXT(cases[i][0], text_of(zone_name(zone_local())), cases[i][1]);
    }
    unsetenv("TZ");
    CHECK(zone_find(text_of(zone_name(zone_local()))) == zone_local());
}

TEST(clocks_that_jump)
{
    static const char *const cases[][2] = {
        { "2024-03-31 01:59:59.5", "2024-03-31 00:59:59.5" },
        { "2024-03-31 02:30:00", "2024-03-31 01:00:00" },
        { "2024-10-27 02:30:00", "2024-10-27 00:30:00" },
        { "2024-10-27 03:00:00", "2024-10-27 02:00:00" },
    };
    const struct zone *oslo = zone_find(TEXT("Europe/Oslo"));

    for (size_t i = 0; i < COUNT(cases); i++)
        CHECK_CASE(cases[i][0],
                   zone_to_instant(oslo, parsed(type_datetime(1), cases[i][0]).integer) ==
                       parsed(type_datetime(1), cases[i][1]).integer);
}

static struct number number(const char *text)
{
    return parsed(type_of(TYPE_NUMBER), text).number;
}

static struct text number_outcome(struct number result, enum fault fault)
{
    struct value value = { .number = result, .valid = fault <= FAULT_ROUNDED };

    return outcome(type_of(TYPE_NUMBER), &value, fault);
}

TEST(arithmetic_at_its_limits)
{
    static const struct {
        enum fault (*operation)(struct number, struct number, struct number *);
        const char *a, *b, *want;
    } cases[] = {
        { number_add, "0.1", "0.2", "0.3" },
        { number_add, "1e37", "0.5", "10000000000000000000000000000000000001 ~" },
        { number_add, "9e307", "1e307", "NULL !" },
        { number_add, "0e300", "1e-300", "1e-300" },
        { number_subtract, "1e300", "1e-300", "1e+300 ~" },
        { number_multiply, "0.29", "100", "29" },
        { number_multiply, "1e200", "1e108", "NULL !" },
        { number_multiply, "1e-300", "1e-300", "0 ~" },
        { number_divide, "1", "4", "0.25" },
        { number_divide, "-2", "3", "-0.66666666666666666666666666666666666667 ~" },
        { number_divide, "0", "0.0", "NULL /" },
        { number_remainder, "-7.5", "2", "-1.5" },
        { number_remainder, "1e300", "7", "1" },
        { number_remainder, "7", "1e300", "7" },
        { number_remainder, "7", "0", "NULL /" },
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        struct number result = { 0 };
        enum fault fault = cases[i].operation(number(cases[i].a), number(cases[i].b), &result);

        CHECK_TEXT(cases[i].a, number_outcome(result, fault), cases[i].want);
    }
}

TEST(each_rounding)
{
    static const struct {
        const char *text, *want[5]; /* in the order of enum rounding */
    } cases[] = {
        { "2.5", { "3", "2", "2", "2", "3" } },
        { "-3.5", { "-4", "-4", "-3", "-4", "-3" } },
        { "2.5000000000000000000000000000000000001", { "3", "3", "2", "2", "3" } },
        { "-1e-300", { "0", "0", "0", "-1", "0" } },
        { "7.000", { "7", "7", "7", "7", "7" } },
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        for (enum rounding way = ROUND_HALF_AWAY; way <= ROUND_CEILING; way++) {
            struct number given = number(cases[i].text), quotient;

            number_divide_to_scale(given, number("1.00000000000000000000"), 0, way, &quotient);
            CHECK_TEXT(cases[i].text, number_outcome(quotient, FAULT_NONE), cases[i].want[way]);
            CHECK_CASE(cases[i].text, number_compare(number_round(given, 0, way), quotient) == 0);
        }
    }
}
