/* A format turns the bytes of a file into batches. */
#ifndef LADE_FORMAT_H
#define LADE_FORMAT_H
#include "base/buffer.h"
#include "base/cancel.h"
#include "base/names.h"
#include "base/properties.h"
#include "base/stream.h"
#include "types/source.h"

/* As Hive and Spark spell it in the name of a partition's folder. */
#define NULL_IN_PATH "__HIVE_DEFAULT_PARTITION__"

/* What a load does with a field. */
struct field_use {
    const struct type *type; /* of the column of its name, or NULL */
    bool is_optional;        /* a header need not name it */
};

/* What a format with typed columns has to make of a field. */
struct field_need {
    bool is_needed; /* else its column in the batch may be left zeroed */
    /* If set, the field only feeds a column of this type, and comes in whatever type the file has.
     */
    const struct type *destination;
};

#define DURATION_UNIT "duration_unit"

/* From seconds to nanoseconds. It ends with NULL. */
extern const char *const time_unit_names[];

/* What the types of lade's fields do not tell of the columns of typed files. */
struct column_remarks {
    struct column_remark {
        const char *name;
        const char *refusal;                 /* why it cannot be read, or NULL */
        unsigned duration_units, time_units; /* a bit for each of time_unit_names that is met */
        bool has_instants, has_wall_times, has_nanoseconds, has_booleans;
    } * items;
    size_t count;
    struct arena *arena;
};

/* What a statement asks of its files. It outlives the readers and their batches. */
struct read_request {
    struct location at;
    struct fields fields; /* the source fields: STRING, unless the format is typed */
    /* As the statement has them, before \x01 and \t are decoded; `bytes` is NULL if left out. */
    struct text column_separator, line_delimiter;
    struct properties
        properties; /* only keys among the format's `property_names` are its concern */
    const struct value *defaults;   /* for each field, the DEFAULT of the column of its name */
    const struct field_use *uses;   /* for each field; NULL outside a load */
    const struct field_need *needs; /* likewise, but known only after configure() */
    struct column_remarks *remarks; /* optional: list_fields() adds to them */
    bool ragged;                    /* short CSV rows are padded with NULL, and long ones cut */
    bool is_strict;                 /* "strict_mode" is "all" */
    size_t max_record_bytes;
    size_t chunk_bytes; /* 0 for the usual size; the rows never depend on it */
};

/* Where in a workbook the rows are, so that messages can name a cell. */
struct sheet_place {
    const char *name;                  /* NULL in any other file */
    const char *const *column_letters; /* optional: for each field, or NULL for one that it lacks */
};

/*
 * First member of each kind of reader. A reader cuts one stream into pieces, and each piece is a
 * source that another thread may drain, so that cutting is all that is serial. A piece's first
 * next() may wait until the piece before it has given its last batch, or was closed.
 * A malformed record becomes a reject of its batch; only what spoils the whole file is an error,
 * whose place names the line but not the file.
 */
struct reader {
    const struct reader_methods *methods;
    struct buffer warning; /* optional: why the rows may not be what was meant, a line each */
    struct buffer head;    /* optional: stands for frame_file(), where each file has its own */
    struct sheet_place sheet;
};

struct reader_methods {
    /* *piece is NULL at the end. Pieces may outlive the reader and the stream. */
    bool (*next_piece)(struct reader *reader, struct source **piece, struct lade_error *err);
    void (*close)(struct reader *reader);
};

/* One of `count` parts of a file, which between them have each row once. Zeroed, it is all. */
struct file_share {
    size_t index, count;
};

/* A file as a typed format reads it. If that needs seeking, the stream can, and the size is known.
 */
struct stored_file {
    struct stream *stream; /* borrowed */
    uint64_t size;         /* UINT64_MAX if it is not known */
    struct file_share share;
    const struct cancel *cancel;
};

struct format {
    const char *name;
    const char *const *suffixes;       /* like ".json": they pick it by default; ends with NULL */
    const char *const *property_names; /* ends with NULL */
    /* Its files give each column a name and a type. It has open_typed() and list_fields(). */
    bool is_typed;
    /* Typed or of sheets, it reads out of order. It gets a copy of a stream that cannot seek. */
    bool needs_seeking;
    /* open_typed() can read one share of a file, such as some of its row groups. */
    bool reads_shares;
    /* Its header tells where each field is, and nothing in its text is guessed at. */
    bool goes_by_name;
    /* The statement tells where each field is, and the files have no names for them. */
    bool has_stated_layout;
    /* A record is a JSON value, which has keys, nulls and numbers of its own. */
    bool has_json_records;
    /* Optional, if its files have no header: the same format with one, which inference prefers. */
    const struct format *with_header;
    /* Optional: the format that its rejected records are kept in, if not its own. */
    const struct format *rejects_format;
    /*
     * Optional, if it compresses within the file: the bytes that a file starts with. They tell
     * a.parquet.gzip, as pandas names a file with gzipped pages, from a gzipped file.
     */
    const char *magic;
    /* Checks the request once for all its files. The options are immutable, and in the arena. */
    bool (*configure)(const struct read_request *request, struct arena *arena, const void **options,
                      struct lade_error *err);
    /* Appends the options in force, defaults too, for EXPLAIN. */
    void (*describe)(const void *options, struct buffer *out);
    /* Borrows the stream, which need not seek, and the token, which must outlive the pieces. */
    bool (*open)(const void *options, struct stream *stream, const struct cancel *cancel,
                 struct reader **out, struct lade_error *err);
    /*
     * Optional: appends the names of the fields, from the head of the stream, which it borrows. The
     * request may list no fields yet. An empty stream has no names.
     */
    bool (*inspect)(const void *options, struct stream *stream, const struct cancel *cancel,
                    struct arena *arena, struct names *out, struct lade_error *err);
    /*
     * Optional, both or neither. They append what makes rejected records a file for the same
     * options: what it starts with, and what stands before and after a record.
     */
    void (*frame_file)(const void *options, struct buffer *head);
    void (*frame_record)(const void *options, struct text raw, struct buffer *before,
                         struct buffer *after);
    /* Optional: whether each LF ends a record, after so many lines of header and with no footer. */
    bool (*has_plain_lines)(const void *options, uint64_t *header_lines);
    /* A typed format has these in place of open() and inspect(). Its rows have no raw bytes. */
    bool (*open_typed)(const void *options, const struct stored_file *file, struct reader **out,
                       struct lade_error *err);
    bool (*list_fields)(const void *options, const struct stored_file *file, struct arena *arena,
                        struct fields *out, struct lade_error *err);
    /*
     * A format of sheets has these in their place. The second appends the top of the sheet as
     * csv_by_name reads it with *text_options, for whoever wants to find its columns.
     */
    bool (*open_sheet)(const void *options, const struct stored_file *file, struct reader **out,
                       struct lade_error *err);
    bool (*print_head)(const void *options, const struct stored_file *file, struct buffer *text,
                       const void **text_options, struct lade_error *err);
};

/* By a name that FORMAT AS takes. NULL gives the default, CSV. */
bool format_find(const char *name, const struct format **out, struct lade_error *err);
/* By suffix, else CSV. */
const struct format *format_for_path(struct text path);
/* As format_for_path(), but the format with a header where there is one. */
const struct format *format_to_infer(struct text path);
/* The property names of every format that format_to_infer() can give. Ends with NULL. */
const char *const *format_inferred_property_names(struct arena *arena);
/* If the file cannot seek, points it at a copy on disk. The caller closes *copy, even on failure.
 */
bool stored_file_make_seekable(struct stored_file *file, struct stream **copy,
                               struct lade_error *err);
/* A typed row as a JSON object. Columns that are zeroed are left out. */
struct text typed_row_print(const struct fields *fields, const struct column *columns, size_t row,
                            struct arena *arena);
void reader_close(struct reader *reader);
#endif
