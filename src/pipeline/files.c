/* The feed of a file set: broker, then codec, then reader, for one file after another. */
#include "base/limits.h"
#include "base/utf8.h"
#include "pipeline/feed.h"

struct listed_file {
    struct file_entry entry;
    struct broker *broker;
};

struct file_feed {
    struct feed base;
    struct arena arena;
    const struct file_set *set;
    struct broker_settings settings;
    struct broker **brokers; /* one for each pattern */
    struct {
        struct listed_file *items;
        size_t count;
    } files;
    size_t files_opened;
    /* The format last used, which a suffix may have picked. */
    const struct format *format;
    const void *options;
    /* The input being read. */
    struct input *input;
    struct stream *stream;
    struct reader *reader;
};

/* Counts the bytes that come from the broker, for the progress line. */
struct metered_stream {
    struct stream base;
    struct stream *inner;
    struct feed *feed;
};

static bool read_metered(struct stream *stream, void *bytes, size_t capacity, size_t *got,
                         struct lade_error *err)
{
    struct metered_stream *self = (struct metered_stream *)stream;

    if (!self->inner->methods->read(self->inner, bytes, capacity, got, err))
        return false;
    self->feed->bytes_read += *got;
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

static struct stream *meter(struct stream *inner, struct feed *feed)
{
    static const struct stream_methods seekable = { read_metered, seek_metered, close_metered };
    static const struct stream_methods sequential = { read_metered, NULL, close_metered };
    struct metered_stream *self = memory_new(sizeof *self);

    *self =
        (struct metered_stream){ { inner->methods->seek ? &seekable : &sequential }, inner, feed };
    return &self->base;
}

/* The value of the innermost folder that is named like "name=value". */
static bool find_path_value(const char *path, const char *name, struct text *value)
{
    struct text key = text_of(name);
    bool found = false;

    for (const char *end; (end = strchr(path, '/')); path = end + 1) {
        struct text folder = { path, (size_t)(end - path) };

        if (folder.length > key.length && folder.bytes[key.length] == '=' &&
            text_is(text_slice(folder, 0, key.length), name)) {
            *value = text_slice(folder, key.length + 1, folder.length);
            found = true;
        }
    }
    return found;
}

static bool read_path_values(struct file_feed *self, struct lade_error *err)
{
    const struct names *names = &self->set->path_columns;
    struct text *values = ARENA_ARRAY(&self->arena, struct text, names->count);

    self->input->path_values = values;
    for (size_t i = 0; i < names->count; i++) {
        if (!find_path_value(self->input->name, names->items[i], &values[i])) {
            error_set(err, ERROR_DATA, "the path has no folder named \"%s=...\"", names->items[i]);
            return error_hint(err, "Narrow the pattern, or correct COLUMNS FROM PATH.");
        }
        if (!utf8_is_valid(values[i]))
            return error_set(err, ERROR_DATA, "the path's value for \"%s\" is not UTF-8",
                             names->items[i]);
    }
    return true;
}

static bool choose_format(struct file_feed *self, struct text stem, struct lade_error *err)
{
    const struct format *format = self->format;

    if (!self->set->format_named && !format_for_path(stem, &format, err))
        return false;
    if (format == self->format)
        return true;
    self->format = format;
    return format->configure(&self->set->request, &self->arena, &self->options, err);
}

/* Puts a codec and a reader on top of self->stream. */
static bool open_reader(struct file_feed *self, struct lade_error *err)
{
    struct text stem;
    const struct codec *codec = codec_for_path(text_of(self->input->name), &stem);
    struct stream *packed = self->stream;

    if (self->set->codec_named)
        codec = self->set->codec;
    if (codec) {
        self->stream = NULL;
        if (!codec_open(codec, packed, &self->base.stop, &self->stream, err))
            return false;
    }
    return read_path_values(self, err) && choose_format(self, stem, err) &&
           self->format->open(self->options, self->stream, &self->reader, err);
}

static void close_input(struct file_feed *self)
{
    reader_close(self->reader);
    stream_close(self->stream);
    self->reader = NULL;
    self->stream = NULL;
}

/* Leaves self->input NULL after the last. */
static bool open_next_input(struct file_feed *self, struct lade_error *err)
{
    self->input = NULL;
    if (self->files_opened == self->files.count)
        return true;
    const struct listed_file *file = &self->files.items[self->files_opened++];
    struct stream *stream;

    self->input = ARENA_NEW(&self->arena, struct input);
    *self->input = (struct input){ file->entry.url, true, file->entry.size, NULL };
    if (!broker_read(file->broker, &file->entry, &stream, err))
        return false;
    self->stream = meter(stream, &self->base);
    return open_reader(self, err);
}

static bool next_piece(struct feed *feed, struct piece *out, struct lade_error *err)
{
    struct file_feed *self = (struct file_feed *)feed;
    bool ok = true;

    *out = (struct piece){ 0 };
    if (self->reader)
        ok = self->reader->methods->next_piece(self->reader, &out->source, err);
    if (ok && !out->source) {
        close_input(self);
        ok = open_next_input(self, err) &&
             (!self->input || self->reader->methods->next_piece(self->reader, &out->source, err));
    }
    out->input = self->input;
    return ok;
}

static void close_files(struct feed *feed)
{
    struct file_feed *self = (struct file_feed *)feed;

    feed->stop.requested = true;
    close_input(self);
    for (size_t i = 0; i < self->set->patterns.count; i++)
        broker_close(self->brokers[i]);
    arena_free(&self->arena);
    free(self);
}

static bool list_pattern(struct file_feed *self, size_t index, struct lade_error *err)
{
    struct file_entries entries = { 0 };

    if (!broker_open(self->set->patterns.items[index], &self->settings, &self->brokers[index], err))
        return false;
    if (!broker_list(self->brokers[index], &self->arena, &entries, err))
        return self->set->may_be_empty && err->code == ERROR_NOT_FOUND;
    if (self->files.count + entries.count > MAX_FILES) {
        error_set(err, ERROR_LIMIT, "a load may read at most %d files", MAX_FILES);
        return error_hint(err, "Divide them among several loads.");
    }
    for (size_t i = 0; i < entries.count; i++)
        *LIST_PUSH(&self->arena, &self->files) =
            (struct listed_file){ entries.items[i], self->brokers[index] };
    return true;
}

static int compare_files(const void *left, const void *right)
{
    const struct listed_file *a = left, *b = right;

    return strcmp(a->entry.url, b->entry.url);
}

/* By name, and once each however many patterns match it. */
static void order_files(struct file_feed *self)
{
    struct listed_file *files = self->files.items;
    size_t kept = 0;
    bool sizes_known = true;

    if (self->files.count > 1)
        qsort(files, self->files.count, sizeof *files, compare_files);
    for (size_t i = 0; i < self->files.count; i++) {
        if (kept && compare_files(&files[kept - 1], &files[i]) == 0)
            continue;
        sizes_known &= files[i].entry.size != SIZE_UNKNOWN;
        self->base.total_bytes = sizes_known ? self->base.total_bytes + files[i].entry.size : 0;
        files[kept++] = files[i];
    }
    self->files.count = kept;
}

bool feed_of_files(const struct file_set *files, const struct cancel *cancel, struct feed **out,
                   struct lade_error *err)
{
    static const struct feed_methods methods = { next_piece, close_files };
    struct file_feed *self = memory_new(sizeof *self);

    self->base.methods = &methods;
    self->base.stop.parent = cancel;
    self->set = files;
    self->format = files->format;
    self->options = files->options;
    self->settings = (struct broker_settings){ files->storage, files->folder, &self->base.stop };
    self->brokers = ARENA_ARRAY(&self->arena, struct broker *, files->patterns.count);
    for (size_t i = 0; i < files->patterns.count; i++) {
        if (!list_pattern(self, i, err)) {
            close_files(&self->base);
            return false;
        }
    }
    order_files(self);
    *out = &self->base;
    return true;
}
