#include "formats/arrow/reader.h"

#include <strings.h>

#include "formats/arrow/durations.h"
#include "formats/arrow/file.h"
#include "formats/arrow/layout.h"
#include "formats/extra_columns.h"
#include "formats/json/json_format.h"

#define EXTRAS_NAMED 8

struct typed_options {
    const char *format;
    const struct read_request *request;
    bool is_table_data;
    enum extra_columns extra;
};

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

/* Appends the names of the file's columns that no field takes, and returns their number. */
static size_t list_extras(const struct fields *fields, const struct arrow_field *columns,
                          struct buffer *names)
{
    bool *is_taken = memory_new(columns->children.count + 1);
    size_t count = 0;

    for (size_t i = 0; i < fields->count; i++) {
        size_t column = arrow_find_child(columns, fields->items[i].name);

        if (column != NOT_FOUND)
            is_taken[column] = true;
    }
    for (size_t i = 0; i < columns->children.count; i++)
        if (!is_taken[i] && count++ < EXTRAS_NAMED)
            buffer_printf(names, "%s\"%s\"", count > 1 ? ", " : "",
                          text_preview(text_of(columns->children.items[i].name)).string);
    if (count > EXTRAS_NAMED)
        buffer_printf(names, " and %zu more", count - EXTRAS_NAMED);
    free(is_taken);
    return count;
}

static bool review_extras(const struct typed_options *options, struct typed_reader *reader,
                          struct lade_error *err)
{
    struct buffer names = { 0 }, *warning = &reader->base.warning;

    if (options->extra == EXTRA_IGNORE)
        return true;

    size_t count = list_extras(&options->request->fields, &reader->file.columns, &names);

    if (count && options->extra == EXTRA_FAIL) {
        extra_columns_refuse("the file", "column", buffer_string(&names), count, err);
    } else if (count) {
        buffer_add_string(warning, warning->length ? "\n" : "");
        extra_columns_warn(warning, "column", buffer_string(&names), count);
    }
    buffer_free(&names);
    return !count || options->extra != EXTRA_FAIL;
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

    ok = ok && file_layout_make(options->request, options->is_table_data, &self->file.columns,
                                &arena, wanted, &self->base.warning, &self->layout, err);
    ok = ok && review_extras(options, self, err);
    ok = ok && file_layout_review_members(self->layout, &self->base.warning, err);
    ok = ok && arrow_file_scan(&self->file, wanted, batch_capacity(options->request->fields.count),
                               options->request->max_record_bytes, err);
    arena_free(&arena);
    if (ok)
        *out = &self->base;
    else
        reader_close(&self->base);
    return ok;
}

static void add_remark(struct column_remarks *remarks, const struct column_remark *remark)
{
    size_t i = 0;

    if (!remark->refusal && !remark->duration_units && !remark->time_units &&
        !remark->has_instants && !remark->has_wall_times && !remark->has_booleans)
        return;
    while (i < remarks->count && strcasecmp(remarks->items[i].name, remark->name) != 0)
        i++;
    if (i == remarks->count)
        LIST_PUSH(remarks->arena, remarks)->name = arena_string(remarks->arena, remark->name);
    if (remark->refusal && !remarks->items[i].refusal)
        remarks->items[i].refusal = arena_string(remarks->arena, remark->refusal);
    remarks->items[i].duration_units |= remark->duration_units;
    remarks->items[i].time_units |= remark->time_units;
    remarks->items[i].has_instants |= remark->has_instants;
    remarks->items[i].has_wall_times |= remark->has_wall_times;
    remarks->items[i].has_nanoseconds |= remark->has_nanoseconds;
    remarks->items[i].has_booleans |= remark->has_booleans;
}

static bool list_fields(const void *context, const struct stored_file *stored, struct arena *arena,
                        struct fields *out, struct lade_error *err)
{
    const struct typed_options *options = context;
    struct arrow_file file;
    bool ok = arrow_file_open(&file, options->format, stored, arena, err);

    for (size_t i = 0; ok && i < file.columns.children.count; i++) {
        const struct arrow_field *column = &file.columns.children.items[i];
        struct column_remark remark = { .name = column->name };
        struct lade_error refusal; /* a load meets it again, if it needs the column */
        struct shape shape;

        if (shape_of_field(column, NULL, arena, &shape, &refusal)) {
            *LIST_PUSH(arena, out) = (struct field){ column->name, shape.type };
            durations_list_units(&shape, &remark);
            remark.has_instants = type_is_instant(shape.type);
            remark.has_wall_times = type_is_temporal(shape.type) && !remark.has_instants;
            remark.has_nanoseconds =
                shape.storage == STORED_TIMESTAMP && shape.unit_digits > MAX_DATETIME_SCALE;
            remark.has_booleans = shape.type->kind == TYPE_BOOLEAN;
        } else {
            remark.refusal = refusal.cause;
        }
        if (options->request->remarks)
            add_remark(options->request->remarks, &remark);
    }
    if (ok)
        arrow_file_skip(&file);
    arrow_file_close(&file);
    return ok;
}

static bool configure(const char *format, const struct read_request *request, struct arena *arena,
                      const void **out, struct lade_error *err)
{
    struct typed_options options = { format, .request = request };

    if (request->column_separator.bytes || request->line_delimiter.bytes) {
        error_set(err, ERROR_REFUSED, "the format %s has no separators", format);
        return error_hint(err, "Leave out COLUMNS TERMINATED BY and LINES TERMINATED BY.");
    }
    if (!extra_columns_of_request(request, EXTRA_IGNORE, &options.extra, err) ||
        !durations_check_properties(request, err))
        return false;
    *out = arena_copy(arena, &options, sizeof options);
    return helper_check_installed(arena_printf(arena, "the format %s", format), err);
}

static void describe(const void *context, struct buffer *out)
{
    const struct typed_options *options = context;
    const struct read_request *request = options->request;
    size_t needed = 0;

    for (size_t i = 0; i < request->fields.count; i++)
        needed += !request->needs || request->needs[i].is_needed;
    buffer_printf(out, "%zu column%s, by name", needed, plural(needed));
    if (options->extra != EXTRA_IGNORE)
        buffer_printf(out, ", extra_columns %s", extra_columns_name(options->extra));
}

static void frame_file(const void *options, struct buffer *head)
{
    (void)options, (void)head;
}

/* A line that is not JSON stops a replay, which would otherwise go without the row. */
static void frame_record(const void *options, struct text raw, struct buffer *before,
                         struct buffer *after)
{
    (void)options;
    if (!raw.length)
        buffer_add_string(before, "The target refused a row. Copy it here from the file.");
    buffer_add_char(after, '\n');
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
    .rejects_format = &json_format, .configure = configure_##kind, .describe = describe,           \
    .open_typed = open_typed, .list_fields = list_fields, .frame_file = frame_file,                \
    .frame_record = frame_record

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
