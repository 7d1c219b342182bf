/*
 * The first line picks the options, and the rest is a file. Every chunk size must read from it the
 * same rows and rejects, or fail. The fields of a row must be all that its line holds but padding.
 */
#include "formats/fixed/fixed_format.h"
#include "formats/fixed/lines.h"
#include "formats/fixed/options.h"
#include "tests/fuzz/transcript.h"

/* A letter for each. */
static const struct property choices[] = {
    { "pad_short_rows", .value = "true" }, { "skip_lines", .value = "1" },
    { "skip_footer", .value = "2" },       { "line_delimiter", .value = "<>" },
    { "record_length", .value = "6" },     { "skip_blank_rows", .value = "false" },
    { "encoding", .value = "IBM037" },     { "encoding", .value = "UTF-16LE" },
};

static void add_unpadded(struct buffer *out, struct text text)
{
    for (size_t i = 0; i < text.length; i++)
        if (text.bytes[i] != ' ')
            buffer_add_char(out, text.bytes[i]);
}

static void check_nothing_is_lost(const void *options, const struct batch *batch, size_t row)
{
    struct buffer line = { 0 }, fields = { 0 };

    (void)options;
    add_unpadded(&line, fixed_line_text(batch->origins[row].raw));
    for (size_t i = 0; i < batch->column_count; i++)
        add_unpadded(&fields, batch->columns[i].texts[row]);
    REQUIRE(text_equal(buffer_text(&line), buffer_text(&fields)));
    buffer_free(&line);
    buffer_free(&fields);
}

void fuzz(struct text input, struct arena *arena)
{
    const char *letters = take_line(&input, arena).bytes;
    struct field fields[] = { { "a", type_of(TYPE_STRING) }, { "b", type_of(TYPE_STRING) } };
    struct read_request request = { .fields = { fields, COUNT(fields) } };
    struct lade_error err;
    const void *configured;

    request.properties = choose_properties(letters, choices, COUNT(choices), arena);
    *LIST_PUSH(arena, &request.properties) = (struct property){ "widths", .value = "2,3" };
    *LIST_PUSH(arena, &request.properties) = (struct property){ "null_format", .value = "" };
    if (!fixed_format.configure(&request, arena, &configured, &err))
        return;

    struct fixed_options options = *(const struct fixed_options *)configured;

    options.lines.chunk_bytes = input.length + 1;

    struct transcript first =
        transcript_take(&fixed_format, &options, input, check_nothing_is_lost);

    options.lines.chunk_bytes = 1 + input.length % 23;
    transcript_require(&first, transcript_take(&fixed_format, &options, input, NULL));
    buffer_free(&first.rows);
}
