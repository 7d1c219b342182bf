/*
 * An Avro file. An input that does not start as one is a line with a codec, a line with a schema,
 * a byte that counts the rows, and a block of them, from which a file is made.
 */
#include "formats/avro/avro_format.h"
#include "formats/avro/container.h"
#include "tests/fuzz/fuzz.h"

#define MARKER "0123456789abcdef"
/* A few bytes can be millions of rows, and the first of them show as much. */
#define MOST_BATCHES 4

static void add_count(struct buffer *out, size_t count)
{
    for (count *= 2; count >= 0x80; count >>= 7)
        buffer_add_char(out, (char)(count | 0x80));
    buffer_add_char(out, (char)count);
}

static void add_sized(struct buffer *out, struct text text)
{
    add_count(out, text.length);
    buffer_add(out, text);
}

static struct text make_file(struct text input, struct arena *arena)
{
    struct buffer file = { 0 };

    buffer_add_string(&file, AVRO_MAGIC);
    add_count(&file, 2);
    add_sized(&file, TEXT("avro.codec"));
    add_sized(&file, take_line(&input, arena));
    add_sized(&file, TEXT("avro.schema"));
    add_sized(&file, take_line(&input, arena));
    add_count(&file, 0);
    buffer_add_string(&file, MARKER);
    if (input.length) {
        add_count(&file, (uint8_t)input.bytes[0]);
        add_sized(&file, text_slice(input, 1, input.length));
        buffer_add_string(&file, MARKER);
    }
    return buffer_finish(&file, arena);
}

/* Printing a row touches every value of it. */
static bool count_rows(struct source *piece, size_t *batches, size_t *rows, struct lade_error *err)
{
    struct batch *batch;

    for (; *batches < MOST_BATCHES; ++*batches) {
        if (!piece->methods->next(piece, &batch, err))
            return false;
        if (!batch)
            break;
        for (size_t row = 0; row < batch->rows; row++)
            REQUIRE(typed_row_print(&piece->columns, batch->columns, row, &batch->arena).length);
        *rows += batch->rows + batch->rejects.count;
        batch_free(batch);
    }
    return true;
}

/* Whether it was read to its end. */
static bool read_file(const void *options, struct text file, size_t *rows)
{
    const struct stored_file stored = { stream_of_text(file), .size = file.length };
    struct lade_error err = { 0 };
    struct reader *reader = NULL;
    struct source *piece = NULL;
    size_t batches = 0;
    bool ok = avro_format.open_typed(options, &stored, &reader, &err);

    while (ok && (ok = reader->methods->next_piece(reader, &piece, &err)) && piece) {
        ok = count_rows(piece, &batches, rows, &err);
        source_close(piece);
    }
    REQUIRE(ok || err.cause[0]);
    reader_close(reader);
    stream_close(stored.stream);
    return ok && batches < MOST_BATCHES;
}

void fuzz(struct text input, struct arena *arena)
{
    const bool is_file = text_starts_with(input, TEXT(AVRO_MAGIC));
    const struct text file = is_file ? input : make_file(input, arena);
    const struct stored_file stored = { stream_of_text(file), .size = file.length };
    struct read_request request = { .max_record_bytes = MiB };
    struct lade_error err = { 0 };
    size_t rows_read = 0, rows_skipped = 0;
    const void *options;

    REQUIRE(avro_format.configure(&request, arena, &options, &err));
    REQUIRE(avro_format.list_fields(options, &stored, arena, &request.fields, &err) ||
            err.cause[0]);
    stream_close(stored.stream);
    const bool is_read = read_file(options, file, &rows_read);

    /* Passing over the columns must find the same rows as reading them. */
    request.fields.count = 0;
    const bool is_skipped = read_file(options, file, &rows_skipped);

    REQUIRE(!is_read || (is_skipped && rows_read == rows_skipped));
}
