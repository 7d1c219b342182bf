#include "query/export.h"

#include <inttypes.h>
#include <stddef.h>

#include "query/series.h"

/* The writer may shape its options after this many rows, or fewer if they are long. */
#define SAMPLE_ROWS 1000
#define SAMPLE_BYTES MiB

struct alterations {
    uint64_t count, first_row;
    enum fault first_fault;
};

struct export
{
    struct sink base;
    const struct outfile *outfile;
    struct arena *arena;
    struct series series;
    uint64_t rows;
    struct value *row;
    struct alterations *alterations; /* for each column */
    struct arena sample_arena;
    struct {
        struct value *items;
        size_t count;
    } sample;
    const void *options; /* NULL until the sample has settled them */
    struct buffer header, line;
    /* For a format of columns. Its size is known too late, so that of its rows stands for it. */
    struct output file_output;
    struct sink *file;
    uint64_t file_row_bytes;
};

static bool write_file_bytes(struct output *output, struct text bytes, struct lade_error *err)
{
    struct export *export = (void *)((char *)output - offsetof(struct export, file_output));

    return series_write(&export->series, bytes, err);
}

/* The first, or the next. */
static bool begin_file(struct export *export, struct lade_error *err)
{
    static const struct output_methods methods = { .write = write_file_bytes };
    const struct outfile *outfile = export->outfile;

    if (export->file ? !sink_finish(export->file, err) || !series_turn(&export->series, err)
                     : !series_start(&export->series, TEXT(""), err))
        return false;
    sink_close(export->file);
    export->options = outfile->options;
    export->file_output.methods = &methods;
    export->file_row_bytes = 0;
    return outfile->writer->open_file(outfile->options, &export->file_output,
                                      outfile->storage.cancel, &export->file, err);
}

static bool write_columns(struct export *export, const struct batch *batch, struct lade_error *err)
{
    struct batch rows = *batch;

    rows.arena = (struct arena){ 0 };
    sink_encode(export->file, &rows);
    size_t size = ((const struct text *)rows.encoded)->length;
    bool is_full =
        export->file_row_bytes && export->file_row_bytes + size > export->outfile->max_file_bytes;
    bool ok = (!is_full || begin_file(export, err)) &&
              export->file->methods->write(export->file, &rows, err);

    export->file_row_bytes += size;
    arena_free(&rows.arena);
    return ok;
}

static bool write_row(struct export *export, const struct value *row, struct lade_error *err)
{
    export->line.length = 0;
    export->outfile->writer->add_row(export->options, export->outfile->zone, row, &export->line);
    return series_add(&export->series, buffer_text(&export->line), err);
}

static bool write_sample(struct export *export, struct lade_error *err)
{
    const struct writer *writer = export->outfile->writer;
    size_t width = export->outfile->columns->count;

    export->options = export->outfile->options;
    if (writer->settle)
        export->options = writer->settle(export->options, export->sample.items,
                                         export->sample.count / width, export->arena);
    if (writer->add_header)
        writer->add_header(export->options, &export->header);
    if (!series_start(&export->series, buffer_text(&export->header), err))
        return false;
    for (size_t i = 0; i < export->sample.count; i += width)
        if (!write_row(export, &export->sample.items[i], err))
            return false;
    return true;
}

static bool add_to_sample(struct export *export, struct lade_error *err)
{
    const struct fields *columns = export->outfile->columns;
    struct arena *arena = &export->sample_arena;

    for (size_t i = 0; i < columns->count; i++)
        *LIST_PUSH(arena, &export->sample) =
            value_copy(columns->items[i].type, &export->row[i], arena);
    return (export->rows < SAMPLE_ROWS && arena->size < SAMPLE_BYTES) || write_sample(export, err);
}

static bool take_value(struct export *export, size_t index, const struct column *column, size_t row,
                       struct lade_error *err)
{
    struct alterations *alterations = &export->alterations[index];
    enum fault fault = column_fault(column, row);

    if (fault && !alterations->count++)
        *alterations = (struct alterations){ 1, export->rows, fault };
    export->row[index] = column_get(column, row);
    if (value_is_utf8(column->type, &export->row[index]))
        return true;
    error_set(err, ERROR_DATA, "a value of \"%s\" is not UTF-8, so it could not be loaded back",
              text_preview(text_of(export->outfile->columns->items[index].name)).string);
    error_add_place(err, "row %" PRIu64 " of the query", export->rows);
    return error_hint(err, "CAST it to VARBINARY, or select its hex() or to_base64().");
}

static bool write_batch(struct sink *sink, const struct batch *batch, struct lade_error *err)
{
    struct export *export = (struct export *)sink;

    for (size_t row = 0; row < batch->rows; row++) {
        export->rows++;
        for (size_t i = 0; i < batch->column_count; i++)
            if (!take_value(export, i, &batch->columns[i], row, err))
                return false;
        if (!export->file &&
            !(export->options ? write_row(export, export->row, err) : add_to_sample(export, err)))
            return false;
    }
    return !export->file || !batch->rows || write_columns(export, batch, err);
}

static bool finish_export(struct sink *sink, struct lade_error *err)
{
    struct export *export = (struct export *)sink;

    return (export->file ? sink_finish(export->file, err)
                         : export->options || write_sample(export, err)) &&
           series_finish(&export->series, err);
}

static void close_export(struct sink *sink)
{
    struct export *export = (struct export *)sink;

    sink_close(export->file);
    series_close(&export->series);
    arena_free(&export->sample_arena);
    buffer_free(&export->header);
    buffer_free(&export->line);
}

static const char *describe_load(const struct export *export)
{
    const struct writer *writer = export->outfile->writer;
    struct buffer clause = { 0 };

    buffer_printf(&clause, "FORMAT AS %s", writer->name);

    bool can_load = !writer->describe_load || writer->describe_load(export->options, &clause);
    const char *text = buffer_finish(&clause, export->arena).bytes;

    return can_load ? text : NULL;
}

static struct export_summary summarise(const struct export *export)
{
    const struct fields *columns = export->outfile->columns;
    struct export_summary summary = { .files = export->series.files,
                                      .rows = export->rows,
                                      .bytes = export->series.bytes,
                                      .url = series_pattern(&export->series),
                                      .load_with = describe_load(export) };

    for (size_t i = 0; i < columns->count; i++) {
        const struct alterations *altered = &export->alterations[i];

        if (altered->count)
            *LIST_PUSH(export->arena, &summary.warnings) = arena_printf(
                export->arena,
                "%" PRIu64 " altered value%s in \"%s\"; first in row %" PRIu64 ", where one %s",
                altered->count, plural(altered->count),
                text_preview(text_of(columns->items[i].name)).string, altered->first_row,
                fault_describe(altered->first_fault));
    }
    return summary;
}

bool export_run(const struct outfile *outfile, struct source *rows, bool rehearse,
                struct arena *arena, struct export_summary *out, struct lade_error *err)
{
    static const struct sink_methods methods = { .write = write_batch,
                                                 .finish = finish_export,
                                                 .close = close_export };
    size_t width = outfile->columns->count;
    struct export export = { .base = { &methods },
                             .outfile = outfile,
                             .arena = arena,
                             .series = { outfile, arena, .rehearse = rehearse },
                             .row = ARENA_ARRAY(arena, struct value, width),
                             .alterations = ARENA_ARRAY(arena, struct alterations, width) };
    bool ok = series_check_names(&export.series, err) &&
              (!outfile->writer->open_file || begin_file(&export, err)) &&
              source_drain(rows, &export.base, err);

    if (ok)
        *out = summarise(&export);
    else if (export.series.files)
        error_add_place(err, "after %zu complete file%s, left as \"%s\"", export.series.files,
                        plural(export.series.files), series_pattern(&export.series));
    sink_close(&export.base);
    return ok;
}
