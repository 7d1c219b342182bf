/* The frame of an Avro container file: a header, and then blocks that each end in its marker. */
#ifndef LADE_AVRO_CONTAINER_H
#define LADE_AVRO_CONTAINER_H
#include "base/stream.h"
#include "formats/avro/compression.h"
#include "formats/avro/schema.h"

#define AVRO_MAGIC "Obj\x01"
#define SYNC_MARKER_BYTES 16

struct avro_container {
    /* The caller sets these three, and zeroes the rest. */
    struct stream *stream;
    const struct cancel *cancel;
    size_t most_block_bytes;

    const struct avro_type *schema;
    const struct avro_codec *codec;
    char marker[SYNC_MARKER_BYTES];
    struct buffer ahead; /* read from the stream */
    struct text unused;  /* the end of that */
    uint64_t offset;     /* in the file, of `unused` */
    uint64_t blocks;     /* read so far */
};

struct avro_block {
    uint64_t number, offset; /* from 1; and in the file, from 0 */
    uint64_t rows;
    size_t size; /* as stored */
};

/* The schema is in the arena. The container must be closed even after a failure. */
bool avro_container_open(struct avro_container *file, struct arena *arena, struct lade_error *err);
/* Appends the next block's stored bytes to `data`. At the end its number is 0. */
bool avro_container_next(struct avro_container *file, struct avro_block *out, struct buffer *data,
                         struct lade_error *err);
void avro_container_close(struct avro_container *file);
/* Adds the block to the error's place. Returns false. */
bool error_add_block(struct lade_error *err, const struct avro_block *block);
#endif
