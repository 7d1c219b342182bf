/*
 * The first line picks the options, and the rest is a file. Every chunk size must read from it the
 * same rows and rejects, or fail. What a reject would keep of an item must give just that row
 * again.
 */
#include "formats/json/json_format.h"
#include "formats/json/options.h"
#include "tests/fuzz/transcript.h"

/* A letter for each. */
static const struct property choices[] = {
    { "explode", .value = "$.a" },
    { "explode", .value = "$.b.a" },
    { "explode", .value = "$[1].a" },
    { "flatten", .value = "true" },
    { "strip_outer_array", .value = "true" },
    { "json_root", .value = "$.b" },
    { "jsonpaths", .value = "[\"$.a.b\", \"$.b[*]\", \"$.a_b\", \"$.b.a\"]" },
    { "jsonpaths", .value = "[\"$\", \"$[0]\", \"$[1].a\", \"$.b\"]" },
    { "extra_columns", .value = "warn" },
};

static void check_replay(const void *configured, const struct batch *batch, size_t row)
{
    const struct json_options *options = configured;
    struct buffer file = { 0 }, after = { 0 }, cells = { 0 };

    if (!options->explode.count)
        return;
    json_format.frame_record(options, batch->origins[row].raw, &file, &after);
    buffer_add(&file, batch->origins[row].raw);
    buffer_add(&file, buffer_text(&after));
    buffer_add_string(&cells, "\n1");
    transcript_add_cells(&cells, batch, row);
    transcript_require(&(struct transcript){ cells, .ok = true },
                       transcript_take(&json_format, options, buffer_text(&file), NULL));
    buffer_free(&file);
    buffer_free(&after);
    buffer_free(&cells);
}

void fuzz(struct text input, struct arena *arena)
{
    static const char *const names[] = { "a", "b", "a_b", "b_a_b", INDEX_FIELD };
    const char *letters = take_line(&input, arena).bytes;
    struct read_request request = { .max_record_bytes = MiB, .chunk_bytes = input.length + 1 };
    struct stream *stream = stream_of_text(input);
    struct lade_error err = { 0 };
    struct names inspected;
    const void *options;

    for (size_t i = 0; i < COUNT(names); i++)
        *LIST_PUSH(arena, &request.fields) = (struct field){ names[i], type_of(TYPE_STRING) };
    request.properties = choose_properties(letters, choices, COUNT(choices), arena);
    REQUIRE(json_format.configure(&request, arena, &options, &err));
    REQUIRE(json_format.inspect(options, stream, NULL, arena, &inspected, &err) || err.cause[0]);
    stream_close(stream);

    struct transcript first = transcript_take(&json_format, options, input, check_replay);

    request.chunk_bytes = 1 + input.length % 37;
    transcript_require(&first, transcript_take(&json_format, options, input, NULL));
    buffer_free(&first.rows);
}
