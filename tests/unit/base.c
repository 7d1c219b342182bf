#include "base/buffer.h"
#include "base/cancel.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/names.h"
#include "base/paged.h"
#include "base/properties.h"
#include "base/sorter.h"
#include "base/utf8.h"
#include "tests/lib/test.h"

TEST(a_list_keeps_its_items_as_it_grows)
{
    struct arena arena = { 0 };
    struct {
        size_t *items, count;
    } list = { 0 };
    size_t misplaced = 0;

    for (size_t i = 0; i < 100000; i++)
        *LIST_PUSH(&arena, &list) = i;
    for (size_t i = 0; i < list.count; i++)
        misplaced += list.items[i] != i;
    CHECK(list.count == 100000 && misplaced == 0);
    arena_free(&arena);
}

TEST(decoding_agrees_with_the_vector_validator)
{
    static const unsigned char edges[] = { 0x00, 0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC1,
                                           0xC2, 0xDF, 0xE0, 0xED, 0xEF, 0xF0, 0xF4, 0xF5 };
    uint64_t seed = 1;
    size_t disagreements = 0;

    for (int round = 0; round < 100000; round++) {
        char bytes[4], again[4];
        struct text text = { bytes, 1 + random_below(&seed, 4) };
        size_t at = 0, length;
        uint32_t code;

        for (size_t i = 0; i < text.length; i++)
            bytes[i] = (char)edges[random_below(&seed, COUNT(edges))];
        for (; (length = utf8_decode(text_slice(text, at, text.length), &code)); at += length)
            disagreements +=
                utf8_encode(code, again) != length || memcmp(again, bytes + at, length);
        disagreements += (at == text.length) != utf8_is_valid(text);
    }
    CHECK(disagreements == 0);
}

TEST(hostile_text_stays_text)
{
    struct text text = TEXT("é\"\\\n\033[2J\xFF\0");
    struct buffer out = { 0 };

    buffer_add_json(&out, text);
    CHECK_TEXT("JSON", buffer_text(&out), "\"é\\\"\\\\\\n\\u001b[2J\\ufffd\\u0000\"");
    CHECK_TEXT("preview", text_of(text_preview(text).string), "é\"\\\\n\\x1B[2J\\xFF\\x00");
    for (int i = 0; i < 200; i++)
        buffer_add_string(&out, "語");
    struct preview cut = text_preview(buffer_text(&out));

    CHECK(text_ends_with(text_of(cut.string), TEXT("語...")) && utf8_is_valid(text_of(cut.string)));
    buffer_free(&out);
}

TEST(an_unknown_property_gets_the_nearest_name)
{
    static const char *const known[] = { "timeout", "timezone", "dfs.*", NULL };
    static const struct {
        const char *key, *hint;
        bool is_known;
    } cases[] = {
        { "TimeOut", "", true },
        { "dfs.nameservices", "", true },
        { "timeuot", "Did you mean \"timeout\"?", false },
        { "time_zone", "Did you mean \"timezone\"?", false },
        { "colour", "", false },
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        struct property property = { .key = cases[i].key, .value = "1" };
        struct lade_error err = { 0 };
        bool ok = properties_check_known(&(struct properties){ &property, 1 },
                                         (const char *const *[]){ known, NULL }, &err);

        CHECK_CASE(cases[i].key, ok == cases[i].is_known);
        CHECK_TEXT(cases[i].key, text_of(err.hint), cases[i].hint);
    }
}

TEST(a_token_follows_its_parent_and_its_deadline)
{
    struct cancel parent = { 0 }, child = { .parent = &parent };
    struct lade_error err;

    CHECK(cancel_check(&child, &err));
    parent.requested = true;
    CHECK(!cancel_sleep(&child, 3600 * MICROS_PER_SECOND, &err) && err.code == ERROR_CANCELLED);
    child = (struct cancel){ .deadline = clock_steady() };
    CHECK(!cancel_check(&child, &err) && err.code == ERROR_TIMEOUT);
}

/* A record is its key, a space, its place in the input, and padding of any length. */
static void check_sorting(size_t count, size_t most_bytes)
{
    struct sorter *sorter = sorter_new(most_bytes);
    struct buffer record = { 0 }, last = { 0 };
    struct lade_error err;
    struct text sorted;
    size_t seen = 0, misplaced = 0;
    uint64_t seed = count;

    for (size_t i = 0; i < count; i++) {
        record.length = 0;
        buffer_printf(&record, "%s%d", random_below(&seed, 2) ? "a long common start " : "",
                      (int)random_below(&seed, 300));
        size_t key_length = record.length;

        buffer_printf(&record, " %08zu%*s", i, i % 100 ? 0 : (int)random_below(&seed, 9000), "");
        CHECK(sorter_add(sorter, text_slice(buffer_text(&record), 0, key_length),
                         buffer_text(&record), &err));
    }
    for (; CHECK(sorter_next(sorter, &sorted, &err)) && sorted.bytes; seen++) {
        record.length = 0;
        buffer_add(&record, sorted);
        misplaced += strcmp(buffer_string(&last), buffer_string(&record)) >= 0;
        last.length = 0;
        buffer_add(&last, sorted);
    }
    CHECK(seen == count && misplaced == 0);
    buffer_free(&record);
    buffer_free(&last);
    sorter_free(sorter);
}

TEST(sorting_is_stable_in_any_number_of_runs)
{
    for (size_t count = 0; count < 20000; count = 3 * count + 1)
        for (size_t most_bytes = 1; most_bytes < 10 * MiB; most_bytes *= 40)
            check_sorting(count, most_bytes);
}

TEST(paged_memory_keeps_what_is_written)
{
    for (size_t count = 10; count <= 1000000; count *= 100000) {
        struct paged *region;
        struct lade_error err;
        size_t wrong = 0;

        if (!CHECK(paged_open(count * sizeof(size_t), &region, &err)))
            return;
        size_t *items = region->bytes;

        for (size_t i = 0; i < count; i++, paged_pass(1))
            items[i] += i;
        for (size_t i = 0; i < count; i++, paged_pass(1))
            wrong += items[i] != i;
        CHECK(wrong == 0);
        paged_close(region);
    }
}
