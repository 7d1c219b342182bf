/*
 * Cuts a stream of records into chunks that threads scan at once, though nobody knows where a
 * record starts until all before it is scanned.
 *
 * Each chunk ends where a record seems to end, and its scan begins on the guess that it starts
 * with one. The scan then waits for the chunk before it to tell how it ended. If that one left
 * bytes over, the guess was wrong: they are put in front, and the chunk is scanned again.
 */
#ifndef LADE_CHUNKS_H
#define LADE_CHUNKS_H
#include "base/memory.h"
#include "base/stream.h"

/* How far the scan of a stream has come. It starts zeroed. */
struct scan_state {
    uint64_t offset; /* kept by the chunks */
    uint64_t lines;  /* kept by the format, like `mode` */
    uint64_t mode;
};

struct chunk {
    struct block *block;
    struct text bytes;       /* within the block, so padded */
    bool is_first, is_last;  /* the first has lost its byte order mark */
    struct scan_state start; /* known once settled */
};

struct chunker;

/* The length up to where a record last seems to end, or 0 if none does. Any guess is safe. */
typedef size_t guess_end_function(const void *options, struct text bytes);

/* Borrows the stream. With 0 for `chunk_bytes` it takes the usual size. */
struct chunker *chunker_open(struct stream *stream, size_t chunk_bytes,
                             guess_end_function *guess_end, const void *options);
/* *out is NULL at the end, after one that `is_last` and may be empty. Chunks may outlive it. */
bool chunker_next(struct chunker *chunker, struct chunk **out, struct lade_error *err);
void chunker_close(struct chunker *chunker);

/*
 * Waits for the chunk before. *grew tells that `bytes` and `block` have changed, to start with what
 * that one left over. While a long record is being gathered they may instead have become empty;
 * the format scans them and passes on as ever.
 * Fails if that one was closed without passing on.
 */
bool chunk_settle(struct chunk *chunk, bool *grew, struct lade_error *err);
/* Tells the next chunk that whole records fill `used` bytes, and the state after them. */
void chunk_pass_on(struct chunk *chunk, size_t used, uint64_t lines, uint64_t mode);
void chunk_close(struct chunk *chunk);
#endif
