/* What only a program can set: the size of chunks. tests/cli/test_json.py has the rules. */
#include <inttypes.h>

#include "base/utf8.h"
#include "formats/json/json_format.h"
#include "formats/json/shape.h"
#include "tests/lib/test.h"

#define PICK(seed, choices) (choices)[random_below(seed, COUNT(choices))]

struct setting {
    const char *strips_array, *root;
    size_t max_record_bytes;
};

/* Rows and rejects are listed apart, since batches do not tell how they interleave. */
struct transcript {
    struct buffer rows, rejects;
};

static void transcribe(const struct batch *batch, struct transcript *out)
{
    for (size_t row = 0; row < batch->rows; row++) {
        buffer_printf(&out->rows, "%" PRIu64 ":", batch->origins[row].line);
        for (size_t i = 0; i < batch->column_count; i++) {
            buffer_add(&out->rows,
                       batch->columns[i].valid[row] ? batch->columns[i].texts[row] : TEXT("NULL"));
            buffer_add_char(&out->rows, i + 1 < batch->column_count ? '|' : '\n');
        }
    }
    for (size_t i = 0; i < batch->rejects.count; i++) {
        const struct reject *reject = &batch->rejects.items[i];

        buffer_printf(&out->rejects, "%" PRIu64 ":%s in %zu bytes\n", reject->origin.line,
                      reject->reason, reject->origin.raw.length);
    }
}

static bool drain(struct reader *reader, struct transcript *out, struct lade_error *err)
{
    struct source *piece;
    struct batch *batch;
    bool ok = true;

    while (ok && (ok = reader->methods->next_piece(reader, &piece, err)) && piece) {
        while ((ok = piece->methods->next(piece, &batch, err)) && batch) {
            transcribe(batch, out);
            batch_free(batch);
        }
        source_close(piece);
    }
    return ok;
}

/* The rows of fields a and b and then the rejects, or else the error. */
static const char *read_all(struct arena *arena, struct text json, struct setting setting,
                            size_t chunk_bytes)
{
    struct field fields[] = { { "a", type_of(TYPE_STRING) }, { "b", type_of(TYPE_STRING) } };
    struct property properties[] = { { .key = "strip_outer_array", setting.strips_array },
                                     { .key = "json_root", setting.root } };
    struct read_request request = { .fields = { fields, COUNT(fields) },
                                    .properties = { properties, COUNT(properties) },
                                    .max_record_bytes = setting.max_record_bytes,
                                    .chunk_bytes = chunk_bytes };
    struct stream *stream = stream_of_text(json);
    struct transcript transcript = { 0 };
    struct reader *reader = NULL;
    struct lade_error err;
    const void *options;
    bool ok = json_format.configure(&request, arena, &options, &err) &&
              json_format.open(options, stream, NULL, &reader, &err) &&
              drain(reader, &transcript, &err);

    reader_close(reader);
    stream_close(stream);
    buffer_add(&transcript.rows, buffer_finish(&transcript.rejects, arena));

    const char *all = buffer_finish(&transcript.rows, arena).bytes;
    return ok ? all : arena_printf(arena, "%s; %s", err.cause, err.place);
}

TEST(each_layout_is_read_at_every_chunk_size)
{
    static const char *const cases[][4] = {
        { "\xEF\xBB\xBF{\"a\":1}\r\n\r\n{\"b\":\"é\"}", "false", "", "1:1|NULL\n3:NULL|é\n" },
        { "{\"a\":1}{\"a\":\"}\\\"{\"} {\"a\":3}", "false", "",
          "1:1|NULL\n1:}\"{|NULL\n1:3|NULL\n" },
        { "[\n {\n  \"a\": [ 1 ]\n },\n {\"b\":2},\n]\n", "true", "", "2:[1]|NULL\n5:NULL|2\n" },
        { "{\"x\":[0],\"r\":[{\"a\":1},\n{\"a\":2}],\"r\":[{\"a\":3}]}", "true", "$.r",
          "1:1|NULL\n2:2|NULL\n" },
        { "{\"r\":[[],[{\"a\":1},\n{\"a\":2}]]}", "true", "$.r[1]", "1:1|NULL\n2:2|NULL\n" },
        { "{\"a\":[\n{\"a\":2}\n{\"a\":3}\n", "false", "",
          "2:2|NULL\n3:3|NULL\n"
          "1:invalid JSON at offset 6, path $.a[0]: a bracket is not closed in 6 bytes\n" },
        { "[{\"a\":1},\n{\"a\":2}", "true", "",
          "the input ends inside its outer JSON array; line 2, offset 17 of the input" },
    };
    struct arena arena = { 0 };

    for (size_t i = 0; i < COUNT(cases); i++) {
        struct setting setting = { cases[i][1], cases[i][2], MiB };
        struct text json = text_of(cases[i][0]);

        for (size_t size = 1; size <= json.length + 1; size++)
            CHECK_TEXT(cases[i][0], text_of(read_all(&arena, json, setting, size)), cases[i][3]);
    }
    arena_free(&arena);
}

static void add_row(struct buffer *json, uint64_t *seed, const char *blank)
{
    /* clang-format off */
    static const char *const values[] = {
        "0", "-12.50", "1e5", "123456789012345678901", "0.12345678901234567", "true", "false",
        "null", "\"\"", "\"é}],\"", "\"\\\\\\\"\\u00e9\"", "\"\\ud83d\\ude00\"",
        "\"a string that is longer than two lanes\"", "[]", "[{\"a\":7},\n{\"a\":8}]", "{\"a\":9}",
    };
    /* clang-format on */
    const char *first = PICK(seed, values), *second = PICK(seed, values);

    buffer_printf(json, "{%s\"a\":%s,%s\"a key longer than a lane\":0,%s\"b\":%s%.1s}", blank,
                  first, blank, blank, second, blank);
}

/* Drops, replaces or inserts a byte. */
static void damage(struct buffer *json, uint64_t *seed)
{
    static const char bytes[] = "{}[]\",:\\\n \t0.-eu\xC3";
    size_t at = random_below(seed, json->length), kind = random_below(seed, 3);

    buffer_reserve(json, 1);
    if (kind == 0)
        memmove(json->bytes + at, json->bytes + at + 1, --json->length - at);
    if (kind == 1)
        memmove(json->bytes + at + 1, json->bytes + at, json->length++ - at);
    if (kind != 0)
        json->bytes[at] = PICK(seed, bytes);
}

static struct text make_file(struct arena *arena, uint64_t *seed)
{
    static const char *const layouts[][3] = {
        { "", "\n", "\n" },
        { "", "", "" },
        { "[", ",", "]" },
        { "[\n", ",\n", "\n]\n" },
        { "[", "]\n[", "]\n" },
        { "{\"x\":{},\"r\":[", ",\n", "],\"y\":1}" },
        { "{\"r\":", "}\n{\"r\":", "}" },
        { "{\"r\":[[", "]]}\n{\"r\":[[", "]]}" },
    };
    static const char *const blanks[] = { "", "", " ", "\n  " };
    const char *const *layout = PICK(seed, layouts), *blank = PICK(seed, blanks);
    struct buffer json = { 0 };

    for (size_t i = 0, count = 1 + random_below(seed, 6); i < count; i++) {
        buffer_add_string(&json, layout[i > 0]);
        add_row(&json, seed, blank);
    }
    buffer_add_string(&json, layout[2]);
    for (size_t count = random_below(seed, 4); count; count--)
        damage(&json, seed);
    if (random_below(seed, 8) == 0)
        json.length = random_below(seed, json.length);
    return buffer_finish(&json, arena);
}

TEST(damaged_files_give_the_same_at_any_chunk_size)
{
    static const struct setting settings[] = {
        { "false", "", MiB },      { "true", "", MiB },    { "false", "", 90 },
        { "true", "", 90 },        { "true", "$.r", MiB }, { "false", "$.r", MiB },
        { "true", "$.r[0]", MiB },
    };
    uint64_t seed = 1;

    for (int round = 0; round < 10000; round++) {
        struct arena arena = { 0 };
        struct text json = make_file(&arena, &seed);
        struct setting setting = PICK(&seed, settings);
        const char *whole = read_all(&arena, json, setting, json.length + 1);
        size_t size = 1 + random_below(&seed, round % 2 ? 16 : 200);

        CHECK_TEXT(json.bytes, text_of(read_all(&arena, json, setting, size)), whole);
        arena_free(&arena);
    }
}

/* In a block of its own, so that a sanitizer sees a read past the padding. */
static struct block *make_row(uint64_t *seed, bool is_damaged)
{
    struct buffer json = { 0 };

    add_row(&json, seed, "");
    if (is_damaged)
        damage(&json, seed);
    if (is_damaged && random_below(seed, 4) == 0)
        json.length = 1 + random_below(seed, json.length);

    struct block *block = block_new(json.length);

    memcpy(block->bytes, json.bytes, json.length);
    buffer_free(&json);
    return block;
}

static bool outlines_agree(const struct json_outline *a, const struct json_outline *b)
{
    bool agree = a->count == b->count;

    for (size_t i = 0; agree && i < a->count; i++)
        agree = text_equal(a->members[i].key, b->members[i].key) &&
                text_equal(a->members[i].json, b->members[i].json);
    return agree;
}

TEST(a_shape_matches_only_what_the_parser_reads_the_same)
{
    static const char model[128] = "{\"a\":1,\"a key longer than a lane\":0,\"b\":2}";
    struct json_outline parsed = { 0 };
    struct shape shape = { 0 };
    uint64_t seed = 2;
    int matches = 0, rounds = 100000;

    CHECK(shape_learn(&shape, text_of(model)));
    for (int round = 0; round < rounds; round++) {
        struct block *block = make_row(&seed, round % 4);
        struct text row = { block->bytes, block->size };

        if (utf8_is_valid(row) && shape_match(&shape, row)) {
            matches++;
            CHECK_CASE(text_preview(row).string,
                       json_parse_padded(row, &parsed) && outlines_agree(&shape.outline, &parsed));
        }
        block_release(block);
    }
    CHECK(matches > rounds / 5);
    shape_free(&shape);
    free(parsed.members);
}
