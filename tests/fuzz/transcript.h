/* For the targets that read one file in several ways, and compare the results. */
#ifndef LADE_FUZZ_TRANSCRIPT_H
#define LADE_FUZZ_TRANSCRIPT_H
#include <inttypes.h>

#include "formats/format.h"
#include "tests/fuzz/fuzz.h"

struct transcript {
    struct buffer rows;
    uint64_t rejects; /* a sum, since their order within a batch is free */
    bool ok;
};

/* The letter a stands for the first choice. */
static inline struct properties choose_properties(const char *letters,
                                                  const struct property *choices, size_t count,
                                                  struct arena *arena)
{
    struct properties chosen = { 0 };

    for (size_t i = 0; i < count; i++)
        if (strchr(letters, 'a' + (int)i))
            *LIST_PUSH(arena, &chosen) = choices[i];
    return chosen;
}

static inline void transcript_add_cells(struct buffer *out, const struct batch *batch, size_t row)
{
    for (size_t i = 0; i < batch->column_count; i++) {
        buffer_add_char(out, batch->columns[i].valid[row] ? ' ' : '!');
        if (batch->columns[i].valid[row])
            buffer_add_quoted(out, batch->columns[i].texts[row], '"');
    }
}

typedef void row_check(const void *options, const struct batch *batch, size_t row);

static inline void transcript_add(struct transcript *out, const struct batch *batch)
{
    for (size_t row = 0; row < batch->rows; row++) {
        buffer_printf(&out->rows, "\n%" PRIu64, batch->origins[row].line);
        transcript_add_cells(&out->rows, batch, row);
    }
    for (size_t i = 0; i < batch->rejects.count; i++)
        out->rejects +=
            batch->rejects.items[i].origin.line << 16 | batch->rejects.items[i].origin.raw.length;
}

/* The check may be NULL. */
static inline struct transcript transcript_take(const struct format *format, const void *options,
                                                struct text file, row_check *check)
{
    struct stream *stream = stream_of_text(file);
    struct transcript out = { 0 };
    struct reader *reader = NULL;
    struct lade_error err;
    struct source *piece;
    struct batch *batch;

    if (format->open_sheet)
        out.ok = format->open_sheet(options, &(struct stored_file){ stream, .size = file.length },
                                    &reader, &err);
    else
        out.ok = format->open(options, stream, NULL, &reader, &err);
    while (out.ok && (out.ok = reader->methods->next_piece(reader, &piece, &err)) && piece) {
        while ((out.ok = piece->methods->next(piece, &batch, &err)) && batch) {
            transcript_add(&out, batch);
            for (size_t row = 0; check && row < batch->rows; row++)
                check(options, batch, row);
            batch_free(batch);
        }
        source_close(piece);
    }
    reader_close(reader);
    stream_close(stream);
    return out;
}

/* Both must have the same rows and rejects, or have failed. Frees the second. */
static inline void transcript_require(const struct transcript *first, struct transcript other)
{
    REQUIRE(first->ok == other.ok);
    REQUIRE(!first->ok || (first->rejects == other.rejects &&
                           text_equal(buffer_text(&first->rows), buffer_text(&other.rows))));
    buffer_free(&other.rows);
}
#endif
