#include "feed/share.h"

#define LONGEST_HEADER (64 * KiB)
#define BYTE_ORDER_MARK TEXT("\xEF\xBB\xBF")

struct share_stream {
    struct stream base;
    struct stream *file;
    uint64_t *lines;
    struct text head; /* what is left of it */
    uint64_t position, end;
    char bytes[LONGEST_HEADER];
};

/* NOT_FOUND if it is long, or has a blank line, which the format may or may not count. */
static size_t measure_header(struct text head, uint64_t lines)
{
    size_t length = lines && text_starts_with(head, BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.length : 0;

    while (lines--) {
        const char *end = memchr(head.bytes + length, '\n', head.length - length);

        if (!end || !text_trim(text_slice(head, length, (size_t)(end - head.bytes))).length)
            return NOT_FOUND;
        length = (size_t)(end - head.bytes) + 1;
    }
    return length;
}

/* Moves *offset on to where a line starts, or the file ends. It is not 0. */
static bool find_line_start(struct stream *file, uint64_t *offset, struct lade_error *err)
{
    char bytes[16 * KiB];
    const char *end = NULL;

    if (!file->methods->seek(file, --*offset, err))
        return false;
    for (size_t got = 1; got && !end; *offset += end ? (size_t)(end - bytes) + 1 : got) {
        if (!file->methods->read(file, bytes, sizeof bytes, &got, err))
            return false;
        end = memchr(bytes, '\n', got);
    }
    return true;
}

static bool find_bound(const struct stored_file *file, size_t index, size_t header, uint64_t *out,
                       struct lade_error *err)
{
    *out = index == file->share.count ? file->size : file->size / file->share.count * index;
    if (*out > header)
        return find_line_start(file->stream, out, err);
    *out = header;
    return true;
}

static bool read_share(struct stream *stream, void *bytes, size_t capacity, size_t *got,
                       struct lade_error *err)
{
    struct share_stream *self = (struct share_stream *)stream;

    *got = MIN(capacity, self->head.length ? self->head.length : self->end - self->position);
    if (self->head.length) {
        memcpy(bytes, self->head.bytes, *got);
        self->head = text_slice(self->head, *got, self->head.length);
        return true;
    }
    if (*got && !self->file->methods->read(self->file, bytes, *got, got, err))
        return false;
    size_t lines = 0;

    for (size_t i = 0; i < *got; i++)
        lines += ((const char *)bytes)[i] == '\n';
    *self->lines += lines;
    self->position += *got;
    return true;
}

static void close_share(struct stream *stream)
{
    free(stream);
}

bool share_open(const struct stored_file *file, uint64_t header_lines, uint64_t *lines,
                struct stream **out, struct lade_error *err)
{
    static const struct stream_methods methods = { read_share, NULL, close_share };
    struct share_stream *self = memory_new(sizeof *self);
    size_t got, index = file->share.index;

    self->base.methods = &methods;
    self->file = file->stream;
    self->lines = lines;
    *out = &self->base;
    if (!stream_fill(file->stream, self->bytes, sizeof self->bytes, &got, err))
        return false;
    size_t header = measure_header((struct text){ self->bytes, got }, header_lines);

    /* Then the first share is the whole file. */
    if (header == NOT_FOUND) {
        self->end = index ? 0 : file->size;
        return file->stream->methods->seek(file->stream, 0, err);
    }
    /* With a mark of its own, a share cannot lose one that belongs to its first line. */
    self->head = header || !index ? (struct text){ self->bytes, header } : BYTE_ORDER_MARK;
    return find_bound(file, index + 1, header, &self->end, err) &&
           find_bound(file, index, header, &self->position, err) &&
           file->stream->methods->seek(file->stream, self->position, err);
}
