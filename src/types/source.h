/* Where batches come from, and where they go. */
#ifndef LADE_SOURCE_H
#define LADE_SOURCE_H
#include "base/error.h"
#include "types/batch.h"

/* First member of each kind of source. Any thread may use it, but only one at a time. */
struct source {
    const struct source_methods *methods;
    struct fields columns;
};

struct source_methods {
    /*
     * The caller owns the batch, which may have no rows and may outlive the source. *out is NULL
     * at the end.
     */
    bool (*next)(struct source *source, struct batch **out, struct lade_error *err);
    void (*close)(struct source *source);
    /*
     * Both optional: next() in two halves, so that only the cheap one is serial. Such a source can
     * have source_next_converted() as its next().
     *
     * next_raw() gives a batch whose rows are still in the source's own form: `encoded` leads to
     * them, and its block or arena holds them, about 256 KiB unless one row is longer.
     *
     * convert() makes the columns of that batch. It is called for several batches at once, on any
     * threads, beside next_raw() and also after the end, so it only reads what never changes.
     */
    bool (*next_raw)(struct source *source, struct batch **out, struct lade_error *err);
    bool (*convert)(const struct source *source, struct batch *batch, struct lade_error *err);
    /* Optional: the rest of convert(), which needs a budget and may be done in slices. */
    bool (*compute)(const struct source *source, struct batch *slice, struct lade_error *err);
};

/* First member of each kind of sink. Closing one that has not finished abandons its rows. */
struct sink {
    const struct sink_methods *methods;
};

struct sink_methods {
    /*
     * Optional: fills batch->encoded from batch->arena, to spare write() the work. It is called
     * for several batches at once, on any threads, and always before write().
     */
    void (*encode)(const struct sink *sink, struct batch *batch);
    /* Called in source order. The caller may free the batch on return. */
    bool (*write)(struct sink *sink, const struct batch *batch, struct lade_error *err);
    /* Optional. */
    bool (*finish)(struct sink *sink, struct lade_error *err);
    void (*close)(struct sink *sink);
};

/* The two halves. For a source without them, the first is next() and the second does nothing. */
bool source_next_raw(struct source *source, struct batch **out, struct lade_error *err);
bool source_convert(const struct source *source, struct batch *batch, struct lade_error *err);
/* The one and then the other, for a source without compute(). */
bool source_next_converted(struct source *source, struct batch **out, struct lade_error *err);

/* The optional methods, where the sink has them. */
void sink_encode(const struct sink *sink, struct batch *batch);
bool sink_finish(struct sink *sink, struct lade_error *err);
void source_close(struct source *source);
void sink_close(struct sink *sink);
/* Sets *found if it finds what it looks for in the batch. */
typedef bool batch_search(const void *context, struct batch *batch, bool *found,
                          struct lade_error *err);
/* Reads until a batch has it, and closes the source. Without a search, any row will do. */
bool source_search(struct source *source, batch_search *search, const void *context, bool *found,
                   struct lade_error *err);
/* Writes every batch, on the caller's thread, and finishes the sink. */
bool source_drain(struct source *source, struct sink *sink, struct lade_error *err);
#endif
