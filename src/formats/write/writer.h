/* A writer turns rows into the bytes of a file, which the format of the same name reads back. */
#ifndef LADE_WRITER_H
#define LADE_WRITER_H
#include "base/cancel.h"
#include "base/properties.h"
#include "base/stream.h"
#include "types/source.h"

/* A row is a value for each column. Options are immutable, and live in the arena given. */
struct writer {
    const char *name;
    const char *const *suffixes;       /* the first is the default; ends with NULL */
    const char *const *property_names; /* ends with NULL */
    /* `columns` outlives the options. */
    bool (*configure)(const struct fields *columns, const struct properties *properties,
                      struct arena *arena, const void **options, struct lade_error *err);
    /* Optional: the options to write with, now that the first rows are known. */
    const void *(*settle)(const void *options, const struct value *rows, size_t row_count,
                          struct arena *arena);
    /* Optional: what each file starts with. */
    void (*add_header)(const void *options, struct buffer *out);
    /* Instants are on the zone's clock, with its offset. */
    void (*add_row)(const void *options, const struct zone *zone, const struct value *row,
                    struct buffer *out);
    /* Optional: appends what LOAD needs after FORMAT AS. False if LOAD cannot restore the rows. */
    bool (*describe_load)(const void *options, struct buffer *out);
    /*
     * A format of columns has this in place of add_row(). The sink makes one file in the output,
     * which it borrows and does not commit. It must be closed even if this fails. Its batches'
     * `encoded` is a struct text.
     */
    bool (*open_file)(const void *options, struct output *output, const struct cancel *cancel,
                      struct sink **out, struct lade_error *err);
};

extern const struct writer csv_writer, csv_with_names_writer, csv_with_names_and_types_writer,
    json_writer, parquet_writer;

/* For formats that name each value. */
bool writer_check_names(const struct fields *columns, struct lade_error *err);
bool writer_find(const char *name, const struct writer **out, struct lade_error *err);
/* NULL unless the path ends in a writer's suffix. */
const struct writer *writer_for_path(struct text path);
#endif
