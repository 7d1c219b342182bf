#include "types/source.h"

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
