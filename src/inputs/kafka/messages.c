#include "inputs/kafka/messages.h"

#include <unistd.h>

#include "base/files.h"
#include "inputs/kafka/message_run.h"

/* A little less than a reader takes at once. */
#define RUN_BYTES (240 * KiB)
#define RUN_MESSAGES 8192
#define MOST_HELD_BYTES (8 * MiB)

/* The run that a partition is adding to. */
struct open_run {
    struct buffer marks, text;
};

struct messages {
    struct arena arena;
    const char *topic;
    int file;
    uint64_t file_bytes;
    size_t held_bytes;
    struct {
        struct open_run *items; /* by partition */
        size_t count;
    } open;
    struct {
        struct message_run *items;
        size_t count;
    } runs;
};

struct message_feed {
    struct feed base;
    struct arena arena;
    const struct messages *messages;
    const struct file_set *files;
    struct input *input;
    size_t next;
};

bool messages_open(const char *folder, const char *topic, struct messages **out,
                   struct lade_error *err)
{
    int file;

    if (!open_scratch_file(folder, &file, err))
        return false;
    *out = memory_new(sizeof **out);
    (*out)->file = file;
    (*out)->topic = arena_string(&(*out)->arena, topic);
    return true;
}

static bool put_aside(struct messages *self, size_t partition, struct lade_error *err)
{
    struct open_run *open = &self->open.items[partition];
    size_t size = open->marks.length + open->text.length;
    bool ok = (write_fully(self->file, buffer_text(&open->marks)) &&
               write_fully(self->file, buffer_text(&open->text))) ||
              error_errno(err, "cannot keep the messages in the home");

    if (size)
        *LIST_PUSH(&self->arena, &self->runs) =
            (struct message_run){ (int32_t)partition, self->file_bytes,
                                  open->marks.length / sizeof(struct message_mark),
                                  open->text.length };
    self->file_bytes += size;
    self->held_bytes -= size;
    buffer_free(&open->marks);
    buffer_free(&open->text);
    return ok;
}

static bool put_all_aside(struct messages *self, struct lade_error *err)
{
    for (size_t partition = 0; partition < self->open.count; partition++)
        if (!put_aside(self, partition, err))
            return false;
    return true;
}

bool messages_add(struct messages *self, int32_t partition, int64_t offset, struct text value,
                  struct lade_error *err)
{
    /* A reader would see one only in the first message of a run. */
    if (value.length >= 3 && memcmp(value.bytes, "\xEF\xBB\xBF", 3) == 0)
        value = text_slice(value, 3, value.length);
    if (!value.length)
        return true;
    while (self->open.count <= (size_t)partition)
        *LIST_PUSH(&self->arena, &self->open) = (struct open_run){ 0 };
    struct open_run *open = &self->open.items[partition];
    struct message_mark mark = { offset, (uint32_t)open->text.length,
                                 (uint32_t)(open->text.length + value.length) };
    size_t size = value.length + (value.bytes[value.length - 1] != '\n');

    *(char *)mempcpy(buffer_reserve(&open->text, value.length + 1), value.bytes, value.length) =
        '\n';
    open->text.length += size;
    buffer_add(&open->marks, (struct text){ (const char *)&mark, sizeof mark });
    self->held_bytes += sizeof mark + size;
    if (open->text.length >= RUN_BYTES || open->marks.length >= RUN_MESSAGES * sizeof mark)
        return put_aside(self, (size_t)partition, err);
    return self->held_bytes < MOST_HELD_BYTES || put_all_aside(self, err);
}

static int compare_runs(const void *left, const void *right)
{
    const struct message_run *a = left, *b = right;

    return a->partition != b->partition ? a->partition - b->partition
           : a->position < b->position  ? -1
                                        : 1;
}

bool messages_finish(struct messages *self, struct lade_error *err)
{
    if (!put_all_aside(self, err))
        return false;
    if (self->runs.count)
        qsort(self->runs.items, self->runs.count, sizeof *self->runs.items, compare_runs);
    return true;
}

static bool next_piece(struct feed *feed, struct piece *out, struct lade_error *err)
{
    struct message_feed *self = (struct message_feed *)feed;
    const struct messages *messages = self->messages;

    (void)err;
    *out = (struct piece){ 0 };
    if (self->next == messages->runs.count)
        return true;
    const struct message_run *run = &messages->runs.items[self->next++];

    if (!self->input || run->partition != run[-1].partition) {
        const char *name =
            arena_printf(&self->arena, "topic %s, partition %d", messages->topic, run->partition);

        self->input = ARENA_NEW(&self->arena, struct input);
        *self->input =
            (struct input){ name, SIZE_UNKNOWN, .origin.name = name, .format = self->files->format,
                            .options = self->files->options };
    }
    feed->bytes_read += run->text_bytes;
    *out = (struct piece){ self->input, message_run_open(messages->file, run, self->input,
                                                         &self->files->request.fields) };
    return true;
}

static void close_feed(struct feed *feed)
{
    arena_free(&((struct message_feed *)feed)->arena);
    free(feed);
}

struct feed *feed_of_messages(const struct messages *messages, const struct file_set *files,
                              const struct cancel *cancel)
{
    static const struct feed_methods methods = { next_piece, close_feed };
    struct message_feed *self = memory_new(sizeof *self);

    *self = (struct message_feed){ { &methods, .stop.parent = cancel },
                                   .messages = messages,
                                   .files = files };
    return &self->base;
}

void messages_close(struct messages *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->open.count; i++) {
        buffer_free(&self->open.items[i].marks);
        buffer_free(&self->open.items[i].text);
    }
    close(self->file);
    arena_free(&self->arena);
    free(self);
}
