/*
 * The byte at offset n of the file lies at n modulo the size of a ring. Fetchers claim ranges in
 * order and fill them side by side; the reader may go as far as the first unfinished one.
 */
#include "brokers/web/read_ahead.h"

#include "base/memory.h"
#include "base/thread.h"

#define RING_BYTES (16 * MiB)
#define SHORTEST_RANGE (512 * KiB)
#define LONGEST_RANGE (4 * MiB)
#define SHORTEST_SOUGHT (32 * KiB)
#define MAX_FETCHERS 4
#define IDLE UINT64_MAX
#define NO_HORIZON UINT64_MAX

struct fetcher {
    struct download download; /* first, so that deliver() finds the fetcher */
    struct read_ahead *stream;
    pthread_t thread;
    uint64_t unfinished; /* where the bytes start that the reader may not have yet, or IDLE */
};

struct read_ahead {
    struct stream base;
    struct remote_reader reader;
    struct arena arena;
    struct file_entry file;
    char *ring;
    size_t ring_size;
    struct fetcher fetchers[MAX_FETCHERS];
    size_t fetcher_count;
    struct cancel stop;

    pthread_mutex_t mutex; /* guards `unfinished` and all below */
    pthread_cond_t changed;
    uint64_t start, position, unclaimed, end;
    uint64_t horizon; /* after a seek: where the bytes end that were asked for */
    bool has_sought;  /* and not read since */
    bool has_failed;
    struct lade_error failure;
};

static void announce_and_unlock(struct read_ahead *self)
{
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->mutex);
}

static bool wait_for_change(struct read_ahead *self, struct lade_error *err)
{
    if (!cancel_check(&self->stop, err))
        return false;
    thread_wait_briefly(&self->changed, &self->mutex);
    return true;
}

static void copy_into_ring(struct read_ahead *self, uint64_t offset, struct text bytes)
{
    size_t at = offset % self->ring_size, first = MIN(bytes.length, self->ring_size - at);

    memcpy(self->ring + at, bytes.bytes, first);
    memcpy(self->ring, bytes.bytes + first, bytes.length - first);
}

/* A range has its room from the start, and is handed over whole, once its broker vouches for it. */
static bool deliver_to_range(struct download *download, struct text bytes, struct lade_error *err)
{
    (void)err;
    copy_into_ring(((struct fetcher *)download)->stream, download->offset, bytes);
    return true;
}

static bool deliver_at_once(struct download *download, struct text bytes, struct lade_error *err)
{
    struct fetcher *fetcher = (struct fetcher *)download;
    struct read_ahead *self = fetcher->stream;
    uint64_t end = download->offset + bytes.length;
    bool ok = end <= self->file.size || error_file_changed(err, self->file.url);

    pthread_mutex_lock(&self->mutex);
    while (ok && end - self->position > self->ring_size)
        ok = wait_for_change(self, err);
    if (ok) {
        copy_into_ring(self, download->offset, bytes);
        fetcher->unfinished = end;
    }
    announce_and_unlock(self);
    return ok;
}

/* The ranges and the lead grow as the reader proves to read on, so a seek wastes little. */
static uint64_t next_range_end(const struct read_ahead *self)
{
    uint64_t length = MIN(MAX(self->unclaimed - self->start, SHORTEST_RANGE), LONGEST_RANGE);

    return MIN(self->unclaimed + length, MIN(self->horizon, self->end));
}

static bool may_claim(const struct read_ahead *self)
{
    bool is_wanted = self->horizon == NO_HORIZON
                         ? (self->unclaimed - self->position) / 8 <= self->position - self->start
                         : self->unclaimed < self->horizon;

    return !self->reader.has_ranges ||
           (is_wanted && next_range_end(self) - self->position <= self->ring_size);
}

/* False when there is nothing more to fetch. */
static bool claim(struct read_ahead *self, struct fetcher *fetcher)
{
    bool has_ranges = self->reader.has_ranges, ok = true;
    struct lade_error ignored;

    pthread_mutex_lock(&self->mutex);
    while (ok && self->unclaimed < self->end && !may_claim(self))
        ok = wait_for_change(self, &ignored);
    ok = ok && self->unclaimed < self->end && !self->has_failed &&
         cancel_check(&self->stop, &ignored);
    if (ok) {
        fetcher->download = (struct download){
            .file = &self->file,
            .cancel = &self->stop,
            .offset = self->unclaimed,
            .end = has_ranges ? next_range_end(self) : SIZE_UNKNOWN,
            .deliver = has_ranges ? deliver_to_range : deliver_at_once,
            .is_whole = !has_ranges && !self->unclaimed,
        };
        fetcher->unfinished = self->unclaimed;
        self->unclaimed = MIN(fetcher->download.end, self->end);
    }
    pthread_mutex_unlock(&self->mutex);
    return ok;
}

static void *fetch_all(void *argument)
{
    struct fetcher *fetcher = argument;
    struct read_ahead *self = fetcher->stream;
    struct lade_error err;

    for (bool ok = true; ok && claim(self, fetcher);) {
        ok = self->reader.fetch(self->reader.broker, &fetcher->download, &err);
        pthread_mutex_lock(&self->mutex);
        if (ok) {
            fetcher->unfinished = IDLE;
            if (!self->reader.has_ranges)
                self->end = self->unclaimed = fetcher->download.offset;
        } else if (!self->has_failed) {
            self->has_failed = true;
            self->failure = err;
        }
        announce_and_unlock(self);
    }
    return NULL;
}

static void stop_fetchers(struct read_ahead *self)
{
    pthread_mutex_lock(&self->mutex);
    atomic_store(&self->stop.requested, true);
    announce_and_unlock(self);
    for (size_t i = 0; i < self->fetcher_count; i++)
        pthread_join(self->fetchers[i].thread, NULL);
    self->fetcher_count = 0;
    atomic_store(&self->stop.requested, false);
}

static bool start_fetchers(struct read_ahead *self, uint64_t offset, struct lade_error *err)
{
    uint64_t ranges = self->reader.has_ranges ? (self->end - offset) / SHORTEST_RANGE + 1 : 1;
    uint64_t most = (uint64_t)MIN(self->reader.client->max_connections, MAX_FETCHERS);
    /* Settled first, since a lone download moves the end when it is done. */
    uint64_t wanted = offset < self->end ? MIN(ranges, most) : 0;

    self->start = self->position = self->unclaimed = offset;
    self->has_failed = false;
    for (size_t i = 0; i < MAX_FETCHERS; i++)
        self->fetchers[i] = (struct fetcher){ .stream = self, .unfinished = IDLE };
    for (; self->fetcher_count < wanted; self->fetcher_count++) {
        struct fetcher *fetcher = &self->fetchers[self->fetcher_count];

        if (!thread_start(&fetcher->thread, fetch_all, fetcher, err))
            return false;
    }
    return true;
}

static uint64_t readable_end(const struct read_ahead *self)
{
    uint64_t end = self->unclaimed;

    for (size_t i = 0; i < self->fetcher_count; i++)
        end = MIN(end, self->fetchers[i].unfinished);
    return end;
}

static bool is_at_end(const struct read_ahead *self)
{
    /* A lone download may fail even after its last byte. */
    return self->position == self->end && self->fetchers[0].unfinished == IDLE;
}

static void move_horizon(struct read_ahead *self, size_t capacity)
{
    if (self->has_sought && capacity <= self->unclaimed - self->position)
        self->horizon = self->unclaimed;
    else if (self->has_sought)
        self->horizon = self->position + MAX(capacity, SHORTEST_SOUGHT);
    else if (self->position >= self->horizon)
        self->horizon = NO_HORIZON;
    else
        return;
    self->has_sought = false;
    pthread_cond_broadcast(&self->changed);
}

static bool read_stream(struct stream *stream, void *bytes, size_t capacity, size_t *got,
                        struct lade_error *err)
{
    struct read_ahead *self = (struct read_ahead *)stream;
    bool ok = cancel_check(&self->stop, err);

    pthread_mutex_lock(&self->mutex);
    move_horizon(self, capacity);
    while (ok && !self->has_failed && self->position == readable_end(self) && !is_at_end(self))
        ok = wait_for_change(self, err);
    if (ok && self->has_failed) {
        *err = self->failure;
        ok = false;
    }
    size_t at = self->position % self->ring_size;
    uint64_t readable = readable_end(self) - self->position;

    pthread_mutex_unlock(&self->mutex);
    if (!ok)
        return false;
    *got = MIN(MIN(capacity, readable), self->ring_size - at);
    memcpy(bytes, self->ring + at, *got);
    pthread_mutex_lock(&self->mutex);
    self->position += *got;
    announce_and_unlock(self);
    return true;
}

/* Without ranges, a new download would bring again all that has been read. */
static bool read_up_to(struct read_ahead *self, uint64_t offset, struct lade_error *err)
{
    char passed[16 * KiB];
    size_t got = 1;

    while (got && self->position < offset)
        if (!read_stream(&self->base, passed, MIN(sizeof passed, offset - self->position), &got,
                         err))
            return false;
    return true;
}

static bool seek_stream(struct stream *stream, uint64_t offset, struct lade_error *err)
{
    struct read_ahead *self = (struct read_ahead *)stream;

    offset = MIN(offset, self->file.size);
    if (!self->reader.has_ranges && offset >= self->position)
        return read_up_to(self, offset, err);
    pthread_mutex_lock(&self->mutex);
    self->horizon = 0;
    self->has_sought = true;
    /* Bytes already read stay in the ring until a claim reaches round to them. */
    bool is_in_ring = offset >= self->start && offset <= readable_end(self) &&
                      (offset >= self->position || self->unclaimed - offset <= self->ring_size);

    if (is_in_ring)
        self->position = offset;
    announce_and_unlock(self);
    if (is_in_ring)
        return true;
    stop_fetchers(self);
    return start_fetchers(self, offset, err);
}

static void close_stream(struct stream *stream)
{
    struct read_ahead *self = (struct read_ahead *)stream;

    stop_fetchers(self);
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->mutex);
    arena_free(&self->arena);
    free(self->ring);
    free(self);
}

bool read_ahead_open(const struct remote_reader *reader, const struct file_entry *file,
                     struct stream **out, struct lade_error *err)
{
    static const struct stream_methods seekable = { read_stream, seek_stream, close_stream };
    static const struct stream_methods forward_only = { read_stream, NULL, close_stream };
    struct read_ahead *self = memory_new(sizeof *self);

    self->base.methods = file->version && file->size != SIZE_UNKNOWN ? &seekable : &forward_only;
    self->reader = *reader;
    self->file = (struct file_entry){ arena_string(&self->arena, file->url), file->size,
                                      .version = arena_string(&self->arena, file->version) };
    self->end = file->size;
    self->horizon = NO_HORIZON;
    self->ring_size = MAX(MIN(file->size, RING_BYTES), 1);
    self->ring = memory_resize(NULL, self->ring_size);
    self->stop.parent = reader->broker->settings->cancel;
    pthread_mutex_init(&self->mutex, NULL);
    pthread_cond_init(&self->changed, NULL);
    if (!start_fetchers(self, 0, err)) {
        close_stream(&self->base);
        return false;
    }
    *out = &self->base;
    return true;
}
