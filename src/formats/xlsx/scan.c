#include "formats/xlsx/scan.h"

#include <inttypes.h>

/* XML takes five times the bytes of CSV, and a batch should have as many rows. */
#define USUAL_CHUNK_BYTES MiB
#define VISITED_CHUNK_BYTES (64 * KiB)

/* Any prefix may stand before the name. */
static size_t guess_end(const void *options, struct text bytes)
{
    const struct text tail = TEXT("row>");

    (void)options;
    for (; bytes.length > tail.length; bytes.length--)
        if (bytes.bytes[bytes.length - 1] == '>' && text_ends_with(bytes, tail) &&
            is_one_of(bytes.bytes[bytes.length - tail.length - 1], "/:"))
            return bytes.length;
    return 0;
}

bool sheet_scan_open(struct package *package, const char *part, size_t chunk_bytes,
                     struct chunker **out, struct lade_error *err)
{
    struct stream *stream;

    if (!package_read(package, part, &stream, err))
        return false;
    *out = chunker_open(stream, chunk_bytes ? chunk_bytes : USUAL_CHUNK_BYTES, guess_end, NULL);
    return true;
}

static bool number_rows(struct sheet_scan *scan, struct stored_rows *rows, struct lade_error *err)
{
    for (struct stored_row *row = rows->items; row && row < rows->items + rows->count; row++) {
        if (!row->number)
            row->number = scan->last_row + 1;
        if (row->number <= scan->last_row) {
            error_damaged_workbook(err, scan->part, "its rows are out of order");
            return error_add_place(err, "row %" PRIu32, row->number);
        }
        scan->last_row = row->number;
    }
    return true;
}

static bool check_leftover(const struct sheet_scan *scan, size_t length, struct lade_error *err)
{
    if (length <= scan->longest_row)
        return true;
    error_set(err, ERROR_LIMIT, "the XML of a row is longer than the limit of %zu bytes",
              scan->longest_row);
    error_hint(err, "To load longer records, raise the property \"max_record_bytes\".");
    return error_add_place(err, "below row %" PRIu32, scan->last_row);
}

bool sheet_scan_take_turn(struct sheet_scan *scan, struct chunk *chunk, struct stretch *out,
                          bool *has_turn, struct lade_error *err)
{
    const struct text guess = chunk->is_first ? TEXT("") : scan->guess;
    bool is_parsed = false, grew;

    *out = (struct stretch){ 0 };
    *has_turn = false;
    if (chunk->is_first || guess.length)
        is_parsed = stretch_parse(scan->part, guess, chunk->bytes, chunk->is_last, out, err);
    if (!chunk_settle(chunk, &grew, err))
        return false;
    if (grew && !chunk->bytes.length)
        return true;
    *has_turn = true;

    const struct text open_tags = buffer_text(&scan->open_tags);

    if (!is_parsed || grew || !text_equal(guess, open_tags)) {
        arena_free(&out->arena);
        *out = (struct stretch){ 0 };
        if (!stretch_parse(scan->part, open_tags, chunk->bytes, chunk->is_last, out, err))
            return false;
    }
    scan->open_tags.length = 0;
    buffer_add(&scan->open_tags, out->open_tags);
    return number_rows(scan, &out->rows, err) &&
           check_leftover(scan, chunk->bytes.length - out->used, err);
}

bool sheet_scan_visit(struct package *package, const char *part, size_t longest_row,
                      stretch_visitor *visit, void *context, struct lade_error *err)
{
    struct sheet_scan scan = { .part = part, .longest_row = longest_row };
    struct chunker *chunker = NULL;
    bool ok = sheet_scan_open(package, part, VISITED_CHUNK_BYTES, &chunker, err), goes_on = true;

    while (ok && goes_on) {
        struct stretch stretch;
        struct chunk *chunk;
        bool has_turn;

        ok = chunker_next(chunker, &chunk, err);
        if (!ok || !chunk)
            break;
        ok = sheet_scan_take_turn(&scan, chunk, &stretch, &has_turn, err);
        if (ok && has_turn) {
            chunk_pass_on(chunk, stretch.used, 0, 0);
            goes_on = visit(context, &stretch);
        }
        arena_free(&stretch.arena);
        chunk_close(chunk);
    }
    chunker_close(chunker);
    buffer_free(&scan.open_tags);
    return ok;
}
