#include "formats/chunks.h"

#include <pthread.h>

#include "formats/encoding.h"

/* With the columns cut from it, a chunk of this size stays in a core's second-level cache. */
#define USUAL_CHUNK_BYTES (256 * KiB)
#define LONGEST_BYTE_ORDER_MARK 4

/* The bytes of a record that has not ended yet. */
struct leftover {
    struct block *block; /* NULL if there are none */
    struct text bytes;
    size_t scanned;  /* their length when a scan last found no end in them */
    bool is_private; /* they start a block that nobody else has seen, so they can grow in place */
};

/* What one chunk tells the next. */
struct handover {
    pthread_mutex_t mutex;
    pthread_cond_t decided;
    enum outcome { PENDING, PASSED, ABANDONED } outcome;
    atomic_int holders;
    struct scan_state state;
    struct leftover leftover;
};

struct linked_chunk {
    struct chunk base;
    struct handover *before, *after; /* each is NULL once it has served */
};

struct chunker {
    struct stream *stream;
    size_t chunk_bytes;
    guess_end_function *guess_end;
    const void *options;
    struct block *block; /* of the latest chunk */
    struct text tail;    /* what that block holds after its chunk */
    struct handover *latest;
    bool has_begun, has_ended;
};

/* Held by the chunks on both sides. */
static struct handover *handover_new(void)
{
    struct handover *handover = memory_new(sizeof *handover);

    pthread_mutex_init(&handover->mutex, NULL);
    pthread_cond_init(&handover->decided, NULL);
    atomic_init(&handover->holders, 2);
    return handover;
}

static void handover_release(struct handover *handover)
{
    if (!handover || atomic_fetch_sub(&handover->holders, 1) > 1)
        return;
    block_release(handover->leftover.block);
    pthread_cond_destroy(&handover->decided);
    pthread_mutex_destroy(&handover->mutex);
    free(handover);
}

static enum outcome handover_await(struct handover *handover)
{
    pthread_mutex_lock(&handover->mutex);
    while (handover->outcome == PENDING)
        pthread_cond_wait(&handover->decided, &handover->mutex);
    enum outcome outcome = handover->outcome;
    pthread_mutex_unlock(&handover->mutex);
    return outcome;
}

static void tell_next(struct linked_chunk *self, enum outcome outcome)
{
    if (!self->after)
        return;
    pthread_mutex_lock(&self->after->mutex);
    self->after->outcome = outcome;
    pthread_cond_signal(&self->after->decided);
    pthread_mutex_unlock(&self->after->mutex);
    handover_release(self->after);
    self->after = NULL;
}

struct chunker *chunker_open(struct stream *stream, size_t chunk_bytes,
                             guess_end_function *guess_end, const void *options)
{
    struct chunker *chunker = memory_new(sizeof *chunker);

    chunker->stream = stream;
    chunker->chunk_bytes = chunk_bytes ? chunk_bytes : USUAL_CHUNK_BYTES;
    chunker->guess_end = guess_end;
    chunker->options = options;
    return chunker;
}

/* Replaces the chunker's block by one that holds its tail and then new bytes, all as the tail. */
static bool read_block(struct chunker *chunker, struct lade_error *err)
{
    size_t wanted = MAX(chunker->chunk_bytes, chunker->has_begun ? 1 : LONGEST_BYTE_ORDER_MARK);
    size_t kept = chunker->tail.length, got;
    struct block *block = block_new(kept + wanted);

    if (!stream_fill(chunker->stream, block->bytes + kept, wanted, &got, err)) {
        block_release(block);
        return false;
    }
    if (kept)
        memcpy(block->bytes, chunker->tail.bytes, kept);
    chunker->has_ended = got < wanted;
    if (chunker->has_ended)
        block = block_resize(block, kept + got);
    block_release(chunker->block);
    chunker->block = block;
    chunker->tail = (struct text){ block->bytes, block->size };
    return chunker->has_begun || strip_byte_order_mark(&chunker->tail, err);
}

static struct text cut_tail(struct chunker *chunker)
{
    struct text all = chunker->tail;
    size_t length = chunker->has_ended ? 0 : chunker->guess_end(chunker->options, all);

    /* Long records grow as leftovers, where they are not copied once for each chunk. */
    if (length == 0 || all.length - length > chunker->chunk_bytes)
        length = all.length;
    chunker->tail = text_slice(all, length, all.length);
    return text_slice(all, 0, length);
}

bool chunker_next(struct chunker *chunker, struct chunk **out, struct lade_error *err)
{
    *out = NULL;
    if (chunker->has_ended)
        return true;
    if (!read_block(chunker, err))
        return false;

    struct linked_chunk *self = memory_new(sizeof *self);

    self->base.block = block_hold(chunker->block);
    self->base.bytes = cut_tail(chunker);
    self->base.is_first = !chunker->has_begun;
    self->base.is_last = chunker->has_ended;
    self->before = chunker->latest;
    self->after = chunker->latest = chunker->has_ended ? NULL : handover_new();
    chunker->has_begun = true;
    *out = &self->base;
    return true;
}

void chunker_close(struct chunker *chunker)
{
    if (!chunker)
        return;
    handover_release(chunker->latest);
    block_release(chunker->block);
    free(chunker);
}

static void leftover_append(struct leftover *leftover, struct text more, size_t spare)
{
    size_t kept = leftover->bytes.length, length = kept + more.length;

    if (!leftover->is_private) {
        struct block *copy = block_new(length + spare);

        memcpy(copy->bytes, leftover->bytes.bytes, kept);
        block_release(leftover->block);
        leftover->block = copy;
        leftover->is_private = true;
    } else if (spare == 0 || leftover->block->size < length) {
        leftover->block = block_resize(leftover->block, length + spare);
    }
    memcpy(leftover->block->bytes + kept, more.bytes, more.length);
    leftover->bytes = (struct text){ leftover->block->bytes, length };
}

/*
 * Puts the leftover in front of the chunk. Scanning a long record anew with each chunk would take
 * quadratic time, so until the leftover has doubled, the chunk only adds to it and is left empty.
 */
static void take_leftover(struct linked_chunk *self, struct leftover leftover)
{
    struct chunk *chunk = &self->base;
    size_t length = leftover.bytes.length + chunk->bytes.length, doubled = 2 * leftover.scanned;

    if (length < doubled && !chunk->is_last) {
        leftover_append(&leftover, chunk->bytes, doubled - length);
        chunk->bytes.length = 0;
        self->after->state = chunk->start;
        self->after->leftover = leftover;
        tell_next(self, PASSED);
    } else {
        leftover_append(&leftover, chunk->bytes, 0);
        block_release(chunk->block);
        chunk->block = leftover.block;
        chunk->bytes = leftover.bytes;
    }
}

bool chunk_settle(struct chunk *chunk, bool *grew, struct lade_error *err)
{
    struct linked_chunk *self = (struct linked_chunk *)chunk;
    struct handover *before = self->before;

    *grew = false;
    if (!before)
        return true;
    if (handover_await(before) == ABANDONED)
        return error_set(err, ERROR_CANCELLED, "reading stopped at an earlier part of the input");
    chunk->start = before->state;
    *grew = before->leftover.block != NULL;
    if (*grew)
        take_leftover(self, before->leftover);
    before->leftover.block = NULL;
    handover_release(before);
    self->before = NULL;
    return true;
}

void chunk_pass_on(struct chunk *chunk, size_t used, uint64_t lines, uint64_t mode)
{
    struct linked_chunk *self = (struct linked_chunk *)chunk;
    struct text rest = text_slice(chunk->bytes, used, chunk->bytes.length);

    if (!self->after)
        return;
    self->after->state = (struct scan_state){ chunk->start.offset + used, lines, mode };
    if (rest.length)
        self->after->leftover =
            (struct leftover){ block_hold(chunk->block), rest, rest.length, false };
    tell_next(self, PASSED);
}

void chunk_close(struct chunk *chunk)
{
    struct linked_chunk *self = (struct linked_chunk *)chunk;

    if (!chunk)
        return;
    tell_next(self, ABANDONED);
    handover_release(self->before);
    block_release(chunk->block);
    free(self);
}
