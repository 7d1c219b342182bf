#include "base/stream.h"

#include "base/memory.h"

bool stream_fill(struct stream *stream, void *bytes, size_t capacity, size_t *got,
                 struct lade_error *err)
{
    size_t more = 1;

    for (*got = 0; *got < capacity && more; *got += more)
        if (!stream->methods->read(stream, (char *)bytes + *got, capacity - *got, &more, err))
            return false;
    return true;
}

void stream_close(struct stream *stream)
{
    if (stream)
        stream->methods->close(stream);
}

void output_close(struct output *output)
{
    if (output)
        output->methods->close(output);
}

struct text_stream {
    struct stream base;
    struct text text;
    size_t offset;
};

static bool read_text(struct stream *stream, void *bytes, size_t capacity, size_t *got,
                      struct lade_error *err)
{
    struct text_stream *self = (struct text_stream *)stream;

    (void)err;
    *got = MIN(capacity, self->text.length - self->offset);
    if (*got)
        memcpy(bytes, self->text.bytes + self->offset, *got);
    self->offset += *got;
    return true;
}

static bool seek_text(struct stream *stream, uint64_t offset, struct lade_error *err)
{
    struct text_stream *self = (struct text_stream *)stream;

    (void)err;
    self->offset = MIN(offset, self->text.length);
    return true;
}

static void close_text(struct stream *stream)
{
    free(stream);
}

struct stream *stream_of_text(struct text text)
{
    static const struct stream_methods methods = { read_text, seek_text, close_text };
    struct text_stream *self = memory_new(sizeof *self);

    *self = (struct text_stream){ .base = { &methods }, .text = text };
    return &self->base;
}
