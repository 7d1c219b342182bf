/* Parquet, with the query's own types. */
#include "formats/arrow/encode.h"
#include "formats/arrow/parquet_file.h"
#include "formats/write/writer.h"

struct parquet_options {
    struct arrow_field row;
    struct shape shape;
    const char *codec;
};

struct parquet_sink {
    struct sink base;
    const struct parquet_options *options;
    struct parquet_file file;
};

static bool configure(const struct fields *columns, const struct properties *properties,
                      struct arena *arena, const void **out, struct lade_error *err)
{
    const struct property *codec = property_find(properties, "compress_type");
    struct parquet_options *options = ARENA_NEW(arena, struct parquet_options);
    const struct type row = { TYPE_STRUCT, .members = *columns };

    *out = options;
    options->row = arrow_field_of_type("", &row, arena);
    options->codec = parquet_find_codec(codec ? codec->value : "snappy");
    return (options->codec || property_refuse(codec, "snappy, zstd, gzip, lz4 or plain", err)) &&
           writer_check_names(columns, err) &&
           shape_of_field(&options->row, NULL, arena, &options->shape, err) &&
           helper_check_installed("writing Parquet", err);
}

static void encode(const struct sink *sink, struct batch *batch)
{
    const struct shape *row = &((const struct parquet_sink *)sink)->options->shape;
    struct text rows = arrow_encode_rows(row, batch->columns, batch->rows, &batch->arena);

    batch->encoded = arena_copy(&batch->arena, &rows, sizeof rows);
}

static bool write_rows(struct sink *sink, const struct batch *batch, struct lade_error *err)
{
    struct parquet_sink *self = (struct parquet_sink *)sink;

    for (size_t i = 0; i < batch->column_count; i++) {
        for (size_t row = 0; type_is_nested(batch->columns[i].type) && row < batch->rows; row++) {
            struct value value = column_get(&batch->columns[i], row);
            const char *objection = arrow_objection(&self->options->shape.members[i], &value);

            if (objection)
                return error_set(err, ERROR_DATA, "a value of \"%s\" %s, which Parquet cannot hold",
                                 self->options->row.children.items[i].name, objection);
        }
    }
    return parquet_file_add(&self->file, *(const struct text *)batch->encoded, err);
}

static bool finish_file(struct sink *sink, struct lade_error *err)
{
    return parquet_file_finish(&((struct parquet_sink *)sink)->file, err);
}

static void close_file(struct sink *sink)
{
    parquet_file_close(&((struct parquet_sink *)sink)->file);
    free(sink);
}

static bool open_file(const void *context, struct output *output, const struct cancel *cancel,
                      struct sink **out, struct lade_error *err)
{
    static const struct sink_methods methods = { encode, write_rows, finish_file, close_file };
    const struct parquet_options *options = context;
    struct parquet_sink *self = memory_new(sizeof *self);

    *self = (struct parquet_sink){ { &methods }, .options = options };
    *out = &self->base;
    return parquet_file_start(&self->file, &options->row, options->codec, output, cancel, err);
}

const struct writer parquet_writer = {
    .name = "parquet",
    .suffixes = (const char *const[]){ ".parquet", NULL },
    .property_names = (const char *const[]){ NULL },
    .configure = configure,
    .open_file = open_file,
};
