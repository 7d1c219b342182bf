#include "types/source.h"

#include <assert.h>

bool source_next_raw(struct source *source, struct batch **out, struct lade_error *err)
{
    if (source->methods->next_raw)
        return source->methods->next_raw(source, out, err);
    return source->methods->next(source, out, err);
}

bool source_convert(const struct source *source, struct batch *batch, struct lade_error *err)
{
    return !source->methods->convert || source->methods->convert(source, batch, err);
}

bool source_next_converted(struct source *source, struct batch **out, struct lade_error *err)
{
    assert(source->methods->next_raw && !source->methods->compute);
    if (!source->methods->next_raw(source, out, err))
        return false;
    if (!*out || source_convert(source, *out, err))
        return true;
    batch_free(*out);
    *out = NULL;
    return false;
}

void sink_encode(const struct sink *sink, struct batch *batch)
{
    if (sink->methods->encode)
        sink->methods->encode(sink, batch);
}

bool sink_finish(struct sink *sink, struct lade_error *err)
{
    return !sink->methods->finish || sink->methods->finish(sink, err);
}

void source_close(struct source *source)
{
    if (source)
        source->methods->close(source);
}

void sink_close(struct sink *sink)
{
    if (sink)
        sink->methods->close(sink);
}

bool source_search(struct source *source, batch_search *search, const void *context, bool *found,
                   struct lade_error *err)
{
    struct batch *batch;
    bool ok = true;

    *found = false;
    while (ok && !*found && (ok = source->methods->next(source, &batch, err)) && batch) {
        *found = batch->rows > 0;
        if (*found && search)
            ok = search(context, batch, found, err);
        batch_free(batch);
    }
    source_close(source);
    return ok;
}

bool source_drain(struct source *source, struct sink *sink, struct lade_error *err)
{
    for (;;) {
        struct batch *batch;

        if (!source->methods->next(source, &batch, err))
            return false;
        if (!batch)
            return sink_finish(sink, err);
        sink_encode(sink, batch);
        bool written = sink->methods->write(sink, batch, err);

        batch_free(batch);
        if (!written)
            return false;
    }
}
