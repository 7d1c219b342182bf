/* Bytes coming in, and bytes going out. One thread at a time may use either. */
#ifndef LADE_STREAM_H
#define LADE_STREAM_H
#include <stdint.h>

#include "base/error.h"
#include "base/text.h"

/* First member of each kind of stream. */
struct stream {
    const struct stream_methods *methods;
};

struct stream_methods {
    /* May read short; *got is 0 only at the end. Needs capacity > 0. */
    bool (*read)(struct stream *stream, void *bytes, size_t capacity, size_t *got,
                 struct lade_error *err);
    /*
     * Optional: NULL where the stream cannot seek. A remote stream then fetches what the next read
     * has room for, and runs ahead again only if its reader goes on from there.
     */
    bool (*seek)(struct stream *stream, uint64_t offset, struct lade_error *err);
    void (*close)(struct stream *stream);
};

/* Reads short only at the end. */
bool stream_fill(struct stream *stream, void *bytes, size_t capacity, size_t *got,
                 struct lade_error *err);
void stream_close(struct stream *stream);
/* A seekable stream over text that outlives it. */
struct stream *stream_of_text(struct text text);

/* First member of each kind of output. What it writes appears whole at commit, or never. */
struct output {
    const struct output_methods *methods;
};

struct output_methods {
    bool (*write)(struct output *output, struct text bytes, struct lade_error *err);
    bool (*commit)(struct output *output, struct lade_error *err);
    void (*close)(struct output *output);
};

void output_close(struct output *output);
#endif
