/* A format turns the bytes of a file into batches. */
#ifndef LADE_FORMAT_H
#define LADE_FORMAT_H
#include "base/buffer.h"
#include "base/names.h"
#include "base/properties.h"
#include "base/stream.h"
#include "types/source.h"

/* What a load does with a field. */
struct field_use {
    const struct type *type; /* of the column of its name, or NULL */
    bool is_optional;        /* a header need not name it */
};

/* What a statement asks of its files. It outlives the readers and their batches. */
struct read_request {
    struct location at;
    struct fields fields; /* the source fields, all STRING */
    /* As the statement has them, before \x01 and \t are decoded; `bytes` is NULL if left out. */
    struct text column_separator, line_delimiter;
    struct properties
        properties; /* only keys among the format's `property_names` are its concern */
    const struct value *defaults; /* for each field, the DEFAULT of the column of its name */
    const struct field_use *uses; /* for each field; NULL outside a load */
    bool ragged;                  /* short CSV rows are padded with NULL, and long ones cut */
    size_t max_record_bytes;
    size_t chunk_bytes; /* 0 for the usual size; the rows never depend on it */
};

/*
 * First member of each kind of reader. A reader cuts one stream into pieces, and each piece is a
 * source that another thread may drain, so that cutting is all that is serial. A piece's first
 * next() may wait until the piece before it has had its own first next(), or was closed.
 * A malformed record becomes a reject of its batch; only what spoils the whole file is an error,
 * whose place names the line but not the file.
 */
struct reader {
    const struct reader_methods *methods;
    struct buffer warning; /* optional: why the rows may not be what was meant */
    struct buffer head;    /* optional: stands for frame_file(), where each file has its own */
};

struct reader_methods {
    /* *piece is NULL at the end. Pieces may outlive the reader and the stream. */
    bool (*next_piece)(struct reader *reader, struct source **piece, struct lade_error *err);
    void (*close)(struct reader *reader);
};

struct format {
    const char *name;
    const char *const *suffixes;       /* like ".json": they pick it by default; ends with NULL */
    const char *const *property_names; /* ends with NULL */
    /* Checks the request once for all its files. The options are immutable, and in the arena. */
    bool (*configure)(const struct read_request *request, struct arena *arena, const void **options,
                      struct lade_error *err);
    /* Appends the options in force, defaults too, for EXPLAIN. */
    void (*describe)(const void *options, struct buffer *out);
    /* Borrows the stream, which need not seek. */
    bool (*open)(const void *options, struct stream *stream, struct reader **out,
                 struct lade_error *err);
    /*
     * Optional: names the fields from the head of the stream, which it borrows. The options need
     * have no fields. An empty stream has no names.
     */
    bool (*inspect)(const void *options, struct stream *stream, struct arena *arena,
                    struct names *out, struct lade_error *err);
    /*
     * Optional, both or neither. They append what makes rejected records a file for the same
     * options: what it starts with, and what stands before and after a record.
     */
    void (*frame_file)(const void *options, struct buffer *head);
    void (*frame_record)(const void *options, struct text raw, struct buffer *before,
                         struct buffer *after);
    /* Its header tells where each field is, and nothing in its text is guessed at. */
    bool goes_by_name;
};

/* By a name that FORMAT AS takes. One that lade knows but cannot read is refused by name. */
bool format_find(const char *name, const struct format **out, struct lade_error *err);
/* By suffix, else CSV. It fails like format_find(). */
bool format_for_path(struct text path, const struct format **out, struct lade_error *err);
void reader_close(struct reader *reader);
#endif
