/*
 * The first line picks the options, and the rest is a file. Every scanner and chunk size must read
 * from it the same rows and rejects, or fail.
 */
#include "formats/csv/csv_format.h"
#include "formats/csv/scanner.h"
#include "tests/fuzz/transcript.h"

/* A letter for each. */
static const struct property choices[] = {
    { "column_separator", .value = "," },
    { "column_separator", .value = "<>" },
    { "enclose", .value = "\"" },
    { "escape", .value = "\\" },
    { "trim", .value = "true" },
    { "trim_double_quotes", .value = "true" },
    { "null_format", .value = "-" },
    { "empty_field_as_null", .value = "true" },
    { "pad_short_rows", .value = "true" },
    { "skip_lines", .value = "1" },
    { "skip_footer", .value = "2" },
    { "line_delimiter", .value = "\r\n" },
    { "encoding", .value = "windows-1252" },
    { "encoding", .value = "UTF-16LE" },
};

static void inspect(struct csv_dialect dialect, struct text file, struct arena *arena)
{
    struct stream *stream = stream_of_text(file);
    struct lade_error err = { 0 };
    struct names names;

    dialect.fields.count = 0;
    REQUIRE(csv_format.inspect(&dialect, stream, NULL, arena, &names, &err) || err.cause[0]);
    stream_close(stream);
}

void fuzz(struct text input, struct arena *arena)
{
    const char *letters = take_line(&input, arena).bytes;
    const struct format *format = strchr(letters, '=') ? &csv_by_name_format : &csv_format;
    struct field fields[] = { { "a", type_of(TYPE_STRING) }, { "b", type_of(TYPE_STRING) } };
    struct read_request request = { .fields = { fields, strchr(letters, '1') ? 1 : 2 } };
    struct lade_error err;
    const void *options;

    request.properties = choose_properties(letters, choices, COUNT(choices), arena);
    REQUIRE(format->configure(&request, arena, &options, &err));

    struct csv_dialect dialect = *(const struct csv_dialect *)options;

    inspect(dialect, input, arena);
    dialect.chunk_bytes = input.length + 1;

    struct transcript first = transcript_take(&csv_format, &dialect, input, NULL);

    for (size_t rank = 0; (dialect.scanner = csv_scanner(rank)); rank++) {
        dialect.chunk_bytes = 3 + (input.length + 29 * rank) % 97;
        transcript_require(&first, transcript_take(&csv_format, &dialect, input, NULL));
    }
    buffer_free(&first.rows);
}
