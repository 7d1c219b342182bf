/* The feed of a file set: a reader on each input in turn. */
#include "base/limits.h"
#include "feed/opening.h"
#include "feed/share.h"
#include "formats/csv/csv_format.h"

struct file_feed {
    struct feed base;
    struct arena arena;
    const struct file_set *set;
    struct inputs *inputs;
    struct open_input current;
    struct stream *share; /* of the current input, or NULL */
    struct stream *copy;  /* of the current input, if the format must seek and the input cannot */
    struct reader *reader;
    /* The format last used, which a suffix may have picked. */
    const struct format *format;
    const void *options;
    struct text head; /* the latest, which the next file most likely has too */
};

static bool choose_format(struct file_feed *self, struct lade_error *err)
{
    const struct format *format =
        self->set->format_named ? self->format : format_for_path(self->current.stem);

    if (format != self->format &&
        !format->configure(&self->set->request, &self->arena, &self->options, err))
        return false;
    self->current.input->format = self->format = format;
    self->current.input->options = self->options;
    return true;
}

static bool next_input(struct file_feed *self, struct lade_error *err)
{
    reader_close(self->reader);
    self->reader = NULL;
    stream_close(self->copy);
    self->copy = NULL;
    return inputs_next(self->inputs, &self->current, err) &&
           (!self->current.input || choose_format(self, err));
}

static bool get_stored_file(struct file_feed *self, struct stored_file *out, struct lade_error *err)
{
    const struct input *input = self->current.input;
    struct file_share share =
        self->set->choice ? self->set->choice->share : (struct file_share){ 0 };

    *out = (struct stored_file){ self->current.stream, input->size, share, &self->base.stop };
    return !self->format->needs_seeking || stored_file_make_seekable(out, &self->copy, err);
}

static bool list_current_fields(struct file_feed *self, struct arena *arena, struct fields *out,
                                struct lade_error *err)
{
    struct stored_file stored;

    return get_stored_file(self, &stored, err) &&
           self->format->list_fields(self->options, &stored, arena, out, err);
}

static bool open_reader(struct file_feed *self, const struct stored_file *file,
                        struct lade_error *err)
{
    const struct format *format = self->format;

    if (format->is_typed)
        return format->open_typed(self->options, file, &self->reader, err);
    if (format->open_sheet)
        return format->open_sheet(self->options, file, &self->reader, err);
    return format->open(self->options, file->stream, file->cancel, &self->reader, err);
}

static void keep_sheet_place(struct file_feed *self, struct input *input)
{
    const struct sheet_place *place = &self->reader->sheet;
    const struct fields *fields = input->fields = &self->set->request.fields;

    if (place->name)
        input->sheet.name = arena_string(&self->arena, text_preview(text_of(place->name)).string);
    if (!place->column_letters)
        return;
    const char **letters = ARENA_ARRAY(&self->arena, const char *, fields->count);

    for (size_t i = 0; i < fields->count; i++)
        letters[i] = arena_string(&self->arena, place->column_letters[i]);
    input->sheet.column_letters = letters;
}

static bool first_piece(struct file_feed *self, struct source **piece, struct lade_error *err)
{
    struct stored_file stored;
    uint64_t header_lines;

    if (!get_stored_file(self, &stored, err))
        return false;
    if (stored.share.count && !self->format->is_typed) {
        self->format->has_plain_lines(self->options, &header_lines);
        if (!share_open(&stored, header_lines, &self->base.share_lines, &self->share, err))
            return false;
        stored.stream = self->share;
    }
    if (!open_reader(self, &stored, err))
        return false;
    keep_sheet_place(self, self->current.input);
    if (!text_equal(self->head, buffer_text(&self->reader->head)))
        self->head = arena_text(&self->arena, buffer_text(&self->reader->head));
    self->current.input->head = self->head;
    return self->reader->methods->next_piece(self->reader, piece, err);
}

static void take_warnings(struct file_feed *self)
{
    struct arena scratch = { 0 };
    const char *place = arena_printf(&scratch, "file \"%s\"", self->current.input->name);

    warnings_add_lines(&self->base.warnings, place, buffer_string(&self->reader->warning));
    buffer_free(&self->reader->warning);
    arena_free(&scratch);
}

static bool next_piece(struct feed *feed, struct piece *out, struct lade_error *err)
{
    struct file_feed *self = (struct file_feed *)feed;
    bool ok = true;

    *out = (struct piece){ 0 };
    if (self->reader)
        ok = self->reader->methods->next_piece(self->reader, &out->source, err);
    if (ok && !out->source)
        ok =
            next_input(self, err) && (!self->current.input || first_piece(self, &out->source, err));
    if (self->reader && self->reader->warning.length)
        take_warnings(self);
    out->input = self->current.input;
    return ok;
}

static void close_files(struct feed *feed)
{
    struct file_feed *self = (struct file_feed *)feed;

    feed->stop.requested = true;
    reader_close(self->reader);
    stream_close(self->copy);
    stream_close(self->share);
    inputs_close(self->inputs);
    file_list_close(self->base.files);
    arena_free(&self->arena);
    free(self);
}

bool feed_of_file(const struct file_set *files, const struct listed_file *file,
                  const struct cancel *cancel, struct feed **out, struct lade_error *err)
{
    static const struct feed_methods methods = { next_piece, close_files };
    struct file_feed *self = memory_new(sizeof *self);

    self->base.methods = &methods;
    self->base.stop.parent = cancel;
    self->set = files;
    self->format = files->format;
    self->options = files->options;
    if (file ? !file_list_of_one(files, file, &self->base.stop, &self->base.files, err)
             : !file_list_open(files, &self->base.stop, &self->base.files, err)) {
        close_files(&self->base);
        return false;
    }
    for (size_t i = 0; i < self->base.files->brokers.count; i++)
        broker_add_warnings(self->base.files->brokers.items[i], &self->base.warnings);
    self->inputs = inputs_open(files, self->base.files, &self->base.bytes_read);
    *out = &self->base;
    return true;
}

bool feed_of_files(const struct file_set *files, const struct cancel *cancel, struct feed **out,
                   struct lade_error *err)
{
    return feed_of_file(files, NULL, cancel, out, err);
}

/* What is inspected is read again for its rows, and a pipe would have lost its head by then. */
static bool check_no_pipe(const struct file_feed *self, struct lade_error *err)
{
    for (size_t i = 0; i < self->base.files->count; i++) {
        const struct file_entry *file = &self->base.files->items[i].entry;

        if (file->size == SIZE_UNKNOWN && broker_is_local(file->url, &self->set->storage)) {
            error_set(err, ERROR_REFUSED, "\"%s\" can be read only once, so its columns %s",
                      file->url,
                      self->format->is_typed ? "cannot be looked up for a query or an expression"
                                             : "must be named");
            return error_hint(err,
                              self->format->is_typed
                                  ? "Save it to a file first."
                                  : "Add a property like \"csv_schema\"=\"id:int;name:string\".");
        }
    }
    return true;
}

/* A sheet is seen as the text of its head. */
static bool visit_current(struct file_feed *self, file_visitor *visit, void *context,
                          struct lade_error *err)
{
    struct buffer head = { 0 };
    struct stream *text = NULL;
    struct stored_file stored;
    const void *options;

    if (!self->format->print_head)
        return visit(context, self->options, self->current.stream, err);
    const bool ok = get_stored_file(self, &stored, err) &&
                    self->format->print_head(self->options, &stored, &head, &options, err) &&
                    visit(context, options, text = stream_of_text(buffer_text(&head)), err);

    stream_close(text);
    buffer_free(&head);
    return ok;
}

struct inspection {
    const struct format *format;
    const struct cancel *cancel;
    struct arena *arena;
    struct names *out;
};

static bool inspect_text(void *context, const void *options, struct stream *stream,
                         struct lade_error *err)
{
    const struct inspection *self = context;

    return self->format->inspect(options, stream, self->cancel, self->arena, self->out, err);
}

static bool inspect_current(struct file_feed *self, struct arena *arena, struct names *out,
                            struct lade_error *err)
{
    struct inspection inspection = { self->format->print_head ? &csv_by_name_format : self->format,
                                     &self->base.stop, arena, out };

    if (inspection.format->inspect)
        return visit_current(self, inspect_text, &inspection, err);
    error_set(err, ERROR_UNSUPPORTED, "the columns of format \"%s\" must be named",
              self->format->name);
    return error_hint(err, "Add a property like \"csv_schema\"=\"id:int;name:string\".");
}

/* Copies only the new names, since a million files would otherwise leave a million headers. */
static bool add_names(struct file_feed *self, struct arena *arena, struct names *all,
                      struct lade_error *err)
{
    struct arena scratch = { 0 };
    struct names names = { 0 };
    bool is_first = all->count == 0, ok = inspect_current(self, &scratch, &names, err);

    for (size_t i = 0; ok && i < names.count; i++)
        if (is_first || names_find(all, names.items[i]) == NOT_FOUND)
            *LIST_PUSH(arena, all) = arena_string(arena, names.items[i]);
    arena_free(&scratch);
    return ok;
}

static bool inspect(const struct file_set *files, bool every_file, const struct cancel *cancel,
                    struct arena *arena, struct names *out, struct lade_error *err)
{
    struct feed *feed;

    *out = (struct names){ 0 };
    if (!feed_of_files(files, cancel, &feed, err))
        return false;

    struct file_feed *self = (struct file_feed *)feed;
    bool ok = check_no_pipe(self, err);

    while (ok && (!out->count || (every_file && out->count <= MAX_COLUMNS)) &&
           (ok = next_input(self, err)) && self->current.input)
        ok = add_names(self, arena, out, err);
    if (!ok && self->current.input)
        error_add_origin(err, self->current.input, 0);
    feed_free(feed);
    return ok;
}

/* One damaged file must not keep the others from being planned, and fails when it is read. */
bool inspect_typed_files(const struct file_set *files, const struct cancel *cancel,
                         struct arena *arena, struct fields *out, struct lade_error *err)
{
    struct lade_error damage = { 0 };
    struct feed *feed;

    if (!feed_of_files(files, cancel, &feed, err))
        return false;

    struct file_feed *self = (struct file_feed *)feed;
    bool ok = check_no_pipe(self, err);

    while (ok && !out->count && (ok = next_input(self, err)) && self->current.input) {
        if (!self->format->is_typed || list_current_fields(self, arena, out, err))
            continue;
        error_add_origin(err, self->current.input, 0);
        ok = err->code == ERROR_DATA;
        damage = damage.code ? damage : *err;
    }
    feed_free(feed);
    if (ok && damage.code && !out->count)
        *err = damage;
    return ok && (out->count || !damage.code);
}

static bool merge_current(struct file_feed *self, field_merger *merge, struct arena *arena,
                          struct fields *all, struct lade_error *err)
{
    struct arena scratch = { 0 };
    struct fields found = { 0 };
    bool ok = list_current_fields(self, &scratch, &found, err);

    if (ok)
        merge(arena, &found, all);
    arena_free(&scratch);
    return ok || error_add_origin(err, self->current.input, 0);
}

bool inspect_every_typed_file(const struct file_set *files, field_merger *merge,
                              const struct cancel *cancel, struct arena *arena, struct fields *out,
                              struct lade_error *err)
{
    struct feed *feed;

    if (!feed_of_files(files, cancel, &feed, err))
        return false;

    struct file_feed *self = (struct file_feed *)feed;
    bool ok = check_no_pipe(self, err);

    while (ok && out->count <= MAX_COLUMNS && (ok = next_input(self, err)) && self->current.input)
        if (self->format->is_typed)
            ok = merge_current(self, merge, arena, out, err);
    feed_free(feed);
    return ok;
}

bool visit_files(const struct file_set *files, const struct cancel *cancel, file_visitor *visit,
                 void *context, struct lade_error *err)
{
    struct feed *feed;

    if (!feed_of_files(files, cancel, &feed, err))
        return false;

    struct file_feed *self = (struct file_feed *)feed;
    bool ok = check_no_pipe(self, err);

    while (ok && (ok = next_input(self, err)) && self->current.input)
        if (self->format == files->format)
            ok = visit_current(self, visit, context, err);
    if (!ok && self->current.input)
        error_add_origin(err, self->current.input, 0);
    feed_free(feed);
    return ok;
}

bool inspect_files(const struct file_set *files, const struct cancel *cancel, struct arena *arena,
                   struct names *out, struct lade_error *err)
{
    return inspect(files, false, cancel, arena, out, err);
}

bool inspect_every_file(const struct file_set *files, const struct cancel *cancel,
                        struct arena *arena, struct names *out, struct lade_error *err)
{
    return inspect(files, true, cancel, arena, out, err);
}

bool inspect_first_typed_file(const struct file_set *files, const struct cancel *cancel,
                              struct arena *arena, struct fields *out, struct lade_error *err)
{
    struct file_set probe = *files;

    probe.may_be_empty = true;
    return inspect_typed_files(&probe, cancel, arena, out, err);
}
