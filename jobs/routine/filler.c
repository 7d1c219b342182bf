#include "jobs/routine/filler.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/thread.h"

#define EVENTS_BETWEEN_LOOKS 1024
/* So much of a backlog is worth a commit, if the target would otherwise stand idle. */
#define AMPLE_BYTES ((int64_t)(16 * MiB))

struct cursor {
    int64_t from;
    struct fingerprint anchor, to; /* as in struct offset_move */
    bool is_behind;                /* it has not been read to its end since the start */
};

struct filler {
    struct filler_settings settings;
    struct arena arena;
    struct {
        struct cursor *items; /* by partition */
        size_t count;
    } cursors;
    size_t behind;
    pthread_t thread;
    atomic_bool stops, is_awaited;
    atomic_bool must_fail;
    struct lade_error failure; /* it does not change once must_fail is set */
    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    struct filled_batch *ready;
};

static struct cursor *cursor_of(struct filler *self, int32_t partition)
{
    while (self->cursors.count <= (size_t)partition) {
        const struct fingerprint start = { .next.partition = (int32_t)self->cursors.count };

        *LIST_PUSH(&self->arena, &self->cursors) = (struct cursor){ .anchor = start, .to = start };
    }
    return &self->cursors.items[partition];
}

static bool take_event(struct filler *self, const struct kafka_event *event,
                       struct filled_batch *filled, struct lade_error *err)
{
    struct message_batch *batch = &filled->batch;
    struct cursor *cursor = cursor_of(self, event->place.partition);
    struct kafka_place *next = &cursor->to.next;

    if (event->kind == KAFKA_LOST) {
        filled->is_out_of_range = true;
        filled->wanted = *next;
        return error_set(err, ERROR_UNAVAILABLE,
                         "Kafka did not give offset %" PRId64 " of partition %d", next->offset,
                         next->partition);
    }
    if (event->kind == KAFKA_END) {
        /* What lies between are markers of transactions, and messages that were aborted. */
        next->offset = MAX(next->offset, event->place.offset);
        self->behind -= cursor->is_behind;
        cursor->is_behind = false;
        return true;
    }
    if (event->place.offset < next->offset)
        return true;
    fingerprint_add(&cursor->to, (struct kafka_stamp){ event->place, event->checksum });
    if (!cursor->anchor.count)
        cursor->anchor = cursor->to;
    batch->count += event->value.length > 0;
    batch->bytes += (int64_t)event->value.length;
    return messages_add(batch->messages, event->place.partition, event->place.offset, event->value,
                        err);
}

static bool should_cut_backlog(const struct filler *self, const struct message_batch *batch)
{
    return !self->behind || (batch->bytes >= AMPLE_BYTES && self->is_awaited);
}

/* The interval starts with the first event. A backlog need not wait for it. */
static bool fill(struct filler *self, struct filled_batch *filled, struct lade_error *err)
{
    const struct message_batch *batch = &filled->batch;
    const struct routine_limits *limits = &self->settings.limits;
    bool was_behind = self->behind > 0;
    int64_t deadline = 0;
    struct kafka_event event;

    for (unsigned events = 0; batch->count < limits->rows && batch->bytes < limits->bytes &&
                              !(was_behind && should_cut_backlog(self, batch));
         events++) {
        if (self->must_fail) {
            *err = self->failure;
            return false;
        }
        if (!kafka_next(self->settings.kafka, &event, err))
            return false;
        if (event.kind != KAFKA_SILENCE && !take_event(self, &event, filled, err))
            return false;
        if (event.kind != KAFKA_SILENCE && !deadline)
            deadline = clock_steady() + limits->interval_seconds * MICROS_PER_SECOND;
        if ((event.kind != KAFKA_MESSAGE || events % EVENTS_BETWEEN_LOOKS == 0 ||
             event.value.length > KiB) &&
            (self->stops || (deadline && clock_steady() >= deadline)))
            break;
    }
    return true;
}

/* What came before a failure of Kafka is still loaded, but not what could not be kept. */
static struct filled_batch *make_batch(struct filler *self)
{
    struct filled_batch *filled = memory_new(sizeof *filled);
    struct message_batch *batch = &filled->batch;
    struct lade_error *failure = &filled->failure;

    batch->topic = self->settings.topic;
    if (!messages_open(self->settings.folder, batch->topic, &batch->messages, failure) ||
        (!fill(self, filled, failure) && failure->code == ERROR_IO) ||
        !messages_finish(batch->messages, failure))
        return filled;
    for (size_t i = 0; i < self->cursors.count; i++) {
        struct cursor *cursor = &self->cursors.items[i];

        if (cursor->to.next.offset != cursor->from)
            *LIST_PUSH(&filled->arena, &batch->moves) =
                (struct offset_move){ cursor->from, cursor->anchor, cursor->to };
        cursor->from = cursor->to.next.offset;
        cursor->anchor = cursor->to;
    }
    return filled;
}

static void *fill_all(void *argument)
{
    struct filler *self = argument;

    for (bool has_failed = false; !has_failed && !self->stops;) {
        struct filled_batch *filled = make_batch(self);

        has_failed = filled->failure.code;
        pthread_mutex_lock(&self->lock);
        self->ready = filled;
        self->is_awaited = false;
        pthread_cond_broadcast(&self->has_changed);
        while (self->ready && !self->stops)
            thread_wait_briefly(&self->has_changed, &self->lock);
        pthread_mutex_unlock(&self->lock);
    }
    return NULL;
}

bool filler_start(const struct filler_settings *settings, struct filler **out,
                  struct lade_error *err)
{
    struct filler *self = memory_new(sizeof *self);

    *self = (struct filler){ *settings, .behind = settings->starts.count,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .has_changed = PTHREAD_COND_INITIALIZER };
    for (size_t i = 0; i < settings->starts.count; i++) {
        const struct fingerprint start = settings->starts.items[i];

        *cursor_of(self, start.next.partition) =
            (struct cursor){ start.next.offset, start, start, .is_behind = true };
    }
    if (thread_start(&self->thread, fill_all, self, err))
        return (*out = self);
    arena_free(&self->arena);
    free(self);
    return false;
}

struct filled_batch *filler_take(struct filler *self)
{
    pthread_mutex_lock(&self->lock);
    self->is_awaited = !self->ready;
    if (!self->ready)
        thread_wait_briefly(&self->has_changed, &self->lock);
    struct filled_batch *filled = self->ready;

    self->ready = NULL;
    pthread_cond_broadcast(&self->has_changed);
    pthread_mutex_unlock(&self->lock);
    return filled;
}

void filler_fail(struct filler *self, const struct lade_error *failure)
{
    if (self->must_fail)
        return;
    self->failure = *failure;
    self->must_fail = true;
}

void filled_batch_free(struct filled_batch *filled)
{
    if (!filled)
        return;
    messages_close(filled->batch.messages);
    arena_free(&filled->arena);
    free(filled);
}

void filler_stop(struct filler *self)
{
    if (!self)
        return;
    self->stops = true;
    pthread_join(self->thread, NULL);
    filled_batch_free(self->ready);
    arena_free(&self->arena);
    free(self);
}
