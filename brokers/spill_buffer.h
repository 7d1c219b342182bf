/* Bytes that wait in memory up to a limit, and beyond it in a scratch file. */
#ifndef LADE_SPILL_BUFFER_H
#define LADE_SPILL_BUFFER_H
#include "base/buffer.h"
#include "base/cancel.h"

/* It starts zeroed, but for the limit. */
struct spill_buffer {
    size_t most_in_memory;
    uint64_t size;
    struct buffer memory;
    bool has_file;
    int descriptor;
};

bool spill_buffer_add(struct spill_buffer *spill, struct text bytes, struct lade_error *err);
/* May read short; *got is 0 only at the end. Threads may read side by side. */
bool spill_buffer_read(const struct spill_buffer *spill, uint64_t offset, void *bytes,
                       size_t capacity, size_t *got, struct lade_error *err);
/* Of the bytes from that offset on, in hexadecimal. */
bool spill_buffer_sha256(const struct spill_buffer *spill, uint64_t offset,
                         const struct cancel *cancel, struct arena *arena, const char **hex,
                         struct lade_error *err);
/* Drops all but the first `size` bytes. */
void spill_buffer_cut(struct spill_buffer *spill, uint64_t size);
void spill_buffer_free(struct spill_buffer *spill);
#endif
