#include "formats/arrow/parquet_file.h"

const char *parquet_find_codec(const char *name)
{
    static const char *const codecs[][2] = {
        { "snappy", "snappy" },      { "zstd", "zstd" },         { "gzip", "gzip" },
        { "lz4", "lz4_raw" },        { "lz4_raw", "lz4_raw" },   { "uncompressed", "uncompressed" },
        { "plain", "uncompressed" }, { "none", "uncompressed" },
    };

    for (size_t i = 0; i < COUNT(codecs); i++)
        if (text_is(text_of(name), codecs[i][0]))
            return codecs[i][1];
    return NULL;
}

static bool store_next(struct parquet_file *file, bool *is_end, struct lade_error *err)
{
    struct helper_message message;

    if (!helper_receive(file->helper, &message, err))
        return error_add_place(err, "writing Parquet");
    struct text bytes = { message.body->bytes, message.body->size };
    bool ok = file->output->methods->write(file->output, bytes, err);

    file->size += bytes.length;
    *is_end = message.kind == ARROW_END;
    block_release(message.body);
    return ok;
}

/* The helper takes no rows while it gives a row group. */
static bool tell(struct parquet_file *file, enum arrow_message_kind kind, struct text body,
                 struct lade_error *err)
{
    bool is_whole = false, is_end;

    for (size_t sent = 0; helper_offer(file->helper, kind, body, &sent, &is_whole, err);)
        if (is_whole || !store_next(file, &is_end, err))
            break;
    return is_whole;
}

bool parquet_file_start(struct parquet_file *file, const struct arrow_field *row, const char *codec,
                        struct output *output, const struct cancel *cancel, struct lade_error *err)
{
    struct buffer request = { 0 };

    file->output = output;
    wire_put_word(&request, ARROW_PROTOCOL_VERSION);
    wire_put_text(&request, text_of(codec));
    wire_put_field(&request, row);
    bool ok = helper_hire(cancel, &file->helper, err) &&
              tell(file, ARROW_CREATE, buffer_text(&request), err);

    buffer_free(&request);
    return ok;
}

bool parquet_file_add(struct parquet_file *file, struct text rows, struct lade_error *err)
{
    return tell(file, ARROW_ROWS, rows, err);
}

bool parquet_file_finish(struct parquet_file *file, struct lade_error *err)
{
    bool is_end = false, ok = tell(file, ARROW_END, TEXT(""), err);

    while (ok && !is_end)
        ok = store_next(file, &is_end, err);
    return ok;
}

void parquet_file_close(struct parquet_file *file)
{
    helper_dismiss(file->helper);
    *file = (struct parquet_file){ 0 };
}
