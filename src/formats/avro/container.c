#include "formats/avro/container.h"

#include <inttypes.h>

#include "base/memory.h"
#include "formats/avro/varint.h"

#define READ_BYTES (64 * KiB)
#define MOST_SCHEMA_BYTES (4 * MiB)
#define MOST_HEADER_BYTES (64 * MiB)

bool error_add_block(struct lade_error *err, const struct avro_block *block)
{
    return error_add_place(err, "block %" PRIu64 " at byte %" PRIu64, block->number, block->offset);
}

static bool error_cut_short(const struct avro_container *file, struct lade_error *err)
{
    error_set(err, ERROR_DATA, "the Avro file is cut short after %" PRIu64 " bytes",
              file->offset + file->unused.length);
    return error_hint(err, "The file may still be being written, or its copy failed.");
}

/* Has at least so many bytes unused, unless the file ends first. */
static bool look_ahead(struct avro_container *file, size_t wanted, struct lade_error *err)
{
    const size_t kept = file->unused.length;
    size_t got;

    if (kept >= wanted)
        return true;
    char *bytes = buffer_reserve(&file->ahead, READ_BYTES);

    if (kept)
        memmove(bytes, file->unused.bytes, kept);
    if (!cancel_check(file->cancel, err) ||
        !stream_fill(file->stream, bytes + kept, READ_BYTES - kept, &got, err))
        return false;
    file->unused = (struct text){ bytes, kept + got };
    return true;
}

/* Without `out` they are passed over. It grows only as bytes come, whatever size was claimed. */
static bool read_bytes(struct avro_container *file, uint64_t size, struct buffer *out,
                       struct lade_error *err)
{
    while (size) {
        if (!look_ahead(file, 1, err))
            return false;
        const size_t part = MIN(size, file->unused.length);

        if (!part)
            return error_cut_short(file, err);
        if (out)
            buffer_add(out, text_slice(file->unused, 0, part));
        file->unused = text_slice(file->unused, part, file->unused.length);
        file->offset += part;
        size -= part;
    }
    return true;
}

static bool read_long(struct avro_container *file, int64_t *out, struct lade_error *err)
{
    if (!look_ahead(file, LONGEST_VARINT, err))
        return false;
    const size_t before = file->unused.length;

    if (!avro_take_long(&file->unused, out))
        return before < LONGEST_VARINT ? error_cut_short(file, err)
                                       : error_damaged_avro("a number has too many bits", err);
    file->offset += before - file->unused.length;
    return true;
}

static bool read_length(struct avro_container *file, uint64_t *out, struct lade_error *err)
{
    int64_t length;

    if (!read_long(file, &length, err))
        return false;
    *out = (uint64_t)length;
    return length >= 0 || error_damaged_avro("a count or a length is negative", err);
}

/* A key or a value of the header's metadata. It replaces what `out` held, if that is given. */
static bool read_metadata_text(struct avro_container *file, struct buffer *out,
                               struct lade_error *err)
{
    uint64_t length;

    if (!read_length(file, &length, err))
        return false;
    if (length > MOST_HEADER_BYTES || file->offset > MOST_HEADER_BYTES ||
        (out && length > MOST_SCHEMA_BYTES))
        return error_set(err, ERROR_LIMIT,
                         "the Avro file is damaged, or has more than %zu MiB of schema or %zu MiB "
                         "of metadata",
                         MOST_SCHEMA_BYTES / MiB, MOST_HEADER_BYTES / MiB);
    if (out)
        out->length = 0;
    return read_bytes(file, length, out, err);
}

struct metadata {
    struct buffer key, schema, codec;
};

static bool read_entry(struct avro_container *file, struct metadata *metadata,
                       struct lade_error *err)
{
    if (!read_metadata_text(file, &metadata->key, err))
        return false;
    const struct text key = buffer_text(&metadata->key);

    if (text_equal(key, TEXT("avro.schema")))
        return read_metadata_text(file, &metadata->schema, err);
    if (text_equal(key, TEXT("avro.codec")))
        return read_metadata_text(file, &metadata->codec, err);
    return read_metadata_text(file, NULL, err);
}

/* A map comes in runs. A run with a negative count also states its size in bytes. */
static bool read_metadata(struct avro_container *file, struct metadata *metadata,
                          struct lade_error *err)
{
    for (;;) {
        int64_t count;
        uint64_t size;

        if (!read_long(file, &count, err))
            return false;
        if (count == 0)
            return true;
        if (count < 0 && !read_length(file, &size, err))
            return false;
        for (; count; count += count < 0 ? 1 : -1)
            if (!read_entry(file, metadata, err))
                return false;
    }
}

static bool read_magic(struct avro_container *file, struct lade_error *err)
{
    const struct text magic = TEXT(AVRO_MAGIC);

    if (!look_ahead(file, magic.length, err))
        return false;
    if (text_starts_with(file->unused, magic))
        return read_bytes(file, magic.length, NULL, err);
    if (text_starts_with(magic, file->unused))
        return error_cut_short(file, err);
    error_set(err, ERROR_DATA, "the file is not an Avro container file: it starts with \"%s\"",
              text_preview(text_slice(file->unused, 0, MIN(file->unused.length, 16))).string);
    return error_hint(err,
                      "Such a file starts with \"Obj\" and holds its schema. Avro as JSON, and "
                      "single messages as in Kafka, are other formats.");
}

static bool read_marker(struct avro_container *file, char marker[static SYNC_MARKER_BYTES],
                        struct lade_error *err)
{
    if (!look_ahead(file, SYNC_MARKER_BYTES, err))
        return false;
    if (file->unused.length < SYNC_MARKER_BYTES)
        return error_cut_short(file, err);
    memcpy(marker, file->unused.bytes, SYNC_MARKER_BYTES);
    return read_bytes(file, SYNC_MARKER_BYTES, NULL, err);
}

static bool read_header(struct avro_container *file, struct metadata *metadata, struct arena *arena,
                        struct lade_error *err)
{
    buffer_add_string(&metadata->codec, "null");
    if (!read_metadata(file, metadata, err) || !read_marker(file, file->marker, err))
        return false;
    if (!metadata->schema.length)
        return error_damaged_avro("it has no schema", err);
    return avro_codec_find(buffer_text(&metadata->codec), &file->codec, err) &&
           avro_schema_parse(buffer_text(&metadata->schema), arena, &file->schema, err);
}

bool avro_container_open(struct avro_container *file, struct arena *arena, struct lade_error *err)
{
    struct metadata metadata = { 0 };

    if (!read_magic(file, err))
        return false;
    bool ok = read_header(file, &metadata, arena, err);

    buffer_free(&metadata.key);
    buffer_free(&metadata.schema);
    buffer_free(&metadata.codec);
    return ok || error_add_place(err, "the header");
}

static bool read_block(struct avro_container *file, struct avro_block *block, struct buffer *data,
                       struct lade_error *err)
{
    char marker[SYNC_MARKER_BYTES];
    uint64_t size;

    /* As a block, these bytes would have a negative number of rows. */
    if (text_starts_with(file->unused, TEXT(AVRO_MAGIC))) {
        error_set(err, ERROR_DATA, "another Avro file starts within this one");
        return error_hint(err, "Avro files cannot be joined with cat. Load the separate files.");
    }
    if (!read_length(file, &block->rows, err) || !read_length(file, &size, err))
        return false;
    if (size > file->most_block_bytes)
        return error_large_block(file->most_block_bytes, err);
    block->size = size;
    if (!read_bytes(file, size, data, err) || !read_marker(file, marker, err))
        return false;
    return memcmp(marker, file->marker, sizeof marker) == 0 ||
           error_damaged_avro("a block does not end in the file's sync marker", err);
}

bool avro_container_next(struct avro_container *file, struct avro_block *out, struct buffer *data,
                         struct lade_error *err)
{
    *out = (struct avro_block){ 0 };
    if (!look_ahead(file, strlen(AVRO_MAGIC), err))
        return false;
    if (!file->unused.length)
        return true;
    out->number = ++file->blocks;
    out->offset = file->offset;
    return read_block(file, out, data, err) || error_add_block(err, out);
}

void avro_container_close(struct avro_container *file)
{
    buffer_free(&file->ahead);
}
