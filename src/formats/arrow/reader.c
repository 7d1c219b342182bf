#include "formats/arrow/reader.h"

#include "formats/arrow/durations.h"
#include "formats/arrow/file.h"
#include "formats/arrow/typed_format.h"
#include "formats/json/json_format.h"

struct typed_reader {
    struct reader base;
    struct arrow_file file;
    struct file_layout *layout;
};

static bool next_piece(struct reader *reader, struct source **piece, struct lade_error *err)
{
    struct typed_reader *self = (struct typed_reader *)reader;
    struct block *rows;

    if (!arrow_file_next(&self->file, &rows, err))
        return false;
    *piece = rows ? file_layout_piece(self->layout, rows) : NULL;
    return true;
}

static void close_reader(struct reader *reader)
{
    struct typed_reader *self = (struct typed_reader *)reader;

    arrow_file_close(&self->file);
    file_layout_release(self->layout);
    free(self);
}

static bool open_typed(const void *context, const struct stored_file *stored, struct reader **out,
                       struct lade_error *err)
{
    static const struct reader_methods methods = { next_piece, close_reader };
    const struct typed_options *options = context;
    struct typed_reader *self = memory_new(sizeof *self);
    struct arena arena = { 0 };

    self->base.methods = &methods;
    bool ok = arrow_file_open(&self->file, options->format, stored, &arena, err);
    bool *wanted = ARENA_ARRAY(&arena, bool, self->file.columns.children.count);

    ok = ok && typed_lay_out(options, &self->file.columns, &arena, wanted, &self->base.warning,
                             &self->layout, err);
    ok = ok && arrow_file_scan(&self->file, wanted, batch_capacity(options->request->fields.count),
                               options->request->max_record_bytes, err);
    arena_free(&arena);
    if (ok)
        *out = &self->base;
    else
        reader_close(&self->base);
    return ok;
}

static bool list_fields(const void *context, const struct stored_file *stored, struct arena *arena,
                        struct fields *out, struct lade_error *err)
{
    const struct typed_options *options = context;
    struct arrow_file file;
    bool ok = arrow_file_open(&file, options->format, stored, arena, err);

    if (ok) {
        typed_list_fields(options, &file.columns, arena, out);
        arrow_file_skip(&file);
    }
    arrow_file_close(&file);
    return ok;
}

static bool configure(const char *format, const struct read_request *request, struct arena *arena,
                      const void **out, struct lade_error *err)
{
    if (!typed_configure(format, request, arena, out, err) ||
        !durations_check_properties(request, err))
        return false;
    return helper_check_installed(arena_printf(arena, "the format %s", format), err);
}

#define CONFIGURE(kind)                                                                            \
    static bool configure_##kind(const struct read_request *request, struct arena *arena,          \
                                 const void **out, struct lade_error *err)                         \
    {                                                                                              \
        return configure(#kind, request, arena, out, err);                                         \
    }

CONFIGURE(parquet)
CONFIGURE(orc)
CONFIGURE(arrow)

static const char *const property_names[] = { "extra_columns", "duration_unit.*", NULL };

#define TYPED_FORMAT(kind)                                                                         \
    .name = #kind, .property_names = property_names, .is_typed = true, .needs_seeking = true,      \
    .rejects_format = &json_format, .configure = configure_##kind, .describe = typed_describe,     \
    .open_typed = open_typed, .list_fields = list_fields, .frame_file = typed_frame_file,          \
    .frame_record = typed_frame_record

const struct format parquet_format = {
    TYPED_FORMAT(parquet),
    .suffixes = (const char *const[]){ ".parquet", ".parq", ".pq", NULL },
    .reads_shares = true,
    .magic = "PAR1",
};

const struct format orc_format = {
    TYPED_FORMAT(orc),
    .suffixes = (const char *const[]){ ".orc", NULL },
    .reads_shares = true,
};

const struct format arrow_format = {
    TYPED_FORMAT(arrow),
    .suffixes = (const char *const[]){ ".arrow", ".arrows", ".feather", NULL },
};

struct table_rows {
    struct source base;
    struct read_request request;
    struct stream *copy; /* of a file that cannot seek */
    struct reader *reader;
};

static bool next_table_rows(struct source *source, struct batch **out, struct lade_error *err)
{
    struct source *piece = NULL;
    bool ok = next_piece(((struct table_rows *)source)->reader, &piece, err);

    *out = NULL;
    ok = ok && (!piece || piece->methods->next(piece, out, err));
    source_close(piece);
    if (!*out || !(*out)->rejects.count)
        return ok;
    error_set(err, ERROR_DATA, "%s", (*out)->rejects.items->reason);
    batch_free(*out);
    *out = NULL;
    return false;
}

static void close_table_rows(struct source *source)
{
    struct table_rows *self = (struct table_rows *)source;

    reader_close(self->reader);
    stream_close(self->copy);
    free(self);
}

bool parquet_open_rows(const struct fields *fields, const struct stored_file *file,
                       struct source **out, struct lade_error *err)
{
    static const struct source_methods methods = { .next = next_table_rows,
                                                   .close = close_table_rows };
    struct table_rows *self = memory_new(sizeof *self);
    struct stored_file stored = *file;

    self->base = (struct source){ &methods, *fields };
    self->request = (struct read_request){ .fields = *fields, .max_record_bytes = SIZE_MAX };
    if (stored_file_make_seekable(&stored, &self->copy, err) &&
        open_typed(&(struct typed_options){ "parquet", &self->request, true, EXTRA_IGNORE },
                   &stored, &self->reader, err)) {
        *out = &self->base;
        return true;
    }
    close_table_rows(&self->base);
    return false;
}
