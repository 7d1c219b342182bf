/*
 * The first line picks the options, and the rest is a file. Every scanner and chunk size must read
 * from it the same rows and rejects, or fail.
 */
#include <inttypes.h>

#include "formats/csv/csv_format.h"
#include "formats/csv/scanner.h"
#include "tests/fuzz/fuzz.h"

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

struct transcript {
    struct buffer rows;
    uint64_t rejects; /* a sum, since their order within a batch is free */
    bool ok;
};

static void note_batch(const struct batch *batch, struct transcript *out)
{
    for (size_t row = 0; row < batch->rows; row++) {
        buffer_printf(&out->rows, "\n%" PRIu64, batch->origins[row].line);
        for (size_t i = 0; i < batch->column_count; i++) {
            buffer_add_char(&out->rows, batch->columns[i].valid[row] ? ' ' : '!');
            buffer_add_quoted(&out->rows, batch->columns[i].texts[row], '"');
        }
    }
    for (size_t i = 0; i < batch->rejects.count; i++)
        out->rejects +=
            batch->rejects.items[i].origin.line << 16 | batch->rejects.items[i].origin.raw.length;
}

static struct transcript read_all(const struct csv_dialect *dialect, struct text file)
{
    struct stream *stream = stream_of_text(file);
    struct transcript out = { 0 };
    struct reader *reader = NULL;
    struct lade_error err;
    struct source *piece;
    struct batch *batch;

    out.ok = csv_format.open(dialect, stream, NULL, &reader, &err);
    while (out.ok && (out.ok = reader->methods->next_piece(reader, &piece, &err)) && piece) {
        while ((out.ok = piece->methods->next(piece, &batch, &err)) && batch) {
            note_batch(batch, &out);
            batch_free(batch);
        }
        source_close(piece);
    }
    reader_close(reader);
    stream_close(stream);
    return out;
}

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

    for (size_t i = 0; i < COUNT(choices); i++)
        if (strchr(letters, 'a' + (int)i))
            *LIST_PUSH(arena, &request.properties) = choices[i];
    REQUIRE(format->configure(&request, arena, &options, &err));

    struct csv_dialect dialect = *(const struct csv_dialect *)options;

    inspect(dialect, input, arena);
    dialect.chunk_bytes = input.length + 1;

    struct transcript first = read_all(&dialect, input);

    for (size_t rank = 0; (dialect.scanner = csv_scanner(rank)); rank++) {
        dialect.chunk_bytes = 3 + (input.length + 29 * rank) % 97;

        struct transcript other = read_all(&dialect, input);

        REQUIRE(first.ok == other.ok);
        REQUIRE(!first.ok || (first.rejects == other.rejects &&
                              text_equal(buffer_text(&first.rows), buffer_text(&other.rows))));
        buffer_free(&other.rows);
    }
    buffer_free(&first.rows);
}
