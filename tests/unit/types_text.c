/* Text to values and back. See outcome() for the marks that stand for faults. */
#include "base/limits.h"
#include "tests/unit/types_fixture.h"

#define REFUSED "NULL ?"
#define TOO_LARGE "NULL !"
#define NINES "99999999999999999999999999999999999999"

struct reading {
    const char *type, *text, *want;
};

static void check_readings(const struct reading *cases, size_t count)
{
    struct cast_context context = test_context();

    for (size_t i = 0; i < count; i++) {
        const struct type *type = type_named(cases[i].type);
        struct value value;
        enum fault fault = value_parse(&context, text_of(cases[i].text), type, &value);

        CHECK_TEXT(cases[i].text, outcome(type, &value, fault), cases[i].want);
    }
}

TEST(integers_and_booleans)
{
    static const struct reading cases[] = {
        { "TINYINT", "127", "127" },
        { "TINYINT", "128", TOO_LARGE },
        { "TINYINT", "-128", "-128" },
        { "TINYINT", "-129", TOO_LARGE },
        { "TINYINT", "127.9", "127 ~" },
        { "BIGINT", "-9223372036854775808", "-9223372036854775808" },
        { "BIGINT", "9223372036854775808", TOO_LARGE },
        { "LARGEINT", "-170141183460469231731687303715884105728",
          "-170141183460469231731687303715884105728" },
        { "LARGEINT", "170141183460469231731687303715884105728", TOO_LARGE },
        { "LARGEINT", "340282366920938463463374607431768211457", TOO_LARGE },
        { "INT", " +000000000000000000000000000000000000000007\t", "7" },
        { "INT", "7.", "7" },
        { "INT", "6.00", "6" },
        { "INT", "-7.5", "-7 ~" },
        { "INT", "", REFUSED },
        { "INT", "-", REFUSED },
        { "INT", "+-1", REFUSED },
        { "INT", ".5", REFUSED },
        { "INT", "1e3", REFUSED },
        { "INT", "0x1F", REFUSED },
        { "INT", "1,000", REFUSED },
        { "INT", "7.5x", REFUSED },
        { "BOOLEAN", " TRUE ", "1" },
        { "BOOLEAN", "False", "0" },
        { "BOOLEAN", "2", REFUSED },
        { "BOOLEAN", "", REFUSED },
    };

    check_readings(cases, COUNT(cases));
}

TEST(decimals_and_reals)
{
    static const struct reading cases[] = {
        { "DECIMAL(5,2)", "-2.345", "-2.35 ~" },
        { "DECIMAL(5,2)", "-0.004", "0.00 ~" },
        { "DECIMAL(5,2)", "1.0049999999999999999999999999999999999999999999999999999999999999",
          "1.00 ~" },
        { "DECIMAL(5,2)", "1.0000000000000000000000000000000000000000000000000000000000000000001",
          "1.00 ~" },
        { "DECIMAL(5,2)", "1.0000000000000000000000000000000000000000000000000000000000000000000",
          "1.00" },
        { "DECIMAL(5,2)", "999.994", "999.99 ~" },
        { "DECIMAL(5,2)", "999.995", TOO_LARGE },
        { "DECIMAL(5,2)", ".5E+1", "5.00" },
        { "DECIMAL(5,2)", "0e99999999999999999999999", "0.00" },
        { "DECIMAL(5,2)", "1e99999999999999999999999", TOO_LARGE },
        { "DECIMAL(5,2)", "1e-99999999999999999999999", "0.00 ~" },
        { "DECIMAL(5,2)", ".", REFUSED },
        { "DECIMAL(5,2)", "1e", REFUSED },
        { "DECIMAL(5,2)", "1.2.3", REFUSED },
        { "DECIMAL(5,2)", "12x", REFUSED },
        { "DECIMAL(38,0)", NINES ".4", NINES " ~" },
        { "DECIMAL(38,0)", NINES ".5", TOO_LARGE },
        { "DECIMAL(38,38)", "-." NINES, "-0." NINES },
        { "NUMBER", "1.2300", "1.23" },
        { "NUMBER", "9.9e307", "9.9e+307" },
        { "NUMBER", "1e308", TOO_LARGE },
        { "NUMBER", "1e-400", "1e-400" },
        { "NUMBER", "1e-401", "0 ~" },
        { "DOUBLE", "+.1", "0.1" },
        { "DOUBLE", "-0", "-0" },
        { "DOUBLE", "1e15", "1000000000000000" },
        { "DOUBLE", "1e16", "1e+16" },
        { "DOUBLE", "0.0001", "0.0001" },
        { "DOUBLE", "0.000015", "1.5e-05" },
        { "DOUBLE", "1.7976931348623157e308", "1.7976931348623157e+308" },
        { "DOUBLE", "1.8e308", TOO_LARGE },
        { "DOUBLE", "1e-999", "0" },
        { "DOUBLE", "nan", "NaN" },
        { "FLOAT", "-inf", "-Infinity" },
        { "DOUBLE", "nano", REFUSED },
        { "DOUBLE", "+-1", REFUSED },
        { "DOUBLE", "1e", REFUSED },
        { "FLOAT", "0.1", "0.1" },
        { "FLOAT", "16777217.0000000001", "16777218" },
        { "FLOAT", "3.5e38", TOO_LARGE },
    };

    check_readings(cases, COUNT(cases));
}

TEST(dates_and_times)
{
    static const struct reading cases[] = {
        { "DATE", "0000-01-01", "0000-01-01" },
        { "DATE", " 9999/12/31 ", "9999-12-31" },
        { "DATE", "240309", "2024-03-09" },
        { "DATE", "70.1.2", "1970-01-02" },
        { "DATE", "2000-02-29", "2000-02-29" },
        { "DATE", "1900-02-29", REFUSED },
        { "DATE", "0000-00-00", REFUSED },
        { "DATE", "31.01.2026", REFUSED },
        { "DATE", "03/04/2026", REFUSED },
        { "DATE", "3/4/26", REFUSED },
        { "DATE", "1709967901", REFUSED },
        { "DATE", "2024-03-09-07:00", REFUSED },
        { "DATE", "2024-03-09 00:00:00.000", "2024-03-09" },
        { "DATE", "2024-03-09 23:59:59.9999999", "2024-03-09 ~" },
        { "DATETIME", "2024/3/9 7:5", "2024-03-09 07:05:00" },
        { "DATETIME", "2024-03-09T07", "2024-03-09 07:00:00" },
        { "DATETIME", "2024-03-09 07-05-01", "2024-03-09 07:05:01" },
        { "DATETIME", "20240309070501", "2024-03-09 07:05:01" },
        { "DATETIME", "20240309T070501Z", "2024-03-09 09:05:01" },
        { "DATETIME", "201203090705", REFUSED },
        { "DATETIME", "2024-12-31 23:59:59.6", "2025-01-01 00:00:00 ~" },
        { "DATETIME", "1960-01-01 00:00:00.4999999", "1960-01-01 00:00:00 ~" },
        { "DATETIME", "9999-12-31 23:59:59.5", TOO_LARGE },
        { "DATETIME", "2024-03-09 23:59:60", REFUSED },
        { "DATETIME", "2024-03-09 24:00:00", REFUSED },
        { "DATETIME", "2024-03-09 10:30:00 PM", "2024-03-09 22:30:00" },
        { "DATETIME", "2024-03-09 12:30am", "2024-03-09 00:30:00" },
        { "DATETIME", "2024-03-09 12 p.m. UTC", "2024-03-09 14:00:00" },
        { "DATETIME", "2024-03-09 13:30 PM", REFUSED },
        { "DATETIME", "2024-03-09 0:30 AM", REFUSED },
        { "DATETIME", "March 9th, 2024 at 7:05\u202FPM", "2024-03-09 19:05:00" },
        { "DATETIME", "Sat, 09 Mar 2024 07:05:01 GMT", "2024-03-09 09:05:01" },
        { "DATETIME", "Sun, 09 Mar 2024 07:05:01 GMT", REFUSED },
        { "DATE", "09MAR2024", "2024-03-09" },
        { "DATE", "9. sept. 2024", "2024-09-09" },
        { "DATE", "2024-Mar-09", "2024-03-09" },
        { "DATE", "09-Mar-24", REFUSED },
        { "DATE", "30 Feb 2024", REFUSED },
        { "DATE", "9 Ma 2024", REFUSED },
        { "DATE", "9 Marchy 2024", REFUSED },
        { "DATE", "Mar 2024", REFUSED },
        { "DATETIME", "2024-03-09 10:30:00 +01:00", REFUSED },
        { "DATETIME", "2024-03-09 07:05-06", "2024-03-09 15:05:00" },
        { "DATETIME", "2024-03-09 07-06:00", "2024-03-09 15:00:00" },
        { "DATETIME", "2024-03-09 07:05:01+0530", "2024-03-09 03:35:01" },
        { "DATETIME", "2024-07-09 07:05:01America/New_York", "2024-07-09 13:05:01" },
        { "DATETIME", "0000-01-01 00:00:00+03:00", TOO_LARGE },
        { "DATETIME(3)", "2024-03-09 07:05:01.1200", "2024-03-09 07:05:01.120" },
        { "DATETIME(6)", "2024-03-09 07:05:01.0000005", "2024-03-09 07:05:01.000001 ~" },
    };

    check_readings(cases, COUNT(cases));
}

TEST(addresses_and_json)
{
    static const struct reading cases[] = {
        { "IPV4", " 255.0.10.1", "255.0.10.1" },
        { "IPV4", "256.0.0.1", REFUSED },
        { "IPV4", "1.2.3", REFUSED },
        { "IPV6", "FFFF:0db8:0:0:0:0:0:1", "ffff:db8::1" },
        { "IPV6", "1::2::3", REFUSED },
        { "JSON", " {\"a\": 1.10} ", "{\"a\":1.10}" },
        { "VARIANT", "{a:1}", REFUSED },
    };

    check_readings(cases, COUNT(cases));
}

TEST(nested_values)
{
    static const struct reading cases[] = {
        { "ARRAY INT", " [ ] ", "[]" },
        { "ARRAY INT", "[1,\"2\", NULL ,true]", "[1, 2, null, 1]" },
        { "ARRAY INT", "[1,x,2.5]", "[1, null, 2] ?" },
        { "ARRAY INT", "[1,]", "[1, null] ?" },
        { "ARRAY INT", "[1],[2]", REFUSED },
        { "ARRAY INT", "[[1]", REFUSED },
        { "ARRAY INT", "1,2", REFUSED },
        { "ARRAY STRING", "[it's, 5\" nail, a:b]", "[\"it's\", \"5\\\" nail\", \"a:b\"]" },
        { "ARRAY STRING", "['a,]\\'\"\\n', \"null\", null, '']",
          "[\"a,]'\\\"\\n\", \"null\", null, \"\"]" },
        { "ARRAY STRING", "[\"\\ud83d\\ude00\", {\"a\": [1]}]", "[\"😀\", \"{\\\"a\\\":[1]}\"]" },
        { "ARRAY STRING", "[\"a\"b, \"\\q\"]", "[null, null] ?" },
        { "ARRAY STRING", "[\"a\\\"]", REFUSED },
        { "ARRAY JSON", "[\"a\", {\"b\": 1}]", "[\"a\", {\"b\":1}]" },
        { "ARRAY ARRAY DATE", "[[240309], [], null]", "[[\"2024-03-09\"], [], null]" },
        { "MAP STRING INT", "{a:1, \"b:\" : 2}", "{\"a\":1, \"b:\":2}" },
        { "MAP INT DATETIME", "{\"1\":2024-03-09 07:05}", "{1:\"2024-03-09 07:05:00\"}" },
        { "MAP STRING INT", "{a:1, b}", REFUSED },
        { "MAP STRING INT", "[]", REFUSED },
        { "STRUCT INT STRING", "{1,\"x:y\"}", "{\"a\":1, \"b\":\"x:y\"}" },
        { "STRUCT INT STRING", "{B:x, \"c\":0, A:3, a:1, a:2}", "{\"a\":1, \"b\":\"x\"}" },
        { "STRUCT INT STRING", "{\"b\":\"x\"}", "{\"a\":null, \"b\":\"x\"}" },
        { "STRUCT STRING STRING", "{c:1, d:2}", REFUSED },
        { "STRUCT INT STRING", "{1}", REFUSED },
        { "STRUCT DATETIME INT", "{2024-03-09 07:05, 1}",
          "{\"a\":\"2024-03-09 07:05:00\", \"b\":1}" },
    };

    check_readings(cases, COUNT(cases));
}

TEST(nesting_is_limited)
{
    struct cast_context context = test_context();

    for (size_t depth = MAX_NESTING; depth <= MAX_NESTING + 1; depth++) {
        char text[2 * (MAX_NESTING + 1)];
        struct value value;

        memset(text, '[', depth);
        memset(text + depth, ']', depth);
        value_parse(&context, (struct text){ text, 2 * depth }, type_named("ARRAY STRING"), &value);
        CHECK(value.valid == (depth == MAX_NESTING));
    }
}

TEST(casts_between_types)
{
    static const struct {
        const char *from, *text, *to, *want;
    } cases[] = {
        { "INT", "128", "TINYINT", TOO_LARGE },
        { "INT", "-2", "BOOLEAN", "1" },
        { "INT", "20240309", "DATE", "2024-03-09" },
        { "INT", "20240230", "DATE", REFUSED },
        { "DECIMAL(5,2)", "-5.70", "INT", "-5 ~" },
        { "DECIMAL(5,2)", "6.00", "INT", "6" },
        { "DECIMAL(5,3)", "1.005", "DECIMAL(3,2)", "1.01 ~" },
        { "DECIMAL(5,2)", "0.10", "FLOAT", "0.1" },
        { "NUMBER", "17e37", "LARGEINT", "170000000000000000000000000000000000000" },
        { "NUMBER", "18e37", "LARGEINT", TOO_LARGE },
        { "LARGEINT", "100000000000000000000000000000000000005", "NUMBER",
          "100000000000000000000000000000000000010 ~" },
        { "DOUBLE", "1.005", "DECIMAL(3,2)", "1.01 ~" },
        { "DOUBLE", "4611686018427387904", "BIGINT", "4611686018427387904" },
        { "DOUBLE", "9223372036854775807", "BIGINT", TOO_LARGE },
        { "DOUBLE", "1e300", "LARGEINT", TOO_LARGE },
        { "DOUBLE", "1e300", "FLOAT", TOO_LARGE },
        { "DOUBLE", "-0.5", "INT", "0 ~" },
        { "FLOAT", "0.1", "DECIMAL(20,19)", "0.1000000000000000000" },
        { "DATE", "2024-03-09", "INT", "20240309" },
        { "DATETIME(1)", "2024-03-09 07:05:01.5", "BIGINT", "20240309070501 ~" },
        { "DATETIME(1)", "1969-12-31 23:59:59.5", "DATETIME", "1970-01-01 00:00:00 ~" },
        { "DATETIME", "1969-12-31 23:59:59", "DATE", "1969-12-31 ~" },
        { "IPV4", "1.2.3.4", "IPV6", "::ffff:1.2.3.4" },
        { "JSON", "\"7\"", "INT", "7" },
        { "JSON", "true", "INT", "1" },
        { "JSON", "null", "STRING", "NULL" },
        { "JSON", "\"a\\tb\"", "STRING", "a\tb" },
        { "VARIANT", "{\"b\":[1]}", "STRUCT INT ARRAY INT", "{\"a\":null, \"b\":[1]}" },
        { "MAP INT ARRAY BOOLEAN", "{1:[1,null]}", "JSON", "{\"1\":[true,null]}" },
        { "ARRAY INT", "[1,300]", "ARRAY TINYINT", "[1, null] !" },
        { "ARRAY INT", "[1,300]", "STRING", "[1, 300]" },
        { "ARRAY INT", "[1]", "INT", "no cast" },
        { "ARRAY INT", "[1]", "ARRAY IPV4", "no cast" },
        { "DATE", "2024-03-09", "BOOLEAN", "no cast" },
        { "NULL", "", "ARRAY INT", "NULL" },
    };
    struct cast_context context = test_context();

    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct type *from = type_named(cases[i].from), *to = type_named(cases[i].to);
        struct text got = TEXT("no cast");
        struct value value;

        value_parse(&context, text_of(cases[i].text), from, &value);
        if (cast_exists(from, to))
            got = outcome(to, &value, value_cast(&context, from, &value, to, &value));
        CHECK_TEXT(cases[i].text, got, cases[i].want);
    }
}
