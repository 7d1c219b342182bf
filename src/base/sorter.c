/* Sorted runs are written one after another, and then merged all at once through a heap. */
#include "base/sorter.h"

#include <endian.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/scratch.h"

#define LEAST_WINDOW (4 * KiB)

/* Before the key and the record, in memory and on disk. */
struct head {
    uint64_t record_length, key_length;
};

struct entry {
    uint64_t prefix; /* of the key, which settles most comparisons */
    size_t at;
};

struct sorted_run {
    uint64_t next, end; /* in the file, beyond the window */
    char *window;
    struct text unread;
    struct head head;
    char key[SORTER_KEY_BYTES];
};

struct sorter {
    size_t most_bytes, window_bytes;
    struct buffer held, entries; /* the run that is being gathered */
    struct scratch *file;
    struct arena arena;
    struct {
        struct sorted_run **items; /* while merging, a heap of those that have more */
        size_t count;
    } runs;
    struct buffer record;
};

struct sorter *sorter_new(size_t most_bytes)
{
    struct sorter *self = memory_new(sizeof *self);

    self->most_bytes = most_bytes;
    return self;
}

static int compare_keys(const char *a, size_t a_length, const char *b, size_t b_length)
{
    int order = memcmp(a, b, MIN(a_length, b_length));

    return order ? order : (a_length > b_length) - (a_length < b_length);
}

static struct head head_at(const char *bytes)
{
    struct head head;

    memcpy(&head, bytes, sizeof head);
    return head;
}

static int compare_entries(const void *left, const void *right, void *held)
{
    const struct entry *a = left, *b = right;
    const char *a_head = (char *)held + a->at, *b_head = (char *)held + b->at;

    if (a->prefix != b->prefix)
        return a->prefix < b->prefix ? -1 : 1;
    int order = compare_keys(a_head + sizeof(struct head), head_at(a_head).key_length,
                             b_head + sizeof(struct head), head_at(b_head).key_length);

    return order ? order : a->at < b->at ? -1 : 1;
}

static bool write_run(struct sorter *self, struct lade_error *err)
{
    struct entry *entries = (void *)self->entries.bytes;
    size_t count = self->entries.length / sizeof *entries;

    if (!count)
        return true;
    if (!self->file && !scratch_open(&self->file, err))
        return false;
    struct sorted_run *run = *LIST_PUSH(&self->arena, &self->runs) =
        ARENA_NEW(&self->arena, struct sorted_run);

    run->next = scratch_size(self->file);
    run->end = run->next + self->held.length;
    qsort_r(entries, count, sizeof *entries, compare_entries, self->held.bytes);
    for (size_t i = 0; i < count; i++) {
        const char *bytes = self->held.bytes + entries[i].at;
        struct head head = head_at(bytes);
        struct text whole = { bytes, sizeof head + head.key_length + head.record_length };

        if (!scratch_append(self->file, whole, err))
            return false;
    }
    self->held.length = self->entries.length = 0;
    return true;
}

bool sorter_add(struct sorter *self, struct text key, struct text record, struct lade_error *err)
{
    struct head head = { record.length, MIN(key.length, SORTER_KEY_BYTES) };
    struct entry entry = { .at = self->held.length };

    memcpy(&entry.prefix, key.bytes, MIN(key.length, sizeof entry.prefix));
    entry.prefix = be64toh(entry.prefix);
    buffer_add(&self->entries, (struct text){ (const char *)&entry, sizeof entry });
    buffer_add(&self->held, (struct text){ (const char *)&head, sizeof head });
    buffer_add(&self->held, text_slice(key, 0, head.key_length));
    buffer_add(&self->held, record);
    return self->held.length + 2 * self->entries.length < self->most_bytes || write_run(self, err);
}

static bool take_bytes(struct sorter *self, struct sorted_run *run, void *out, size_t size,
                       struct lade_error *err)
{
    for (size_t part; size; size -= part) {
        if (!run->unread.length) {
            run->unread =
                (struct text){ run->window, MIN(self->window_bytes, run->end - run->next) };
            if (!scratch_read(self->file, run->next, run->window, run->unread.length, err))
                return false;
            run->next += run->unread.length;
        }
        part = MIN(size, run->unread.length);
        out = mempcpy(out, run->unread.bytes, part);
        run->unread = text_slice(run->unread, part, run->unread.length);
    }
    return true;
}

static bool take_key(struct sorter *self, struct sorted_run *run, struct lade_error *err)
{
    return take_bytes(self, run, &run->head, sizeof run->head, err) &&
           take_bytes(self, run, run->key, run->head.key_length, err);
}

static bool comes_first(const struct sorted_run *a, const struct sorted_run *b)
{
    int order = compare_keys(a->key, a->head.key_length, b->key, b->head.key_length);

    return order ? order < 0 : a->end < b->end;
}

static void sift_down(struct sorted_run **heap, size_t count, size_t at)
{
    struct sorted_run *run = heap[at];

    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && comes_first(heap[child + 1], heap[child]);
        if (comes_first(run, heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = run;
}

static bool start_merge(struct sorter *self, struct lade_error *err)
{
    if (!write_run(self, err))
        return false;
    buffer_free(&self->held);
    buffer_free(&self->entries);
    self->window_bytes = MAX(self->most_bytes / 4 / MAX(self->runs.count, 1), LEAST_WINDOW);
    for (size_t i = self->runs.count; i--;) {
        self->runs.items[i]->window = arena_alloc(&self->arena, self->window_bytes);
        if (!take_key(self, self->runs.items[i], err))
            return false;
        sift_down(self->runs.items, self->runs.count, i);
    }
    return true;
}

bool sorter_next(struct sorter *self, struct text *out, struct lade_error *err)
{
    *out = (struct text){ 0 };
    if (!self->window_bytes && !start_merge(self, err))
        return false;
    if (!self->runs.count)
        return true;
    struct sorted_run **heap = self->runs.items, *run = heap[0];
    char *record = buffer_reserve(&self->record, run->head.record_length + 1);

    *out = (struct text){ record, run->head.record_length };
    if (!take_bytes(self, run, record, out->length, err))
        return false;
    if (run->next == run->end && !run->unread.length)
        heap[0] = heap[--self->runs.count];
    else if (!take_key(self, run, err))
        return false;
    sift_down(heap, self->runs.count, 0);
    return true;
}

void sorter_free(struct sorter *self)
{
    if (!self)
        return;
    buffer_free(&self->held);
    buffer_free(&self->entries);
    buffer_free(&self->record);
    scratch_close(self->file);
    arena_free(&self->arena);
    free(self);
}
