#include "brokers/spill_buffer.h"

#include <assert.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <unistd.h>

#include "base/files.h"
#include "base/memory.h"

bool spill_buffer_add(struct spill_buffer *spill, struct text bytes, struct lade_error *err)
{
    size_t fitting = MIN(bytes.length, spill->most_in_memory - spill->memory.length);
    struct text rest = text_slice(bytes, fitting, bytes.length);

    buffer_add(&spill->memory, text_slice(bytes, 0, fitting));
    spill->size += fitting;
    if (!rest.length)
        return true;
    if (!spill->has_file && !open_scratch_file(NULL, &spill->descriptor, err))
        return false;
    spill->has_file = true;
    if (lseek(spill->descriptor, (off_t)(spill->size - spill->memory.length), SEEK_SET) < 0 ||
        !write_fully(spill->descriptor, rest))
        return error_errno(err, "cannot write to a scratch file");
    spill->size += rest.length;
    return true;
}

bool spill_buffer_read(const struct spill_buffer *spill, uint64_t offset, void *bytes,
                       size_t capacity, size_t *got, struct lade_error *err)
{
    size_t in_memory = spill->memory.length;

    *got = 0;
    if (offset >= spill->size || !capacity)
        return true;
    if (offset < in_memory) {
        *got = MIN(capacity, in_memory - offset);
        memcpy(bytes, spill->memory.bytes + offset, *got);
        return true;
    }
    ssize_t count = pread(spill->descriptor, bytes, MIN(capacity, spill->size - offset),
                          (off_t)(offset - in_memory));

    if (count <= 0)
        return error_errno(err, "cannot read a scratch file back");
    *got = (size_t)count;
    return true;
}

bool spill_buffer_sha256(const struct spill_buffer *spill, uint64_t offset,
                         const struct cancel *cancel, struct arena *arena, const char **hex,
                         struct lade_error *err)
{
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    unsigned char chunk[32 * KiB], digest[SHA256_DIGEST_LENGTH];
    struct buffer text = { 0 };
    bool ok = true;

    EVP_DigestInit(context, EVP_sha256());
    for (size_t got = 0; ok && offset < spill->size; offset += got) {
        ok = cancel_check(cancel, err) &&
             spill_buffer_read(spill, offset, chunk, sizeof chunk, &got, err);
        if (ok)
            EVP_DigestUpdate(context, chunk, got);
    }
    EVP_DigestFinal(context, digest, NULL);
    EVP_MD_CTX_free(context);
    buffer_add_hex(&text, digest, sizeof digest);
    *hex = buffer_finish(&text, arena).bytes;
    return ok;
}

void spill_buffer_cut(struct spill_buffer *spill, uint64_t size)
{
    assert(size <= spill->size);
    spill->size = size;
    spill->memory.length = MIN(spill->memory.length, size);
    if (!size)
        spill_buffer_free(spill);
}

void spill_buffer_free(struct spill_buffer *spill)
{
    if (spill->has_file)
        close(spill->descriptor);
    buffer_free(&spill->memory);
    *spill = (struct spill_buffer){ .most_in_memory = spill->most_in_memory };
}
