#include "feed/opening.h"

#include <assert.h>

#include <search.h>

#include "base/limits.h"
#include "feed/path_columns.h"

struct inputs {
    struct arena arena;
    const struct file_set *set;
    const struct file_list *list;
    _Atomic uint64_t *bytes_read;
    struct paged *files; /* an input for each of the list */
    size_t files_opened, members_opened;
    struct stream *stream; /* of the latest input */
    /* While the latest file is an archive with more to come. */
    struct archive_walk *walk;
    struct input *archive;
    void *member_names; /* a tree of tsearch() */
};

/* Counts the bytes that come from the broker, for the progress line. */
struct metered_stream {
    struct stream base;
    struct stream *inner;
    _Atomic uint64_t *total;
    uint64_t uncounted; /* of its size: parts of a zip are read twice */
};

static bool read_metered(struct stream *stream, void *bytes, size_t capacity, size_t *got,
                         struct lade_error *err)
{
    struct metered_stream *self = (struct metered_stream *)stream;

    if (!self->inner->methods->read(self->inner, bytes, capacity, got, err))
        return false;
    uint64_t counted = MIN(*got, self->uncounted);

    self->uncounted -= counted;
    *self->total += counted;
    return true;
}

static bool seek_metered(struct stream *stream, uint64_t offset, struct lade_error *err)
{
    struct stream *inner = ((struct metered_stream *)stream)->inner;

    return inner->methods->seek(inner, offset, err);
}

static void close_metered(struct stream *stream)
{
    stream_close(((struct metered_stream *)stream)->inner);
    free(stream);
}

static struct stream *meter(struct stream *inner, uint64_t size, _Atomic uint64_t *total)
{
    static const struct stream_methods seekable = { read_metered, seek_metered, close_metered };
    static const struct stream_methods sequential = { read_metered, NULL, close_metered };
    struct metered_stream *self = memory_new(sizeof *self);

    *self = (struct metered_stream){
        { inner->methods->seek ? &seekable : &sequential }, inner, total, size
    };
    return &self->base;
}

static const struct listed_file *latest_file(const struct inputs *self)
{
    return &self->list->items[self->files_opened - 1];
}

static struct input *new_input(struct inputs *self, const char *name, uint64_t size,
                               struct open_input *out)
{
    struct input *input = self->walk ? ARENA_NEW(&self->arena, struct input)
                                     : (struct input *)self->files->bytes + self->files_opened - 1;
    const struct listed_file *file = latest_file(self);

    *input = (struct input){ name, size, file,
                             .origin = { name, file->entry.url, file->entry.version } };
    out->input = input;
    return input;
}

/* In a name like a.parquet.gzip, as pandas suggests, the codec is that of the pages within. */
static bool starts_with_magic(struct stream *stream, const char *magic, bool *out,
                              struct lade_error *err)
{
    char head[16];
    size_t length = strlen(magic), got = 0;

    assert(length <= sizeof head);
    bool ok = !stream->methods->seek || (stream->methods->seek(stream, 0, err) &&
                                         stream_fill(stream, head, length, &got, err) &&
                                         stream->methods->seek(stream, 0, err));

    *out = text_equal((struct text){ head, got }, text_of(magic));
    return ok;
}

/* Takes over the stream. `member` is empty outside an archive. */
static bool begin_input(struct inputs *self, struct input *input, const char *member,
                        struct stream *stream, struct open_input *out, struct lade_error *err)
{
    const struct file_set *set = self->set;
    const char *url = latest_file(self)->entry.url;
    const struct codec *codec = codec_for_path(text_of(input->name), &out->stem);
    struct text *values = ARENA_ARRAY(&self->arena, struct text, set->path_columns.count);
    const struct format *format = set->format_named ? set->format : format_for_path(out->stem);
    bool is_bare = false;

    /* COMPRESS_TYPE AS "gz" beside drop.tar.gz speaks of the archive, and not of its members. */
    if (set->codec_named && !(set->codec && set->codec == codec_of_archive(text_of(url))))
        codec = set->codec;
    if (codec && format->magic && !starts_with_magic(stream, format->magic, &is_bare, err)) {
        stream_close(stream);
        return false;
    }
    if (codec && !is_bare && !codec_open(codec, stream, self->list->settings.cancel, &stream, err))
        return false;
    out->stream = self->stream = stream;
    input->origin.path_values = values;
    if (set->original)
        input->origin = *set->original;
    return set->original || path_columns_read(set, url, member, &self->arena, values, err);
}

static bool open_file(struct inputs *self, struct open_input *out, struct lade_error *err)
{
    if (!self->files && !paged_open(self->list->count * sizeof(struct input), &self->files, err))
        return false;
    paged_pass(1);
    const struct listed_file *file = &self->list->items[self->files_opened++];
    struct input *input = new_input(self, file->entry.url, file->entry.size, out);
    struct stream *stream;

    if (!file_list_read(self->list, self->files_opened - 1, &stream, err))
        return false;
    stream = meter(stream, input->size, self->bytes_read);
    if (!file->members.count)
        return begin_input(self, input, "", stream, out, err);
    self->archive = input;
    return archive_walk_open(text_of(input->name), stream, input->size, self->list->settings.cancel,
                             &self->walk, err);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void keep_name(void *name)
{
    (void)name;
}

static void close_archive(struct inputs *self)
{
    archive_walk_close(self->walk);
    tdestroy(self->member_names, keep_name);
    self->walk = NULL;
    self->member_names = NULL;
}

static bool check_member(struct inputs *self, const char *name, struct lade_error *err)
{
    const char *const *first = tsearch(name, &self->member_names, compare_names);

    if (path_is_archive(text_of(name)))
        return error_nested_archive(err);
    /* Appending to an archive leaves the old version of a member in it. */
    if (first && *first != name) {
        error_set(err, ERROR_DATA, "the archive holds two members of this name");
        return error_hint(err, "Make the archive afresh, with one version of each file.");
    }
    return self->files_opened + self->members_opened++ <= MAX_FILES || error_too_many_files(err);
}

/* At the end of the archive it opens nothing. */
static bool open_member(struct inputs *self, struct open_input *out, struct lade_error *err)
{
    struct archive_member member;

    out->input = self->archive;
    if (!members_next(self->walk, &latest_file(self)->members, self->list->settings.cancel, &member,
                      err))
        return false;
    if (!member.name) {
        close_archive(self);
        return true;
    }
    const char *name = arena_printf(&self->arena, "%s!/%s", self->archive->name, member.name);
    const char *inner = name + strlen(name) - strlen(member.name);
    struct input *input = new_input(self, name, member.size, out);

    return check_member(self, inner, err) &&
           begin_input(self, input, inner, archive_walk_read(self->walk), out, err);
}

static bool check_all_matched(const struct inputs *self, struct lade_error *err)
{
    for (size_t i = 0; i < self->list->count && !self->set->may_be_empty; i++, paged_pass(1))
        if (!members_check_matched(&self->list->items[i].members, err))
            return false;
    return true;
}

bool inputs_next(struct inputs *self, struct open_input *out, struct lade_error *err)
{
    stream_close(self->stream);
    self->stream = NULL;
    do {
        *out = (struct open_input){ 0 };
        if (!self->walk && self->files_opened == self->list->count)
            return check_all_matched(self, err);
        if (self->walk ? !open_member(self, out, err) : !open_file(self, out, err))
            return false;
    } while (!self->stream);
    return true;
}

struct inputs *inputs_open(const struct file_set *set, const struct file_list *list,
                           _Atomic uint64_t *bytes_read)
{
    struct inputs *self = memory_new(sizeof *self);

    *self = (struct inputs){ .set = set, .list = list, .bytes_read = bytes_read };
    return self;
}

void inputs_close(struct inputs *self)
{
    if (!self)
        return;
    stream_close(self->stream);
    close_archive(self);
    paged_close(self->files);
    arena_free(&self->arena);
    free(self);
}
