/* The feed of a query or a VALUES list. Each batch is a piece, which its worker converts. */
#include "base/thread.h"
#include "feed/feed.h"
#include "types/slicer.h"

/* While the open pieces hold more, no other is read, so that long rows do not add up. */
#define MOST_OPEN_BYTES (16 * MiB)

struct source_feed {
    struct feed base;
    struct input input;
    struct source *source; /* until its end */
    uint64_t pieces;

    pthread_mutex_t lock; /* guards what follows */
    pthread_cond_t has_changed;
    struct source_piece *open; /* the earliest that has not been closed */
    size_t open_bytes;
    uint64_t counted_pieces, counted_rows;
};

struct source_piece {
    struct source base;
    struct source_feed *feed;
    struct source_piece *later; /* among the open ones */
    uint64_t number;
    size_t size;
    struct batch *raw; /* until it is converted */
    struct slicer slicer;
};

/* Returns the number of rows in the pieces before. A filter makes that known only now. */
static uint64_t count_rows(const struct source_piece *piece, size_t rows)
{
    struct source_feed *feed = piece->feed;

    pthread_mutex_lock(&feed->lock);
    while (feed->counted_pieces != piece->number)
        pthread_cond_wait(&feed->has_changed, &feed->lock);
    const uint64_t before = feed->counted_rows;

    feed->counted_rows += rows;
    feed->counted_pieces++;
    pthread_cond_broadcast(&feed->has_changed);
    pthread_mutex_unlock(&feed->lock);
    return before;
}

static bool convert_piece(struct source_piece *piece, struct batch **out, struct lade_error *err)
{
    struct batch *batch = piece->raw;
    const bool ok = source_convert(piece->feed->source, batch, err);
    const uint64_t before = count_rows(piece, batch->rows);

    piece->raw = NULL;
    if (!ok) {
        batch_free(batch);
        return false;
    }
    if (!batch->origins)
        batch_number_rows(batch, before);
    *out = batch;
    return true;
}

static bool compute_slice(void *context, struct batch *slice, size_t first, struct lade_error *err)
{
    const struct source *source = ((const struct source_piece *)context)->feed->source;

    (void)first;
    return source->methods->compute(source, slice, err);
}

/* Otherwise each worker could compute a large row, and hold it until its turn. */
static bool await_earlier_pieces(void *context, struct lade_error *err)
{
    const struct source_piece *piece = context;
    struct source_feed *feed = piece->feed;

    pthread_mutex_lock(&feed->lock);
    while (feed->open != piece)
        pthread_cond_wait(&feed->has_changed, &feed->lock);
    pthread_mutex_unlock(&feed->lock);
    return cancel_check(&feed->base.stop, err);
}

static bool next_of_piece(struct source *source, struct batch **out, struct lade_error *err)
{
    struct source_piece *piece = (struct source_piece *)source;
    struct batch *whole = NULL;

    if (piece->raw && !convert_piece(piece, &whole, err))
        return false;
    if (!piece->feed->source->methods->compute) {
        *out = whole;
        return true;
    }
    if (whole)
        slicer_take(&piece->slicer, whole);
    return slicer_next(&piece->slicer, out, err);
}

/* Among the open pieces, of which each worker has at most one. NULL finds the end. */
static struct source_piece **link_to(struct source_feed *feed, const struct source_piece *piece)
{
    struct source_piece **link = &feed->open;

    while (*link != piece)
        link = &(*link)->later;
    return link;
}

static void close_piece(struct source *source)
{
    struct source_piece *piece = (struct source_piece *)source;
    struct source_feed *feed = piece->feed;

    if (piece->raw)
        count_rows(piece, 0);
    batch_free(piece->raw);
    slicer_clear(&piece->slicer);
    pthread_mutex_lock(&feed->lock);
    *link_to(feed, piece) = piece->later;
    feed->open_bytes -= piece->size;
    pthread_cond_broadcast(&feed->has_changed);
    pthread_mutex_unlock(&feed->lock);
    free(piece);
}

static struct source *open_piece(struct source_feed *feed, struct batch *raw)
{
    static const struct source_methods methods = { .next = next_of_piece, .close = close_piece };
    struct source_piece *piece = memory_new(sizeof *piece);

    piece->base = (struct source){ &methods, feed->source->columns };
    piece->feed = feed;
    piece->number = feed->pieces++;
    piece->size = batch_size(raw);
    piece->raw = raw;
    piece->slicer =
        (struct slicer){ &feed->base.stop, compute_slice, await_earlier_pieces, .context = piece };
    pthread_mutex_lock(&feed->lock);
    *link_to(feed, NULL) = piece;
    feed->open_bytes += piece->size;
    pthread_mutex_unlock(&feed->lock);
    return &piece->base;
}

/* Returns whether it had to wait. */
static bool await_open_bytes(struct source_feed *feed, size_t most)
{
    pthread_mutex_lock(&feed->lock);
    const bool has_more = feed->open_bytes > most;

    while (feed->open_bytes > most)
        pthread_cond_wait(&feed->has_changed, &feed->lock);
    pthread_mutex_unlock(&feed->lock);
    return has_more;
}

/* The last piece is empty. The source is closed before it, since that completes its warnings. */
static bool next_piece(struct feed *base, struct piece *out, struct lade_error *err)
{
    struct source_feed *feed = (struct source_feed *)base;
    struct batch *raw;

    *out = (struct piece){ .input = feed->source ? &feed->input : NULL };
    if (!feed->source)
        return true;
    /* Those rows are now queued. After an empty piece, the worker waits for room in the queue. */
    if (await_open_bytes(feed, MOST_OPEN_BYTES))
        return true;
    if (!source_next_raw(feed->source, &raw, err))
        return false;
    if (raw) {
        out->source = open_piece(feed, raw);
        return true;
    }
    await_open_bytes(feed, 0);
    source_close(feed->source);
    feed->source = NULL;
    return true;
}

static void close_feed(struct feed *feed)
{
    source_close(((struct source_feed *)feed)->source);
    free(feed);
}

struct feed *feed_of_source(const char *name, struct source *source)
{
    static const struct feed_methods methods = { next_piece, close_feed };
    struct source_feed *feed = memory_new(sizeof *feed);

    *feed = (struct source_feed){ .base.methods = &methods,
                                  .input = { .name = name, .size = SIZE_UNKNOWN },
                                  .source = source,
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .has_changed = PTHREAD_COND_INITIALIZER };
    return &feed->base;
}
