/* The file format of lzop and of Hadoop's LzopCodec. liblzo2 decodes only the blocks inside it. */
#include <lzo/lzo1x.h>
#include <zlib.h>

#include "base/buffer.h"
#include "codecs/decoding.h"

#define MAGIC "\x89LZO\0\r\n\x1A\n"
#define FIRST_MODERN_VERSION 0x0940
#define LAST_LZO1X_METHOD 3
#define LARGEST_BLOCK (64 * MiB)

enum flag {
    PLAIN_ADLER32 = 0x1,
    PACKED_ADLER32 = 0x2,
    HAS_EXTRA_FIELD = 0x40,
    PLAIN_CRC32 = 0x100,
    PACKED_CRC32 = 0x200,
    IS_MULTIPART = 0x400,
    HAS_FILTER = 0x800,
    HEADER_CRC32 = 0x1000,
};

/* The header from after the magic up to the file name. Numbers are big-endian. */
struct header {
    unsigned char version[2], library_version[2], version_needed[2], method, level;
    unsigned char flags[4], mode[4], time[8], name_length;
};

struct checksums {
    bool has_adler32, has_crc32;
    uint32_t adler32, crc32;
};

static uint32_t big_endian(const unsigned char *bytes, size_t size)
{
    uint32_t number = 0;

    for (size_t i = 0; i < size; i++)
        number = number << 8 | bytes[i];
    return number;
}

static bool read_number(struct decoding *decoding, uint32_t *number)
{
    unsigned char bytes[4];

    if (!decoding_read(decoding, bytes, sizeof bytes))
        return false;
    *number = big_endian(bytes, sizeof bytes);
    return true;
}

static bool read_checksums(struct decoding *decoding, bool has_adler32, bool has_crc32,
                           struct checksums *sums)
{
    *sums = (struct checksums){ .has_adler32 = has_adler32, .has_crc32 = has_crc32 };
    return (!has_adler32 || read_number(decoding, &sums->adler32)) &&
           (!has_crc32 || read_number(decoding, &sums->crc32));
}

static bool verify(struct decoding *decoding, struct checksums sums, const void *bytes, size_t size)
{
    if ((sums.has_adler32 && adler32_z(1, bytes, size) != sums.adler32) ||
        (sums.has_crc32 && crc32_z(0, bytes, size) != sums.crc32))
        return decoding_damaged(decoding, "a checksum does not match");
    return true;
}

static bool read_header(struct decoding *decoding, uint32_t *flags)
{
    char magic[sizeof MAGIC - 1];
    struct {
        struct header fixed;
        char name[UINT8_MAX];
    } header;
    struct checksums sums;

    if (!decoding_read(decoding, magic, sizeof magic))
        return false;
    if (memcmp(magic, MAGIC, sizeof magic) != 0)
        return decoding_damaged(decoding, "a header is not recognised");
    if (!decoding_read(decoding, &header.fixed, sizeof header.fixed))
        return false;
    *flags = big_endian(header.fixed.flags, 4);
    if (big_endian(header.fixed.version, 2) < FIRST_MODERN_VERSION ||
        header.fixed.method > LAST_LZO1X_METHOD ||
        *flags & (HAS_EXTRA_FIELD | IS_MULTIPART | HAS_FILTER))
        return error_set(
            decoding->err, ERROR_UNSUPPORTED,
            "the lzop file has a version, method, filter or field that is not supported");
    return decoding_read(decoding, header.name, header.fixed.name_length) &&
           read_checksums(decoding, !(*flags & HEADER_CRC32), *flags & HEADER_CRC32, &sums) &&
           verify(decoding, sums, &header, sizeof header.fixed + header.fixed.name_length);
}

/* A block that would not shrink is stored as it is. */
static bool decode_block(struct decoding *decoding, uint32_t flags, size_t size,
                         struct buffer *space)
{
    struct checksums plain_sums, packed_sums = { 0 };
    uint32_t packed_size;

    if (!read_number(decoding, &packed_size))
        return false;
    if (size > LARGEST_BLOCK || packed_size > size)
        return decoding_damaged(decoding, "a block has an impossible size");

    bool is_packed = packed_size < size;
    unsigned char *plain = (unsigned char *)buffer_reserve(space, size + packed_size);
    unsigned char *packed = is_packed ? plain + size : plain;
    lzo_uint made = size;

    if (!read_checksums(decoding, flags & PLAIN_ADLER32, flags & PLAIN_CRC32, &plain_sums) ||
        (is_packed &&
         !read_checksums(decoding, flags & PACKED_ADLER32, flags & PACKED_CRC32, &packed_sums)) ||
        !decoding_read(decoding, packed, packed_size) ||
        !verify(decoding, packed_sums, packed, packed_size))
        return false;
    if (is_packed && (lzo1x_decompress_safe(packed, packed_size, plain, &made, NULL) != LZO_E_OK ||
                      made != size))
        return decoding_damaged(decoding, "a block does not decode");
    return verify(decoding, plain_sums, plain, size) && decoding_write(decoding, plain, size);
}

bool decode_lzop(struct decoding *decoding)
{
    struct buffer space = { 0 };
    uint32_t flags = 0, size;
    bool ok = read_header(decoding, &flags);

    while (ok && (ok = read_number(decoding, &size)) && size)
        ok = decode_block(decoding, flags, size, &space);
    buffer_free(&space);
    return ok;
}
