#include "codecs/zip_end.h"

#define LOCATOR_BYTES 20
#define ZIP64_END_BYTES 56

static uint64_t little_endian(const char *bytes, size_t size)
{
    uint64_t number = 0;

    while (size--)
        number = number << 8 | (unsigned char)bytes[size];
    return number;
}

/* bsdtar fills its last block with zeros, and web scripts often end a download with a line break.
 */
static bool is_padding(struct text rest)
{
    while (rest.length && !rest.bytes[rest.length - 1])
        rest.length--;
    return !text_trim(rest).length;
}

/* Where the record lies, less where the zip says that it does. It is at `at` in the tail. */
static uint64_t count_bytes_before(struct text tail, size_t at, uint64_t offset)
{
    const char *end = tail.bytes + at;

    if (at >= LOCATOR_BYTES && memcmp(end - LOCATOR_BYTES, "PK\6\7", 4) == 0)
        return offset - LOCATOR_BYTES - ZIP64_END_BYTES - little_endian(end - LOCATOR_BYTES + 8, 8);

    uint64_t directory_size = little_endian(end + 12, 4), directory = little_endian(end + 16, 4);

    /* Some writers let the offsets wrap around at 4 GiB. */
    return (uint32_t)(offset - directory_size - directory);
}

bool zip_end_find(struct text tail, uint64_t size, struct zip_end *out)
{
    for (size_t after = tail.length; after >= ZIP_END_BYTES; after--) {
        size_t at = after - ZIP_END_BYTES;

        if (memcmp(tail.bytes + at, "PK\5\6", 4) != 0)
            continue;
        size_t comment_end = after + little_endian(tail.bytes + at + 20, 2);

        if (comment_end > tail.length)
            continue;
        *out = (struct zip_end){
            .count = (uint16_t)little_endian(tail.bytes + at + 10, 2),
            .bytes_before = count_bytes_before(tail, at, size - tail.length + at),
            .is_followed = !is_padding(text_slice(tail, comment_end, tail.length)),
        };
        return true;
    }
    return false;
}
