#define ZLIB_CONST
#include "targets/mysql/binlog/compression.h"

#include <zlib.h>
#include <zstd.h>

#include "base/memory.h"
#include "targets/mysql/binlog/cursor.h"

#define STEP_BYTES (128 * KiB)

/* The room grows with what really comes out, and not with what the header claims. */
bool binlog_inflate(struct text bytes, struct buffer *out)
{
    enum { METHOD = 0xF0, ZLIB = 0x80, NO_WRAPPER = 0x08, LENGTH_BYTES = 0x07 };
    struct cursor in = { .rest = bytes };
    const uint64_t header = cursor_integer(&in, 1);
    const uint64_t size = big_endian_of(cursor_take(&in, header & LENGTH_BYTES));
    z_stream stream = { .next_in = (const Bytef *)in.rest.bytes, .avail_in = (uInt)in.rest.length };

    if (in.has_failed || (header & METHOD) != ZLIB)
        return false;
    int status = inflateInit2(&stream, header & NO_WRAPPER ? -MAX_WBITS : MAX_WBITS);

    for (out->length = 0; status == Z_OK && out->length <= size; out->length = stream.total_out) {
        stream.avail_out = (uInt)MIN(size - out->length + 1, STEP_BYTES);
        stream.next_out = (Bytef *)buffer_reserve(out, stream.avail_out);
        status = inflate(&stream, Z_NO_FLUSH);
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END && out->length == size;
}

void payload_reader_start(struct payload_reader *reader, const struct payload_event *payload)
{
    if (!reader->context)
        reader->context = ZSTD_createDCtx();
    ZSTD_DCtx_reset(reader->context, ZSTD_reset_session_only);
    reader->is_in_frame = false;
    reader->compressed = payload->is_compressed ? payload->events : TEXT("");
    reader->events = payload->is_compressed ? TEXT("") : payload->events;
}

/* Keeps the start of an event that is not whole yet, and adds to it. */
static bool decompress_more(struct payload_reader *reader)
{
    struct buffer *window = &reader->window;

    if (reader->events.length && reader->events.bytes != window->bytes)
        memmove(window->bytes, reader->events.bytes, reader->events.length);
    window->length = reader->events.length;
    ZSTD_inBuffer in = { reader->compressed.bytes, reader->compressed.length, 0 };
    ZSTD_outBuffer out = { buffer_reserve(window, STEP_BYTES), STEP_BYTES, 0 };
    const size_t status = ZSTD_decompressStream(reader->context, &out, &in);

    window->length += out.pos;
    reader->events = buffer_text(window);
    reader->compressed = text_slice(reader->compressed, in.pos, in.size);
    reader->is_in_frame = status != 0;
    return !ZSTD_isError(status) && (in.pos || out.pos);
}

bool payload_reader_next(struct payload_reader *reader, struct text *out)
{
    while (reader->events.length < MAX(event_size(reader->events), EVENT_HEADER_BYTES)) {
        if (!reader->compressed.length && !reader->is_in_frame) {
            *out = TEXT("");
            return !reader->events.length;
        }
        if (!decompress_more(reader))
            return false;
    }
    *out = text_slice(reader->events, 0, event_size(reader->events));
    reader->events = text_slice(reader->events, out->length, reader->events.length);
    return out->length > 0;
}

void payload_reader_free(struct payload_reader *reader)
{
    ZSTD_freeDCtx(reader->context);
    buffer_free(&reader->window);
}
