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

struct download download_of_whole(const struct file_entry *file, const struct cancel *cancel,
                                  bool (*deliver)(struct download *, struct text,
                                                  struct lade_error *))
{
    return (struct download){
        .file = file, .cancel = cancel, .end = SIZE_UNKNOWN, .deliver = deliver, .is_whole = true
    };
}

bool error_download_misplaced(struct lade_error *err, const char *url)
{
    return error_set(err, ERROR_IO, "the server sent the wrong part of \"%s\"", url);
}

bool error_download_cut(struct lade_error *err, const char *url)
{
    return error_set(err, ERROR_IO, "the server stopped sending \"%s\" before its end", url);
}

bool download_take(struct download *download, struct text *bytes, struct lade_error *err)
{
    struct text skipped = take_front(bytes, download->to_skip);
    struct text wanted = take_front(bytes, download->end - download->offset);

    if (bytes->length && download->refuses_excess)
        return error_download_misplaced(err, download->file->url);
    download->to_skip -= skipped.length;
    if (download->is_whole) {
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

    bool is_at_end =
        end == SIZE_UNKNOWN ? download->offset >= download->promised_size : download->offset == end;

    return (is_at_end && !download->to_skip) || error_download_cut(err, download->file->url);
}

bool download_asks_for_range(const struct web_call *call)
{
    if (call->omits_range)
        return false;
    return call->download ? call->download->end != SIZE_UNKNOWN : call->wants_headers_only;
}

void download_add_range(struct web_call *call)
{
    const struct download *download = call->download;

    if (!download_asks_for_range(call))
        return;
    web_add_header(call, "Range",
                   download ? arena_printf(&call->arena, "bytes=%" PRIu64 "-%" PRIu64,
                                           download->offset, download->end - 1)
                            : "bytes=0-0");
}

bool download_version_is_strong(const char *version)
{
    return version && !text_starts_with(text_of(version), TEXT("W/"));
}

const char *download_version_of_tag(struct arena *arena, const char *tag)
{
    struct text text = text_of(tag);

    if (text.length > 1 && tag[0] == '"' && tag[text.length - 1] == '"')
        text = text_slice(text, 1, text.length - 1);
    return arena_text(arena, text).bytes;
}

/* Where the body lies in the file. What the response does not say is SIZE_UNKNOWN. */
struct extent {
    uint64_t start, length, file_size;
};

static struct extent extent_of(const struct web_call *call)
{
    const char *range = web_header(call, "Content-Range");
    const char *length = web_header(call, "Content-Length");
    struct extent extent = { 0, SIZE_UNKNOWN, SIZE_UNKNOWN };
    uint64_t last;

    if (length && !web_header(call, "Transfer-Encoding"))
        sscanf(length, "%" SCNu64, &extent.length);
    /* Some servers answer a range with the status 200. */
    bool has_range = range && sscanf(range, "bytes %" SCNu64 "-%" SCNu64 "/%" SCNu64, &extent.start,
                                     &last, &extent.file_size) >= 2;
    bool fits = has_range && last >= extent.start && last < extent.file_size &&
                (extent.length == SIZE_UNKNOWN || extent.length == last - extent.start + 1);

    if (fits)
        return extent;
    if (call->response.status == PARTIAL_CONTENT)
        return (struct extent){ SIZE_UNKNOWN, SIZE_UNKNOWN, SIZE_UNKNOWN };
    return (struct extent){ 0, extent.length, extent.length };
}

struct file_entry download_describe(struct web_call *call)
{
    const char *tag = web_header(call, "ETag"), *modified = web_header(call, "Last-Modified");
    struct file_entry file = { .size = extent_of(call).file_size };

    if (tag)
        file.version = download_version_of_tag(&call->arena, tag);
    else if (modified && file.size != SIZE_UNKNOWN)
        file.version = arena_printf(&call->arena, "%" PRIu64 "@%s", file.size, modified);
    return file;
}

/* Other encodings are those of files that lade can be told to unpack. */
static bool check_encoding(const struct web_call *call, struct lade_error *err)
{
    const char *encoding = web_header(call, "Content-Encoding");

    if (!encoding || !text_is(text_of(encoding), "br"))
        return true;
    error_set(err, ERROR_UNSUPPORTED,
              "\"%s\" comes with the Content-Encoding \"br\", which is not supported",
              call->download->file->url);
    return error_hint(err, "Have it served as it is, or with gzip.");
}

bool download_accept(struct web_call *call, struct lade_error *err)
{
    struct download *download = call->download;

    if (!download)
        return true;
    const struct file_entry *listed = download->file;
    struct file_entry sent = download_describe(call);
    uint64_t start = extent_of(call).start;
    bool may_end_unseen = call->response.status == PARTIAL_CONTENT && sent.size == SIZE_UNKNOWN &&
                          listed->size == SIZE_UNKNOWN;

    if (start > (download->is_whole ? 0 : download->offset) || may_end_unseen)
        return error_download_misplaced(err, listed->url);
    if (!check_encoding(call, err))
        return false;
    if (listed->version && (!sent.version || strcasecmp(sent.version, listed->version) != 0))
        return error_file_changed(err, listed->url);
    if (listed->size != SIZE_UNKNOWN && sent.size != SIZE_UNKNOWN && sent.size != listed->size)
        return error_file_changed(err, listed->url);
    if (sent.size != SIZE_UNKNOWN)
        download->promised_size = sent.size;
    download->to_skip = download->offset - start;
    download->skipped_sum = 0;
    return true;
}

bool download_missed_its_file(const struct web_call *call)
{
    long status = call->response.status;

    return call->download && !call->download->is_unlisted &&
           (status == NOT_THERE || status == PRECONDITION_FAILED || status == BAD_RANGE);
}

bool download_probe(struct web_call *call, struct file_entry *file, struct lade_error *err)
{
    call->wants_headers_only = true;
    bool ok = web_call_run(call, err);

    /* An empty file has no first byte. */
    if (!ok && call->response.status == BAD_RANGE) {
        call->omits_range = true;
        ok = web_call_run(call, err);
    }
    if (ok) {
        struct file_entry sent = download_describe(call);

        file->size = sent.size;
        file->version = sent.version;
    }
    return ok;
}
