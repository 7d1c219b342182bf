#include "types/json/json.h"

#include "base/buffer.h"
#include "base/limits.h"
#include "tests/lib/test.h"
#include "types/json/parser.h"
#include "types/json/scan.h"

TEST(valid_text_is_made_compact)
{
    static const char *const cases[][2] = {
        { " { \"a b\" : [ 1 , true , null ] ,\r\n\t\"c\" : { } } ",
          "{\"a b\":[1,true,null],\"c\":{}}" },
        { "[ ]", "[]" },
        { " 0 ", "0" },
        { "-0.0e-0", "-0.0e-0" },
        { "[1.50E+400]", "[1.50E+400]" },
        { "123456789012345678901234567890123456789012",
          "123456789012345678901234567890123456789012" },
        { " \" a\\\\\" ", "\" a\\\\\"" },
        { "\"\\ud83d\\ude00\\u0000\"", "\"\\ud83d\\ude00\\u0000\"" },
        { "false\n", "false" },
    };
    struct arena arena = { 0 };

    for (size_t i = 0; i < COUNT(cases); i++) {
        struct text got;

        if (CHECK_CASE(cases[i][0], json_compact(&arena, text_of(cases[i][0]), &got)))
            CHECK_TEXT(cases[i][0], got, cases[i][1]);
    }
    arena_free(&arena);
}

TEST(invalid_text_is_refused)
{
    /* clang-format off */
    static const char *const cases[] = {
        "", " ", "abc", "nul", "nulll", "True", "NaN", "01", "-", "+1", "1.", ".5", "1e", "1e+",
        "1.e5", "1 2", "1,2", "\"a", "\"a\\\"", "\"a\",\"b\"", "\"a\"b", "\"a\tb\"", "\"\\x\"",
        "\"\\u12\"", "\"\\ud800\"", "\"\\udc00\"", "\"\\ud800\\u0041\"", "\"\xff\"", "[", "]",
        "[1,]", "[,1]", "[,]", "[1 2]", "[1}", "[[1]", "[[[1]", "[[[[1]", "[1]]", "[1][2]", "[1] x",
        "[tru]", "[1\f]", "[1\"a\"]", "[\"a\"1]", "[\"a\":1]", "[:]", "{", "{1:2}", "{\"a\"}",
        "{\"a\":}", "{\"a\" 1}", "{\"a\":1,}", "{\"a\":{\"b\":1}", "{\"a\":[1}}", "{\"a\":1}}",
        "{\"\\q\":1}", "{\"a\":{\"b\":[01]}}", "{\"a\":\"b\":1}", "{'a':1}",
        "{\"a\":\"b\":1}}", "[\"a\":1]]",
    };
    /* clang-format on */
    struct arena arena = { 0 };

    for (size_t i = 0; i < COUNT(cases); i++) {
        struct text got;

        CHECK_CASE(cases[i], !json_compact(&arena, text_of(cases[i]), &got));
    }
    arena_free(&arena);
}

TEST(a_long_text_is_checked_as_strictly)
{
    /* clang-format off */
    static const struct { const char *head, *tail; bool valid; } cases[] = {
        { "[", "]", true }, { "{", "}", true }, { "[1,", "\"\\u00e9\",{\"a\":[]}]", true },
        { "{\"a\":[{\"b\"", ":null}],\"c\":-1}", true }, { "[\"", "\\n\"]", true },
        { "[", "", false }, { "[", "}", false }, { "[1,", "]", false }, { "[1", "2]", false },
        { "[", "],", false }, { "{", "1:2}", false }, { "{\"a\"", "1}", false },
        { "{\"a\":", "}", false }, { "{\"a\":1,", "}", false }, { "[", "01]", false },
        { "[", "\"\\x\"]", false }, { "[", "\"\xff\"]", false }, { "[\"", "]", false },
        { "[", "[1,]]", false }, { "{", "\"\\ud800\":1}", false }, { "[", "\"a\"\"b\"]", false },
    };
    /* clang-format on */
    struct arena arena = { 0 };

    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *json = arena_printf(&arena, "%s%*s%s", cases[i].head, (int)JSON_LONGEST_LISTED,
                                        "", cases[i].tail);
        struct text got;

        CHECK_CASE(cases[i].tail, json_compact(&arena, text_of(json), &got) == cases[i].valid);
        arena_free(&arena);
    }
}

TEST(nesting_has_a_limit)
{
    static const size_t depths[] = { MAX_NESTING, MAX_NESTING + 1, 1000000 };
    struct arena arena = { 0 };

    for (size_t i = 0; i < 3 * COUNT(depths); i++) {
        /* Blanks, after the first bracket or the last to open, make it a text to take in pieces. */
        size_t depth = depths[i / 3], blanks = i % 3 ? JSON_LONGEST_LISTED : 0;
        size_t length = 2 * depth + blanks;
        char *nest = memset(arena_alloc(&arena, length), '[', length);
        struct text got;

        memset(nest + (i % 3 == 1 ? 1 : depth), ' ', blanks);
        memset(nest + length - depth, ']', depth);
        CHECK(json_compact(&arena, (struct text){ nest, length }, &got) == (depth == MAX_NESTING));
    }
    arena_free(&arena);
}

TEST(members_come_in_order_with_decoded_keys)
{
    struct arena arena = { 0 };
    struct json_members members =
        json_split(&arena, TEXT("{\"\\u00e9\\n\":[1,\"]\"],\"\":\"\\ud83d\\ude00\\/\",\"z\":0}"));

    if (CHECK(members.count == 3)) {
        CHECK_TEXT("key", members.items[0].key, "é\n");
        CHECK_TEXT("array", members.items[0].json, "[1,\"]\"]");
        CHECK_TEXT("string", json_unquote(&arena, members.items[1].json), "😀/");
        CHECK_TEXT("number", json_unquote(&arena, members.items[2].json), "0");
    }
    CHECK(json_split(&arena, TEXT("[]")).count == 0);
    CHECK(json_split(&arena, TEXT("[[]]")).count == 1);
    arena_free(&arena);
}

TEST(escapes_are_seen_at_every_place_in_a_stride)
{
    static const char *const escapes[] = { "\\\"", "\\\\", "\\\\\\\"]", "\\\\\\\\" };

    for (size_t i = 0; i < COUNT(escapes); i++) {
        for (int width = 0; width < 140; width++) {
            struct buffer json = { 0 };

            buffer_printf(&json, "[\"%*s%s\"],\"]\"]", width, "", escapes[i]);
            CHECK_CASE(escapes[i], json_measure(buffer_text(&json)).length == json.length - 5);
            buffer_free(&json);
        }
    }
}

TEST(paths_lead_to_values)
{
    static const char document[] = "{\"a\":{\"b\":1,\"b\":2},\"a.b\":3,\"\\u0063\":[4,null],"
                                   "\"l\":[{\"x\":[5,6]},{},{\"x\":[]},{\"x\":[7]}],\"é è\":8}";
    static const char *const cases[][2] = {
        { "$", document },
        { "$.", document },
        { "$.a.b", "1" },
        { "$.\"a.b\"", "3" },
        { "$.é è", "8" },
        { "$.c[0]", "4" },
        { "$.c.[1]", "null" },
        { "$.c[2]", "nothing" },
        { "$.A", "nothing" },
        { "$[0]", "nothing" },
        { "$.a.b.c", "nothing" },
        { "$.c[*]", "[4,null]" },
        { "$.l[*].x", "[[5,6],[],[7]]" },
        { "$.l[*].x[*]", "[5,6,7]" },
        { "$.l[*].y", "nothing" },
    };
    struct arena arena = { 0 };

    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct json_path *path;
        struct lade_error err;
        struct text got;

        if (!CHECK_CASE(cases[i][0], json_path_parse(&arena, text_of(cases[i][0]), &path, &err)))
            continue;
        if (!json_find(&arena, text_of(document), path, &got))
            got = TEXT("nothing");
        CHECK_TEXT(cases[i][0], got, cases[i][1]);
    }
    arena_free(&arena);
}

TEST(a_wrong_path_is_told_why)
{
    static const char *const cases[][2] = {
        { "", "start with $" },       { "a.b", "start with $" },
        { "$a", "dot or a bracket" }, { "$.\"a\"b", "dot or a bracket" },
        { "$.a.", "key must" },       { "$..a", "key must" },
        { "$.\"a", "never closed" },  { "$.a[1", "never closed" },
        { "$[-1]", "number from 0" }, { "$['a']", "number from 0" },
        { "$[]", "number from 0" },   { "$[1000000000]", "too large" },
        { "$.*", "not supported" },   { "$.\"\\q\"", "not a JSON string" },
    };
    struct arena arena = { 0 };

    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct json_path *path;
        struct lade_error err;

        CHECK_CASE(cases[i][0], !json_path_parse(&arena, text_of(cases[i][0]), &path, &err) &&
                                    strstr(err.cause, cases[i][1]));
    }
    arena_free(&arena);
}
