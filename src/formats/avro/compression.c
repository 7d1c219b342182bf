#include "formats/avro/compression.h"

#include <endian.h>
#include <snappy-c.h>
#include <zlib.h>

#include "codecs/decoding.h"

enum packing { PACKED_NOT, PACKED_SNAPPY, PACKED_ONE_FRAME, PACKED_FRAMES };

static const struct avro_codec {
    struct codec base;
    enum packing packing;
} codecs[] = {
    { { .name = "null" }, PACKED_NOT },
    /* Apache's Python library leaves three bytes of zlib's checksum after the frame. */
    { { "deflate", .decode_frame = decode_raw_deflate }, PACKED_ONE_FRAME },
    { { .name = "snappy" }, PACKED_SNAPPY },
    { { "bzip2", .decode_frame = decode_bzip2 }, PACKED_FRAMES },
    { { "xz", .decode_frame = decode_xz }, PACKED_FRAMES },
    { { "zstandard", .decode_frame = decode_zstd }, PACKED_FRAMES },
};

bool avro_codec_find(struct text name, const struct avro_codec **out, struct lade_error *err)
{
    for (*out = codecs; *out < codecs + COUNT(codecs); ++*out)
        if (text_equal(name, text_of((*out)->base.name)))
            return true;
    error_set(err, ERROR_UNSUPPORTED, "the Avro codec \"%s\" is not supported",
              text_preview(name).string);
    return error_hint(err, "Write the file with null, deflate, snappy, bzip2, xz or zstandard.");
}

bool error_large_block(size_t most_bytes, struct lade_error *err)
{
    error_set(err, ERROR_LIMIT, "a block of the Avro file is longer than the limit of %zu bytes",
              most_bytes);
    return error_hint(err, "Unless the file is damaged, raise the property \"max_record_bytes\", "
                           "or write the file in smaller blocks.");
}

bool error_damaged_avro(const char *flaw, struct lade_error *err)
{
    error_set(err, ERROR_DATA, "the Avro file is damaged: %s", flaw);
    return error_hint(err, "Fetch or make the file again.");
}

/* The CRC-32 of the content follows, with its highest byte first. */
static bool decompress_snappy(struct text in, size_t most_bytes, struct buffer *out,
                              struct lade_error *err)
{
    static const char no_snappy[] = "a block does not decompress with snappy";
    uint32_t checksum;
    size_t length;

    if (in.length < sizeof checksum)
        return error_damaged_avro(no_snappy, err);
    in.length -= sizeof checksum;
    memcpy(&checksum, in.bytes + in.length, sizeof checksum);
    if (snappy_uncompressed_length(in.bytes, in.length, &length) != SNAPPY_OK)
        return error_damaged_avro(no_snappy, err);
    if (length > most_bytes)
        return error_large_block(most_bytes, err);
    if (snappy_uncompress(in.bytes, in.length, buffer_reserve(out, length), &length) != SNAPPY_OK)
        return error_damaged_avro(no_snappy, err);
    out->length = length;
    return crc32_z(0, (const Bytef *)out->bytes, length) == be32toh(checksum) ||
           error_damaged_avro("a block's checksum does not match", err);
}

static bool decompress_frames(const struct avro_codec *codec, struct text in, size_t most_bytes,
                              const struct cancel *cancel, struct buffer *out,
                              struct lade_error *err)
{
    bool ok;

    do
        ok = decode_in_memory(&codec->base, &in, most_bytes, cancel, out, err);
    while (ok && in.length && codec->packing == PACKED_FRAMES);
    if (ok)
        return true;
    if (err->code == ERROR_LIMIT && out->length > most_bytes)
        return error_large_block(most_bytes, err);
    if (err->code != ERROR_DATA)
        return false;
    /* The codec's own words are about a whole file, and COMPRESS_TYPE. */
    struct buffer flaw = { 0 };

    buffer_printf(&flaw, "a block does not decompress with %s", codec->base.name);
    error_damaged_avro(buffer_string(&flaw), err);
    buffer_free(&flaw);
    return false;
}

bool avro_decompress(const struct avro_codec *codec, size_t most_bytes, const struct cancel *cancel,
                     struct buffer *room, struct text *bytes, struct lade_error *err)
{
    if (codec->packing == PACKED_NOT || !bytes->length)
        return true;
    room->length = 0;
    bool ok = codec->packing == PACKED_SNAPPY
                  ? decompress_snappy(*bytes, most_bytes, room, err)
                  : decompress_frames(codec, *bytes, most_bytes, cancel, room, err);

    *bytes = buffer_text(room);
    return ok;
}
