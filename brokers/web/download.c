#include "brokers/web/download.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>
#include <zlib.h>

#include "base/memory.h"

enum { PARTIAL_CONTENT = 206, NOT_THERE = 404, PRECONDITION_FAILED = 412, BAD_RANGE = 416 };

static struct text take_front(struct text *bytes, uint64_t most)
{
    struct text front = text_slice(*bytes, 0, MIN(bytes->length, most));

    *bytes = text_slice(*bytes, front.length, bytes->length);
    return front;
}

static unsigned long add_to_sum(unsigned long sum, struct text bytes)
{
    return crc32_z(sum, (const unsigned char *)bytes.bytes, bytes.length);
}

bool download_take(struct download *download, struct text *bytes, struct lade_error *err)
{
    struct text skipped = take_front(bytes, download->to_skip);
    struct text wanted = take_front(bytes, download->end - download->offset);

    download->to_skip -= skipped.length;
    if (!download->file->version) {
        download->skipped_sum = add_to_sum(download->skipped_sum, skipped);
        if (skipped.length && !download->to_skip &&
            download->skipped_sum != download->delivered_sum)
            return error_file_changed(err, download->file->url);
        download->delivered_sum = add_to_sum(download->delivered_sum, wanted);
    }
    if (!download->deliver(download, wanted, err))
        return false;
    download->offset += wanted.length;
    return download->offset <= download->file->size || error_file_changed(err, download->file->url);
}

bool download_check_complete(const struct download *download, struct lade_error *err)
{
    uint64_t end = MIN(download->end, download->file->size);

    if (!download->to_skip && (end == SIZE_UNKNOWN || download->offset == end))
        return true;
    return error_set(err, ERROR_IO, "the server stopped sending \"%s\" before its end",
                     download->file->url);
}

void download_add_range(struct web_call *call)
{
    const struct download *download = call->download;

    if (download && download->end != SIZE_UNKNOWN)
        web_add_header(call, "Range",
                       arena_printf(&call->arena, "bytes=%" PRIu64 "-%" PRIu64, download->offset,
                                    download->end - 1));
    else if (call->wants_headers_only)
        web_add_header(call, "Range", "bytes=0-0");
}

const char *download_version_of_tag(struct arena *arena, const char *tag)
{
    struct text text = text_of(tag);

    if (text.length > 1 && tag[0] == '"' && tag[text.length - 1] == '"')
        text = text_slice(text, 1, text.length - 1);
    return arena_text(arena, text).bytes;
}

/* Gives the size and version of the whole file. Returns where in it the body starts. */
static uint64_t describe(struct web_call *call, struct file_entry *file)
{
    const char *range = web_header(call, "Content-Range"), *tag = web_header(call, "ETag");
    const char *length = web_header(call, "Content-Length");
    const char *modified = web_header(call, "Last-Modified");
    uint64_t start = 0;

    file->size = SIZE_UNKNOWN;
    if (call->response.status == PARTIAL_CONTENT) {
        start = SIZE_UNKNOWN;
        if (range)
            sscanf(range, "bytes %" SCNu64 "-%*[0-9]/%" SCNu64, &start, &file->size);
    } else if (length) {
        sscanf(length, "%" SCNu64, &file->size);
    }
    file->version = NULL;
    if (tag)
        file->version = download_version_of_tag(&call->arena, tag);
    else if (modified && file->size != SIZE_UNKNOWN)
        file->version = arena_printf(&call->arena, "%" PRIu64 "@%s", file->size, modified);
    return start;
}

bool download_accept(struct web_call *call, struct lade_error *err)
{
    struct download *download = call->download;
    struct file_entry sent;

    if (!download)
        return true;
    const struct file_entry *listed = download->file;
    uint64_t start = describe(call, &sent);

    if (start > download->offset)
        return error_set(err, ERROR_IO, "the server sent the wrong part of \"%s\"", listed->url);
    if (listed->version && (!sent.version || strcasecmp(sent.version, listed->version) != 0))
        return error_file_changed(err, listed->url);
    if (listed->size != SIZE_UNKNOWN && sent.size != SIZE_UNKNOWN && sent.size != listed->size)
        return error_file_changed(err, listed->url);
    download->to_skip = download->offset - start;
    download->skipped_sum = 0;
    return true;
}

bool download_missed_its_file(const struct web_call *call)
{
    long status = call->response.status;

    return call->download &&
           (status == NOT_THERE || status == PRECONDITION_FAILED || status == BAD_RANGE);
}

bool download_probe(struct web_call *call, struct file_entry *file, struct lade_error *err)
{
    call->wants_headers_only = true;
    bool ok = web_call_run(call, err);

    /* An empty file has no first byte. */
    if (!ok && call->response.status == BAD_RANGE) {
        call->wants_headers_only = false;
        ok = web_call_run(call, err);
    }
    if (ok)
        describe(call, file);
    return ok;
}
