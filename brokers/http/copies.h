/* Whole files, kept as they came, for a server that will not send the same file again. */
#ifndef LADE_HTTP_COPIES_H
#define LADE_HTTP_COPIES_H
#include "base/memory.h"
#include "brokers/broker.h"
#include "brokers/spill_buffer.h"

/* Bytes beyond these go to disk. A load has a broker, and so copies, for each of its URLs. */
#define COPIES_IN_MEMORY (64 * KiB)

struct copy {
    const char *url;
    uint64_t start, end; /* among the bytes */
};

/* It starts zeroed. */
struct copies {
    struct spill_buffer bytes;
    struct copy *items; /* ordered by URL */
    size_t count;
};

/* Adds to the copy that is being made. The three after it are about that one too. */
bool copies_add(struct copies *copies, struct text bytes, struct lade_error *err);
/* A version that depends on the content alone. */
bool copies_digest(const struct copies *copies, const struct cancel *cancel, struct arena *arena,
                   const char **version, struct lade_error *err);
/* The URL must outlive the copies, and sort after the others. */
void copies_keep(struct copies *copies, const char *url);
void copies_drop(struct copies *copies);

/* Whether copies_digest() gave this version, which may be NULL. */
bool version_is_digest(const char *version);
/* NULL if the file has no copy. */
struct stream *copies_read(const struct copies *copies, const struct file_entry *file,
                           const struct cancel *cancel);
/* The same for the only copy. The stream takes the copies over. */
struct stream *copies_into_stream(struct copies *copies, const struct file_entry *file,
                                  const struct cancel *cancel);
void copies_free(struct copies *copies);
#endif
