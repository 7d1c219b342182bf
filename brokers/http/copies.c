#include "brokers/http/copies.h"

#include <assert.h>

#include "base/memory.h"

#define DIGEST_MARK "lade-sha256:"

struct copy_stream {
    struct stream base;
    const struct spill_buffer *bytes;
    uint64_t start, position, end;
    const struct cancel *cancel;
    struct copies owned;
};

static uint64_t end_of_kept(const struct copies *copies)
{
    return copies->count ? copies->items[copies->count - 1].end : 0;
}

bool copies_add(struct copies *copies, struct text bytes, struct lade_error *err)
{
    copies->bytes.most_in_memory = COPIES_IN_MEMORY;
    return spill_buffer_add(&copies->bytes, bytes, err);
}

bool copies_digest(const struct copies *copies, const struct cancel *cancel, struct arena *arena,
                   const char **version, struct lade_error *err)
{
    const char *hex;

    if (!spill_buffer_sha256(&copies->bytes, end_of_kept(copies), cancel, arena, &hex, err))
        return false;
    *version = arena_printf(arena, DIGEST_MARK "%s", hex);
    return true;
}

void copies_keep(struct copies *copies, const char *url)
{
    struct copy copy = { url, end_of_kept(copies), copies->bytes.size };

    assert(!copies->count || strcmp(copies->items[copies->count - 1].url, url) < 0);
    *HEAP_LIST_PUSH(copies) = copy;
}

void copies_drop(struct copies *copies)
{
    spill_buffer_cut(&copies->bytes, end_of_kept(copies));
}

bool version_is_digest(const char *version)
{
    return version && text_starts_with(text_of(version), TEXT(DIGEST_MARK));
}

static bool read_copy(struct stream *stream, void *bytes, size_t capacity, size_t *got,
                      struct lade_error *err)
{
    struct copy_stream *self = (struct copy_stream *)stream;

    if (!cancel_check(self->cancel, err))
        return false;
    if (!spill_buffer_read(self->bytes, self->position, bytes,
                           MIN(capacity, self->end - self->position), got, err))
        return false;
    self->position += *got;
    return true;
}

static bool seek_copy(struct stream *stream, uint64_t offset, struct lade_error *err)
{
    struct copy_stream *self = (struct copy_stream *)stream;

    (void)err;
    self->position = self->start + MIN(offset, self->end - self->start);
    return true;
}

static void close_copy(struct stream *stream)
{
    copies_free(&((struct copy_stream *)stream)->owned);
    free(stream);
}

static int compare_with_copy(const void *url, const void *copy)
{
    return strcmp(url, ((const struct copy *)copy)->url);
}

struct stream *copies_read(const struct copies *copies, const struct file_entry *file,
                           const struct cancel *cancel)
{
    static const struct stream_methods seekable = { read_copy, seek_copy, close_copy };
    static const struct stream_methods forward_only = { read_copy, NULL, close_copy };

    if (!copies->count)
        return NULL;
    const struct copy *copy =
        bsearch(file->url, copies->items, copies->count, sizeof *copy, compare_with_copy);

    if (!copy)
        return NULL;
    struct copy_stream *self = memory_new(sizeof *self);

    *self = (struct copy_stream){
        .base = { file->size == SIZE_UNKNOWN ? &forward_only : &seekable },
        .bytes = &copies->bytes,
        .start = copy->start,
        .position = copy->start,
        .end = copy->end,
        .cancel = cancel,
    };
    return &self->base;
}

struct stream *copies_into_stream(struct copies *copies, const struct file_entry *file,
                                  const struct cancel *cancel)
{
    struct copy_stream *self = (struct copy_stream *)copies_read(copies, file, cancel);

    assert(self && copies->count == 1);
    self->owned = *copies;
    self->bytes = &self->owned.bytes;
    *copies = (struct copies){ 0 };
    return &self->base;
}

void copies_free(struct copies *copies)
{
    spill_buffer_free(&copies->bytes);
    free(copies->items);
    *copies = (struct copies){ 0 };
}
