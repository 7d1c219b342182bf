#include "feed/workers.h"

#include "base/thread.h"
#include "types/slicer.h"

/* Enough to ride out an uneven consumer, and small enough to stay in the last-level cache. */
#define QUEUED_BYTES_PER_THREAD (4 * MiB)
#define QUEUED_PIECES_PER_THREAD 32

struct parcel {
    struct parcel *next;
    struct batch *batch;
    void *result;
    size_t size;
};

/* A piece's place in the order, with the batches that it has yielded so far. */
struct slot {
    struct slot *next;
    const struct input *input;
    struct parcel *first, *last;
    bool is_done;
    struct lade_error *failure;
};

struct workers {
    struct feed *feed;
    work_function *work;
    const void *context;
    size_t most_bytes, most_slots;
    size_t delivered_bytes; /* of the batch that the consumer has, which counts until it is back */
    pthread_mutex_t feed_turn;

    pthread_mutex_t lock; /* guards what follows, and the slots */
    pthread_cond_t has_room, has_news;
    struct slot *first, *last;
    size_t slots, queued_bytes;
    unsigned awaiting; /* workers that wait for the consumer to catch up */
    bool feed_ended, stopping;

    unsigned started;
    pthread_t threads[];
};

/*
 * Each waking takes a core from a worker, so the consumer is left to sleep until a good deal waits.
 * From a slow feed it takes what there is when its brief wait ends.
 */
static void wake_consumer_if_due(struct workers *workers)
{
    if (workers->feed_ended || workers->awaiting ||
        workers->queued_bytes > workers->most_bytes / 2 || workers->slots > workers->most_slots / 2)
        pthread_cond_signal(&workers->has_news);
}

static void finish_slot(struct workers *workers, struct slot *slot,
                        const struct lade_error *failure, uint64_t line)
{
    pthread_mutex_lock(&workers->lock);
    if (failure) {
        slot->failure = memory_new(sizeof *failure);
        *slot->failure = *failure;
        if (slot->input)
            error_add_origin(slot->failure, slot->input, line);
        workers->feed_ended = true;
    }
    slot->is_done = true;
    wake_consumer_if_due(workers);
    pthread_mutex_unlock(&workers->lock);
}

static bool await_room_for_piece(struct workers *workers)
{
    pthread_mutex_lock(&workers->lock);
    while (!workers->feed_ended &&
           (workers->queued_bytes > workers->most_bytes || workers->slots >= workers->most_slots))
        pthread_cond_wait(&workers->has_room, &workers->lock);
    bool goes_on = !workers->feed_ended;

    pthread_mutex_unlock(&workers->lock);
    return goes_on;
}

/* The slot is queued before the feed is asked, so that no failure can hide behind the end. */
static struct slot *queue_slot(struct workers *workers)
{
    struct slot *slot = memory_new(sizeof *slot);

    pthread_mutex_lock(&workers->lock);
    *(workers->first ? &workers->last->next : &workers->first) = slot;
    workers->last = slot;
    workers->slots++;
    pthread_mutex_unlock(&workers->lock);
    return slot;
}

/* NULL when no piece is left. */
static struct slot *take_piece(struct workers *workers, struct piece *piece)
{
    struct slot *slot = NULL;
    struct lade_error err;

    pthread_mutex_lock(&workers->feed_turn);
    if (await_room_for_piece(workers)) {
        slot = queue_slot(workers);
        bool ok = workers->feed->methods->next(workers->feed, piece, &err);

        pthread_mutex_lock(&workers->lock);
        slot->input = piece->input;
        workers->feed_ended |= !piece->input;
        pthread_mutex_unlock(&workers->lock);
        if (!ok || !piece->input) {
            finish_slot(workers, slot, ok ? NULL : &err, 0);
            slot = NULL;
        }
    }
    pthread_mutex_unlock(&workers->feed_turn);
    return slot;
}

/* Then waits for room, unless the consumer needs more of this very slot. False means stop. */
static bool queue_parcel(struct workers *workers, struct slot *slot, struct parcel *parcel)
{
    pthread_mutex_lock(&workers->lock);
    *(slot->first ? &slot->last->next : &slot->first) = parcel;
    slot->last = parcel;
    workers->queued_bytes += parcel->size;
    wake_consumer_if_due(workers);
    while (!workers->stopping && workers->queued_bytes > workers->most_bytes &&
           (slot != workers->first || slot->first))
        pthread_cond_wait(&workers->has_room, &workers->lock);
    bool goes_on = !workers->stopping;

    pthread_mutex_unlock(&workers->lock);
    return goes_on;
}

/* A piece on its worker. */
struct task {
    struct workers *workers;
    struct slot *slot;
    const struct piece *piece;
    struct slicer slicer;
    void *result; /* of the last slice */
    uint64_t rows;
};

static bool work_on_slice(void *context, struct batch *slice, size_t first, struct lade_error *err)
{
    struct task *task = context;
    const struct workers *workers = task->workers;

    (void)first, (void)err;
    task->result = workers->work(workers->context, task->piece->input, slice);
    return true;
}

/* Waits until the consumer is done with all earlier rows, so that two large ones never coexist. */
static bool await_consumer(void *context, struct lade_error *err)
{
    const struct task *task = context;
    struct workers *workers = task->workers;

    pthread_mutex_lock(&workers->lock);
    workers->awaiting++;
    pthread_cond_signal(&workers->has_news);
    while (!workers->stopping &&
           (task->slot != workers->first || task->slot->first || workers->delivered_bytes))
        pthread_cond_wait(&workers->has_room, &workers->lock);
    workers->awaiting--;
    pthread_mutex_unlock(&workers->lock);
    return cancel_check(&workers->feed->stop, err);
}

/* *out is NULL at the end of the piece. */
static bool next_slice(struct task *task, struct batch **out, struct lade_error *err)
{
    struct source *source = task->piece->source;
    struct batch *whole;

    if (!slicer_next(&task->slicer, out, err))
        return false;
    if (*out)
        return true;
    if (!source->methods->next(source, &whole, err))
        return false;
    if (!whole)
        return true;
    if (!whole->origins)
        batch_number_rows(whole, task->rows);
    task->rows += whole->rows;
    slicer_take(&task->slicer, whole);
    return slicer_next(&task->slicer, out, err);
}

static bool drain_piece(struct task *task, struct lade_error *err)
{
    for (struct batch *batch; next_slice(task, &batch, err);) {
        if (!batch)
            return true;
        struct parcel *parcel = ARENA_NEW(&batch->arena, struct parcel);

        parcel->batch = batch;
        parcel->result = task->result;
        parcel->size = batch_size(batch);
        if (!queue_parcel(task->workers, task->slot, parcel))
            return true;
    }
    return false;
}

static void *run_worker(void *argument)
{
    struct workers *workers = argument;
    struct piece piece;
    struct lade_error err;

    thread_set_batch_priority();
    for (struct slot *slot; (slot = take_piece(workers, &piece));) {
        struct task task = { workers, slot, &piece,
                             .slicer = { &workers->feed->stop, work_on_slice, await_consumer,
                                         .context = &task } };
        bool ok = !piece.source || drain_piece(&task, &err);

        slicer_clear(&task.slicer);
        source_close(piece.source);
        finish_slot(workers, slot, ok ? NULL : &err, task.slicer.large_line);
    }
    return NULL;
}

bool workers_start(struct feed *feed, unsigned threads, work_function *work, const void *context,
                   struct workers **out, struct lade_error *err)
{
    struct workers *workers = memory_new(sizeof *workers + threads * sizeof(pthread_t));

    *workers = (struct workers){ .feed = feed,
                                 .work = work,
                                 .context = context,
                                 .most_bytes = threads * QUEUED_BYTES_PER_THREAD,
                                 .most_slots = (size_t)threads * QUEUED_PIECES_PER_THREAD,
                                 .feed_turn = PTHREAD_MUTEX_INITIALIZER,
                                 .lock = PTHREAD_MUTEX_INITIALIZER,
                                 .has_room = PTHREAD_COND_INITIALIZER,
                                 .has_news = PTHREAD_COND_INITIALIZER };
    for (; workers->started < threads; workers->started++) {
        if (!thread_start(&workers->threads[workers->started], run_worker, workers, err)) {
            workers_stop(workers);
            return false;
        }
    }
    *out = workers;
    return true;
}

static void drop_first_slot(struct workers *workers)
{
    struct slot *slot = workers->first;

    workers->first = slot->next;
    workers->slots--;
    for (struct parcel *parcel = slot->first, *next; parcel; parcel = next) {
        next = parcel->next;
        batch_free(parcel->batch);
    }
    free(slot->failure);
    free(slot);
}

static bool is_deliverable(const struct workers *workers)
{
    return workers->first ? workers->first->first || workers->first->is_done : workers->feed_ended;
}

bool workers_next(struct workers *workers, struct delivery *out, struct lade_error *err)
{
    bool ok = true;

    *out = (struct delivery){ 0 };
    pthread_mutex_lock(&workers->lock);
    workers->queued_bytes -= workers->delivered_bytes;
    workers->delivered_bytes = 0;
    pthread_cond_broadcast(&workers->has_room);
    if (!is_deliverable(workers))
        thread_wait_briefly(&workers->has_news, &workers->lock);
    struct slot *slot = workers->first;

    if (!slot) {
        out->is_end = workers->feed_ended;
    } else if (slot->first) {
        *out = (struct delivery){ slot->input, slot->first->batch, slot->first->result, false };
        workers->delivered_bytes = slot->first->size;
        slot->first = slot->first->next;
    } else if (slot->failure) {
        *err = *slot->failure;
        ok = false;
    } else if (slot->is_done) {
        out->input = slot->input;
        drop_first_slot(workers);
    }
    pthread_mutex_unlock(&workers->lock);
    return ok;
}

void workers_stop(struct workers *workers)
{
    if (!workers)
        return;
    workers->feed->stop.requested = true;
    pthread_mutex_lock(&workers->lock);
    workers->stopping = workers->feed_ended = true;
    pthread_cond_broadcast(&workers->has_room);
    pthread_mutex_unlock(&workers->lock);
    for (unsigned i = 0; i < workers->started; i++)
        pthread_join(workers->threads[i], NULL);
    while (workers->first)
        drop_first_slot(workers);
    free(workers);
}
