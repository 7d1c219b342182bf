/*
 * A reader for each message would cost more than the reading. So many are read as one file, and the
 * rows count only if a record starts where each message does. Otherwise each half is tried alone.
 */
#include "inputs/kafka/message_run.h"

#include <unistd.h>

#include "types/json/json.h"

struct batches {
    struct batch **items;
    size_t count;
};

struct run_source {
    struct source base;
    int file;
    const struct message_run *run;
    const struct input *input;
    bool is_json;
    struct message_mark *marks; /* once they are read */
    const char *text;
    size_t next, stride; /* the first message that is left, and how many to try at once */
    struct arena arena;  /* of one try */
    struct batches ready;
    size_t handed_out;
};

static struct text text_of_range(const struct run_source *self, size_t count)
{
    const struct message_mark *first = self->marks + self->next;

    return (struct text){ self->text + first->start, first[count - 1].end - first->start };
}

static void forget_try(struct run_source *self)
{
    while (self->handed_out < self->ready.count)
        batch_free(self->ready.items[self->handed_out++]);
    arena_free(&self->arena);
    self->ready = (struct batches){ 0 };
    self->handed_out = 0;
}

static bool read_text(struct run_source *self, struct text text, struct lade_error *err)
{
    struct stream *stream = stream_of_text(text);
    struct reader *reader = NULL;
    struct source *piece;
    struct batch *batch;
    /* With no token, since the callers blame a failure on the message. */
    bool ok = self->input->format->open(self->input->options, stream, NULL, &reader, err);

    while (ok && (ok = reader->methods->next_piece(reader, &piece, err)) && piece) {
        while ((ok = piece->methods->next(piece, &batch, err)) && batch)
            *LIST_PUSH(&self->arena, &self->ready) = batch;
        source_close(piece);
    }
    reader_close(reader);
    stream_close(stream);
    return ok;
}

struct line_map {
    uint32_t *owners; /* for each line from 1, its message among those tried */
    size_t lines, found;
    bool *has_started;
};

static struct line_map map_lines(struct run_source *self, size_t count)
{
    struct text text = text_of_range(self, count);
    const char *end = text.bytes + text.length;
    struct line_map map = { .has_started = ARENA_ARRAY(&self->arena, bool, count) };
    struct buffer owners = { 0 };
    uint32_t owner = UINT32_MAX;

    buffer_add(&owners, (struct text){ (const char *)&owner, sizeof owner });
    for (const char *line = text.bytes; line;
         line = memchr(line, '\n', (size_t)(end - line)), line += line != NULL) {
        owner +=
            owner + 1 < count && line == self->text + self->marks[self->next + (owner + 1)].start;
        memcpy(buffer_reserve(&owners, sizeof owner), &owner, sizeof owner);
        owners.length += sizeof owner;
        map.lines++;
    }
    map.owners = arena_copy(&self->arena, owners.bytes, owners.length);
    buffer_free(&owners);
    return map;
}

static uint64_t offset_of_line(const struct run_source *self, const struct line_map *map,
                               uint64_t line)
{
    return (uint64_t)self->marks[self->next + map->owners[MAX(MIN(line, map->lines), 1)]].offset;
}

static void trace(const struct run_source *self, struct line_map *map, struct origin *origin)
{
    size_t line = MAX(MIN(origin->line, map->lines), 1);
    uint32_t owner = map->owners[line];

    if (map->owners[line - 1] != owner && !map->has_started[owner]) {
        map->has_started[owner] = true;
        map->found++;
    }
    origin->line = offset_of_line(self, map, line);
}

/* Turns lines into offsets, and returns how many messages start with a record. */
static size_t trace_rows(struct run_source *self, size_t count, bool *has_rejects)
{
    struct line_map map = map_lines(self, count);

    for (size_t i = 0; i < self->ready.count; i++) {
        struct batch *batch = self->ready.items[i];

        for (size_t row = 0; row < batch->rows; row++)
            trace(self, &map, &batch->origins[row]);
        for (size_t r = 0; r < batch->rejects.count; r++)
            trace(self, &map, &batch->rejects.items[r].origin);
        for (size_t r = 0; r < batch->remarks.count; r++)
            batch->remarks.items[r].line = offset_of_line(self, &map, batch->remarks.items[r].line);
        *has_rejects |= batch->rejects.count > 0;
    }
    return map.found;
}

static void reject_whole(struct run_source *self, const char *reason)
{
    struct batch *batch = batch_new_typed(&self->base.columns, 1);

    batch->origins = ARENA_NEW(&batch->arena, struct origin);
    batch_set_rows(batch, 0);
    *LIST_PUSH(&batch->arena, &batch->rejects) =
        (struct reject){ { (uint64_t)self->marks[self->next].offset,
                           arena_text(&batch->arena, text_of_range(self, 1)) },
                         .reason = arena_string(&batch->arena, reason) };
    forget_try(self);
    *LIST_PUSH(&self->arena, &self->ready) = batch;
}

/* A message that cannot be parsed is one filtered row, whatever a reader would have saved of it. */
static void read_alone(struct run_source *self)
{
    struct text text = text_of_range(self, 1), compact;
    struct lade_error err;
    bool has_rejects = false;

    if (!read_text(self, text, &err)) {
        reject_whole(self, err.cause);
        return;
    }
    trace_rows(self, 1, &has_rejects);
    if (has_rejects && self->is_json && !json_compact(&self->arena, text, &compact))
        reject_whole(self, "the message is not valid JSON");
}

static bool read_together(struct run_source *self, size_t count)
{
    struct lade_error found_again_alone;
    bool has_rejects = false;

    return read_text(self, text_of_range(self, count), &found_again_alone) &&
           trace_rows(self, count, &has_rejects) == count && !(has_rejects && self->is_json);
}

static void read_some(struct run_source *self)
{
    size_t count = MIN(self->stride, self->run->count - self->next);

    for (forget_try(self); count > 1 && !read_together(self, count); count /= 2)
        forget_try(self);
    if (count == 1)
        read_alone(self);
    self->next += count;
    self->stride = 2 * count;
}

static bool fetch(struct run_source *self, struct lade_error *err)
{
    size_t size = self->run->count * sizeof *self->marks + self->run->text_bytes;

    self->marks = memory_resize(NULL, size);
    self->text = (const char *)(self->marks + self->run->count);
    return pread(self->file, self->marks, size, (off_t)self->run->position) == (ssize_t)size ||
           error_errno(err, "cannot read the messages back");
}

static bool next_batch(struct source *source, struct batch **out, struct lade_error *err)
{
    struct run_source *self = (struct run_source *)source;

    if (!self->marks && !fetch(self, err))
        return false;
    while (self->handed_out == self->ready.count && self->next < self->run->count)
        read_some(self);
    *out = self->handed_out < self->ready.count ? self->ready.items[self->handed_out++] : NULL;
    return true;
}

static void close_source(struct source *source)
{
    struct run_source *self = (struct run_source *)source;

    forget_try(self);
    free(self->marks);
    free(self);
}

struct source *message_run_open(int file, const struct message_run *run, const struct input *input,
                                const struct fields *fields)
{
    static const struct source_methods methods = { .next = next_batch, .close = close_source };
    struct run_source *self = memory_new(sizeof *self);

    *self = (struct run_source){
        { &methods, *fields }, file, run, input, input->format->has_json_records,
        .stride = run->count
    };
    return &self->base;
}
