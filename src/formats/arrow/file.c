#include "formats/arrow/file.h"

#include <assert.h>

#include "base/limits.h"

/* More than any machine holds, yet the helper's sums of it cannot overflow. */
#define LONGEST_ROW (MiB * MiB)

static bool fetch(struct arrow_file *file, const char *request, struct lade_error *err)
{
    struct stream *stream = file->stored.stream;
    uint64_t offset = wire_take_word(&request), length = wire_take_word(&request);
    char *bytes = memory_resize(NULL, length + 1);
    size_t got = 0;
    bool ok = stream->methods->seek(stream, offset, err) &&
              stream_fill(stream, bytes, length, &got, err) &&
              helper_send(file->helper, ARROW_BYTES, (struct text){ bytes, got }, err);

    free(bytes);
    return ok;
}

static bool error_damaged(const struct arrow_file *file, struct lade_error *err)
{
    struct lade_error said = *err;

    if (said.code != ERROR_DATA)
        return false;
    error_set(err, ERROR_DATA, "the file cannot be read as %s: %s", file->format, said.cause);
    return error_hint(err, "Check that it arrived whole, and that FORMAT AS names its format.");
}

/* Serves the helper until it says something else than that it needs bytes. */
static bool await_answer(struct arrow_file *file, struct helper_message *out,
                         struct lade_error *err)
{
    while (helper_receive(file->helper, out, err)) {
        if (out->kind != ARROW_FETCH)
            return true;
        bool ok = fetch(file, out->body->bytes, err);

        block_release(out->body);
        if (!ok)
            return false;
    }
    return error_damaged(file, err);
}

static bool ask(struct arrow_file *file, enum arrow_message_kind kind, struct buffer *request,
                struct lade_error *err)
{
    bool ok = helper_send(file->helper, kind, buffer_text(request), err);

    buffer_free(request);
    return ok;
}

bool arrow_file_open(struct arrow_file *file, const char *format, const struct stored_file *stored,
                     struct arena *arena, struct lade_error *err)
{
    struct buffer request = { 0 };
    struct helper_message schema;

    *file = (struct arrow_file){ format, .stored = *stored };
    assert(stored->stream->methods->seek);
    if (!helper_hire(stored->cancel, &file->helper, err))
        return false;
    wire_put_word(&request, ARROW_PROTOCOL_VERSION);
    wire_put_text(&request, text_of(format));
    wire_put_word(&request, file->stored.size);
    if (!ask(file, ARROW_OPEN, &request, err) || !await_answer(file, &schema, err))
        return false;
    file->columns = wire_take_field(&(const char *){ schema.body->bytes }, arena);
    block_release(schema.body);
    return true;
}

bool arrow_file_scan(struct arrow_file *file, const bool *wanted, size_t most_rows,
                     size_t max_record_bytes, struct lade_error *err)
{
    struct buffer request = { 0 };
    size_t count = 0, row_bytes = MIN(max_record_bytes, LONGEST_ROW);

    for (size_t i = 0; i < file->columns.children.count; i++)
        count += wanted[i];
    wire_put_word(&request, most_rows);
    wire_put_word(&request, row_bytes);
    /* An item may take next to nothing in the file, but it is a whole value here. */
    wire_put_word(&request, MAX(row_bytes, DEFAULT_MAX_RECORD_BYTES) / sizeof(struct value));
    wire_put_word(&request, file->stored.share.index);
    wire_put_word(&request, MAX(file->stored.share.count, 1));
    wire_put_word(&request, count);
    for (size_t i = 0; i < file->columns.children.count; i++)
        if (wanted[i])
            wire_put_word(&request, i);
    return ask(file, ARROW_SCAN, &request, err);
}

bool arrow_file_next(struct arrow_file *file, struct block **out, struct lade_error *err)
{
    struct helper_message message;

    *out = NULL;
    if (!file->helper)
        return true;
    if (!await_answer(file, &message, err))
        return false;
    if (message.kind == ARROW_ROWS) {
        *out = message.body;
        return true;
    }
    block_release(message.body);
    helper_dismiss(file->helper);
    file->helper = NULL;
    return true;
}

void arrow_file_skip(struct arrow_file *file)
{
    struct lade_error costs_only_a_new_helper;
    struct block *none;

    if (helper_send(file->helper, ARROW_END, TEXT(""), &costs_only_a_new_helper))
        arrow_file_next(file, &none, &costs_only_a_new_helper);
}

void arrow_file_close(struct arrow_file *file)
{
    helper_dismiss(file->helper);
}
