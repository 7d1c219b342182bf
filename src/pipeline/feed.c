#include "pipeline/feed.h"

#include <inttypes.h>

struct source_feed {
    struct feed base;
    struct input input;
    struct source *source; /* until it is handed out */
};

static bool next_of_source(struct feed *feed, struct piece *out, struct lade_error *err)
{
    struct source_feed *self = (struct source_feed *)feed;

    (void)err;
    *out = (struct piece){ self->source ? &self->input : NULL, self->source };
    self->source = NULL;
    return true;
}

static void close_source_feed(struct feed *feed)
{
    source_close(((struct source_feed *)feed)->source);
    free(feed);
}

struct feed *feed_of_source(const char *name, struct source *source)
{
    static const struct feed_methods methods = { next_of_source, close_source_feed };
    struct source_feed *self = memory_new(sizeof *self);

    self->base.methods = &methods;
    self->input = (struct input){ .name = name, .size = SIZE_UNKNOWN };
    self->source = source;
    return &self->base;
}

void feed_free(struct feed *feed)
{
    if (!feed)
        return;
    warnings_free(&feed->warnings);
    feed->methods->close(feed);
}

void feed_note_remarks(struct feed *feed, const struct input *input, const struct batch *batch)
{
    for (size_t i = 0; i < batch->remarks.count; i++) {
        struct lade_error where = { 0 };

        error_add_origin(&where, input, batch->remarks.items[i].line);
        warnings_add(&feed->warnings, where.place, batch->remarks.items[i].text);
    }
}

static bool is_partition(const struct input *input)
{
    return input->format && !input->file;
}

bool error_add_origin(struct lade_error *err, const struct input *input, uint64_t line)
{
    if (is_partition(input))
        return error_add_place(err, line ? "%s, offset %" PRIu64 : "%s", input->name, line);
    if (!input->file)
        return line && error_add_place(err, "row %" PRIu64 " of %s", line, input->name);
    if (line)
        return error_add_place(err, "file \"%s\", line %" PRIu64, input->name, line);
    return error_add_place(err, "file \"%s\"", input->name);
}

bool error_of_reject(struct lade_error *err, const struct input *input, const struct reject *reject)
{
    error_set(err, ERROR_DATA, "%s", reject->reason);
    if (is_partition(input))
        error_add_place(err, "%s, offset %" PRIu64, input->name, reject->origin.line);
    else
        error_add_origin(err, input, reject->origin.line);
    return reject->hint && error_hint(err, "%s", reject->hint);
}
