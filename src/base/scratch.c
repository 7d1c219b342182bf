#include "base/scratch.h"

#include <stdio.h>
#include <unistd.h>

#include "base/files.h"
#include "base/memory.h"

struct scratch {
    struct stream base;
    FILE *file;
    uint64_t size, position;
};

bool error_scratch(struct lade_error *err)
{
    error_errno(err, "cannot use a temporary file");
    return error_hint(err, "Set TMPDIR to a folder with room.");
}

bool scratch_open(struct scratch **out, struct lade_error *err)
{
    int descriptor;

    if (!open_scratch_file(NULL, &descriptor, err))
        return false;
    *out = memory_new(sizeof **out);
    (*out)->file = fdopen(descriptor, "w");
    return true;
}

bool scratch_append(struct scratch *scratch, struct text bytes, struct lade_error *err)
{
    scratch->size += bytes.length;
    return fwrite(bytes.bytes, 1, bytes.length, scratch->file) == bytes.length ||
           error_scratch(err);
}

uint64_t scratch_size(const struct scratch *scratch)
{
    return scratch->size;
}

bool scratch_read(struct scratch *scratch, uint64_t offset, void *bytes, size_t size,
                  struct lade_error *err)
{
    if (fflush(scratch->file) != 0)
        return error_scratch(err);
    for (size_t got = 0; got < size;) {
        ssize_t count =
            pread(fileno(scratch->file), (char *)bytes + got, size - got, (off_t)(offset + got));

        if (count <= 0)
            return error_scratch(err);
        got += (size_t)count;
    }
    return true;
}

static bool read_stream(struct stream *stream, void *bytes, size_t capacity, size_t *got,
                        struct lade_error *err)
{
    struct scratch *self = (struct scratch *)stream;

    *got = MIN(capacity, self->size - self->position);
    self->position += *got;
    return scratch_read(self, self->position - *got, bytes, *got, err);
}

static bool seek_stream(struct stream *stream, uint64_t offset, struct lade_error *err)
{
    struct scratch *self = (struct scratch *)stream;

    (void)err;
    self->position = MIN(offset, self->size);
    return true;
}

static void close_stream(struct stream *stream)
{
    scratch_close((struct scratch *)stream);
}

struct stream *scratch_as_stream(struct scratch *scratch)
{
    static const struct stream_methods methods = { read_stream, seek_stream, close_stream };

    scratch->base.methods = &methods;
    return &scratch->base;
}

void scratch_close(struct scratch *scratch)
{
    if (scratch)
        fclose(scratch->file);
    free(scratch);
}
