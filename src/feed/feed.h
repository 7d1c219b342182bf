/* A feed hands out a clause's input in order, as pieces that several threads may drain at once. */
#ifndef LADE_FEED_H
#define LADE_FEED_H
#include "base/warnings.h"
#include "feed/file_list.h"

/* A file, a member of an archive, a query or a VALUES list. It lasts as long as its feed. */
struct input {
    const char *name;
    uint64_t size; /* or SIZE_UNKNOWN */
    /* The rest is for files. */
    const struct listed_file *file; /* itself, or its archive */
    struct original origin;         /* where its rows count as coming from */
    const struct format *format;
    const void *options;
    /* As its reader gave them. */
    struct text head;
    struct sheet_place sheet;
    const struct fields *fields; /* that the sheet's columns are for */
};

/* Every input has at least one piece, so that an empty one is accounted for too. */
struct piece {
    const struct input *input; /* NULL at the end of the feed */
    struct source *source;     /* or NULL; the caller closes it */
};

/* First member of each kind of feed. */
struct feed {
    const struct feed_methods *methods;
    struct cancel stop;          /* ends the waits of its pieces */
    struct file_list *files;     /* or NULL; the owner may drop some before the first piece */
    _Atomic uint64_t bytes_read; /* of those */
    uint64_t share_lines;        /* of a share of a text file, once it has been read */
    struct warnings warnings;    /* of its readers, each with the first place that had it */
};

struct feed_methods {
    /* Any thread may call it, but only one at a time. */
    bool (*next)(struct feed *feed, struct piece *out, struct lade_error *err);
    void (*close)(struct feed *feed);
};

/* Lists the files at once. A list that is empty fails, unless the set may be. */
bool feed_of_files(const struct file_set *files, const struct cancel *cancel, struct feed **out,
                   struct lade_error *err);
/* For one file of another feed, which must outlive it. */
bool feed_of_file(const struct file_set *files, const struct listed_file *file,
                  const struct cancel *cancel, struct feed **out, struct lade_error *err);
/* The names in the first file that is not empty, or none. */
bool inspect_files(const struct file_set *files, const struct cancel *cancel, struct arena *arena,
                   struct names *out, struct lade_error *err);
/* Calls `visit` with each file of text, which it may read as far as it likes. */
typedef bool file_visitor(void *context, const void *options, struct stream *stream,
                          struct lade_error *err);
bool visit_files(const struct file_set *files, const struct cancel *cancel, file_visitor *visit,
                 void *context, struct lade_error *err);
/* The names in any of the files, each once. */
bool inspect_every_file(const struct file_set *files, const struct cancel *cancel,
                        struct arena *arena, struct names *out, struct lade_error *err);
/* Appends the columns of the first file that can be read, if there is one. */
bool inspect_typed_files(const struct file_set *files, const struct cancel *cancel,
                         struct arena *arena, struct fields *out, struct lade_error *err);
/* Copies into the arena what it takes from `more`. */
typedef void field_merger(struct arena *arena, const struct fields *more, struct fields *all);
/* Merges the columns of each file into *out. */
bool inspect_every_typed_file(const struct file_set *files, field_merger *merge,
                              const struct cancel *cancel, struct arena *arena, struct fields *out,
                              struct lade_error *err);
/* The same, where it is no fault if no file matches. */
bool inspect_first_typed_file(const struct file_set *files, const struct cancel *cancel,
                              struct arena *arena, struct fields *out, struct lade_error *err);
/* A piece for each batch. It takes over the source, and closes it at its end. */
struct feed *feed_of_source(const char *name, struct source *source);
/* Keeps the remarks of a batch from that input among its warnings. */
void feed_note_remarks(struct feed *feed, const struct input *input, const struct batch *batch);
/* Its pieces must be closed first. */
void feed_free(struct feed *feed);

/* Rows that no file holds are known by their number. */
void batch_number_rows(struct batch *batch, uint64_t rows_before);
/* Appends to a file's own fields its path columns, its name and the line numbers. */
void batch_add_origin_columns(struct batch *batch, const struct file_set *files,
                              const struct input *input, const bool *wanted);

/* Adds 'file "x", line 7' or 'row 7 of the query'; 0 stands for no line. Returns false. */
bool error_add_origin(struct lade_error *err, const struct input *input, uint64_t line);
/* Like 'sheet "May", cell C7' for a reject from a workbook, and else NULL. */
const char *reject_name_cell(const struct input *input, const struct reject *reject,
                             struct arena *arena);
/* Fails with the reject's reason, place and hint. */
bool error_of_reject(struct lade_error *err, const struct input *input,
                     const struct reject *reject);
#endif
