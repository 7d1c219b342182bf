/*
 * From files to the table that would hold them and the LOAD that would read them. All rows are
 * looked at, and all that is concluded goes into the statements, which then guess nothing.
 */
#ifndef LADE_INFERENCE_H
#define LADE_INFERENCE_H
#include "formats/json/flatten.h"
#include "infer/json_rows.h"
#include "infer/key_times.h"

/* It outlives the inference. */
struct inference_request {
    struct names patterns;
    struct properties properties; /* of the files, their storage and the load, in one list */
    struct names keys;            /* of a new table */
};

/* What the rules make of a column's text. */
struct reading {
    enum { READS_AS_TEXT, READS_AS_NUMBER, READS_AS_DATE, READS_AS_BOOLEAN } kind;
    unsigned style;          /* among number_styles */
    bool is_borrowed;        /* only other columns show that its marks part thousands */
    const char *date_format; /* or NULL */
};

/* How later files fail to fit a column of a table that lade inferred. */
struct misfit {
    const char *cause;             /* NULL if they fit */
    const struct example *example; /* optional */
    bool needs_property;
    bool is_mended;   /* by the load, which gives the column its new type */
    bool is_unproven; /* only the files' type is known to be wider, and not their values */
    bool is_asked_about;
};

struct inferred_column {
    const char *name, *field; /* in the table, and in the files */
    /* It is set from the start where the table or the format has one; else the values tell. */
    const struct type *type;
    const struct column_def *stored; /* the table's, if it has the column; `type` may be wider */
    const struct type *given;        /* by typed files or folders, for a table that exists */
    bool mixes_kinds; /* some typed files have instants, and others times without a zone */
    struct misfit misfit;
    bool is_key;
    struct evidence evidence;
    struct flat_sighting flat;
    bool is_index; /* it counts the items of "explode", and its name is made up */
    struct key_times key_times;
    const struct spelling *stated; /* by the user, or NULL */
    struct reading reading;
    const char *note; /* optional: what a reader of the job should know of it */
    bool is_doubtful; /* it stays text, and the note is worth a warning */
};

/* Another reading of where a file's header and rows are. */
struct other_shape {
    const char *assumption, *key, *value; /* for inference_offer(); no key keeps all lines */
    size_t note;                          /* the index of the note that it belongs to */
};

/* It lives in the planner's arena. */
struct inference {
    const struct planner *planner;
    const struct inference_request *request;
    struct file_set files; /* whose request gathers the data properties */
    struct file_list *list;
    struct properties load_properties;
    const struct target *target;   /* the owner sets it, if the database exists */
    const struct table_def *table; /* if it exists */
    bool holds_to_rules;           /* no person has chosen the table's types */
    struct date_spellings dates;
    struct {
        struct inferred_column *items;
        size_t count;
    } columns;
    struct names path_fields;  /* those of the last columns, which folders name */
    struct names mixed_fields; /* those that mix kinds */
    struct feed *feed;         /* which the examples point into */
    uint64_t rows;
    struct json_rows json_rows;
    bool has_semicolons; /* between the fields */
    /* JSON keys that differ only in case are different columns. The second reading has that. */
    bool needs_exact_keys, has_exact_keys;
    const struct csv_dialect *blank_dialect; /* if set, rows without a value are counted */
    uint64_t blank_rows;
    bool has_several_files; /* of CSV; the members of an archive count */
    struct other_shape other_shape;
    struct names notes;        /* what was decided, in a few words each, for the one warning */
    struct properties offered; /* for another reading of a new table */
    struct names assumptions;
    /* What cannot be told from the files. The hints say how to settle it. */
    struct {
        struct lade_error *items;
        size_t count;
    } questions;
};

/* Lists the files. The inference must be closed even if this fails. */
bool inference_open(const struct planner *planner, const struct inference_request *request,
                    struct inference *out, struct lade_error *err);
/* Reads them. With a table, only how they fill its columns is inferred. */
bool inference_run(struct inference *inference, const struct table_def *table,
                   struct lade_error *err);
/* Has the LOAD pass over the files that its table has had, unless they have changed since. */
void inference_take_new_files(struct inference *inference);
/* All notes and doubts in one line, or NULL if there are none. */
const char *inference_summary(const struct inference *inference);
void inference_close(struct inference *inference);

/* For its own files. */
bool inference_is_json(const struct inference *inference);
bool inference_states(const struct inference *inference, const char *key);
/* Adds a data property, unless it is stated. */
void inference_settle(struct inference *inference, const char *key, const char *value);
/* Offers a property for another reading. The assumption follows "if", as in "days come first". */
void inference_offer(struct inference *inference, const char *assumption, const char *key,
                     const char *value);
/* The ways in which the field's dates may be written. */
struct date_spellings inference_date_spellings(const struct inference *inference, const char *field,
                                               struct arena *arena);
/* Whether the user has named it as a key. */
bool inference_is_key(const struct inference *inference, const char *field, struct arena *arena);
/* A new question about that example, for the caller to give a hint. */
struct lade_error *inference_ask(struct inference *inference, const struct inferred_column *column,
                                 enum value_kind example, const char *doubt);
#endif
