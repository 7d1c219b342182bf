/*
 * The SQL of a staged merge. Its queries give each staged row a verdict (`judged`), and then one
 * row for each key (`reduced`). A driver applies those rows, with one statement or several.
 * Throughout, r is a staged or reduced row, t the stored row, and d the key's tombstone.
 */
#ifndef LADE_SQL_MERGE_TEXT_H
#define LADE_SQL_MERGE_TEXT_H
#include "targets/sql/dialect.h"
#include "targets/sql/merge.h"

/* Of a row that the merge turns down. */
#define ROW_IS_REFUSED "verdict IN ('conflict', 'new', 'unseen')"

/* What becomes of the reduced row r. It may both delete and insert. */
#define ROW_DELETES "r.found AND r.is_wiped"
#define ROW_UPDATES "r.found AND NOT r.is_wiped"
#define ROW_INSERTS "r.deletes = 0 AND (r.is_wiped OR NOT r.found)"

/* Each function takes SQL, and gives SQL. */
struct merge_dialect {
    const struct sql_dialect *base;
    const char *first, *end, *table_name; /* parameters: a range of places, and the table's name */
    const char *range_suffix;             /* follows the merge's test for that range */
    const char *stored_marker;            /* is NULL only where an outer join has found no t */
    const char *materialized;             /* follows the AS of a query that is read several times */
    const char *bytewise;                 /* follows a string, so that it compares by its bytes */
    const char *insert_option;            /* follows an INSERT's columns */
    const char *(*equal_or_both_null)(const char *a, const char *b, struct arena *arena);
    /* The lesser or greater of two, which is NULL only if both are. */
    const char *(*extreme)(bool is_least, const char *a, const char *b, struct arena *arena);
    /* Only for merge_text_queries(): the same of a column, over the window `whole`. */
    const char *(*window_extreme)(bool is_least, const struct type *type, const char *column,
                                  struct arena *arena);
    /* Both optional, for types whose stored form is in another order than their values. */
    const char *(*sortable)(const struct type *type, const char *value, struct arena *arena);
    const char *(*from_sortable)(const struct type *type, const char *value, struct arena *arena);
    /* An aggregate over the rows that meet the condition. The argument may be "*". */
    const char *(*filtered)(const char *function, const char *argument, const char *condition,
                            struct arena *arena);
    /*
     * SELECT `rest`, but one row of each group: the first by `order`, or any for NULL. Only for
     * merge_text_queries(), and where keys may repeat.
     */
    const char *(*select_one_each)(const char *group, const char *rest, const char *order,
                                   struct arena *arena);
    /* A tombstone holds its sequence value as text, and its key as a list of texts. */
    const char *(*from_text)(const struct type *type, const char *text, struct arena *arena);
    const char *(*key_part)(const struct type *type, const char *value, struct arena *arena);
    const char *(*key_of_parts)(const char *parts, struct arena *arena);
};

/* The pieces that the statements of one merge share. */
struct merge_text {
    const struct merge_dialect *dialect;
    const struct staged_merge *merge;
    struct arena *arena;
    const char *keys;                              /* the stage's key columns, as a list */
    const char *match;                             /* t has the key of r */
    const char *tombstone;                         /* the key of r, as d would have it */
    const char *updated, *old_values, *new_values; /* lists, for the columns that a merge changes */
    const char *assignments;                       /* the same, as t.column = value */
    const struct column_def *sequence;             /* fed or not; NULL if the table has none */
    const char *own_sequence;                      /* its column in the stage, or NULL */
};

struct merge_text merge_text_start(const struct merge_dialect *dialect,
                                   const struct staged_merge *merge, struct arena *arena);
/* A WITH clause that defines `judged` and `reduced` for the range. */
const char *merge_text_queries(const struct merge_text *self);

/*
 * The same in three SELECTs, for a driver that keeps what the first two give in tables. None names
 * a table twice, and only the last carries whole rows. The first gives the verdicts of the range,
 * the second what the rows of each key come to, and the third the reduced rows.
 */
const char *merge_text_judge(const struct merge_text *self);
const char *merge_text_group(const struct merge_text *self, const char *judged);
const char *merge_text_reduced(const struct merge_text *self, const char *groups);
/* The condition that a row with this prefix, such as "r.", is in the range. */
const char *merge_text_in_range(const struct merge_text *self, const char *prefix);

/* The condition on which the reduced row r leaves a tombstone, and the sequence value of that. */
const char *merge_text_buries(const struct merge_text *self);
const char *merge_text_buried_value(const struct merge_text *self);
/* All of an INSERT of staged or reduced rows, up to its FROM. */
const char *merge_text_insert(const struct merge_text *self);
/* The whole INSERT of the range, for rows that need no merge. */
const char *merge_text_insert_range(const struct merge_text *self);
/* The INSERT of refused rows into STAGE_refused: place, verdict, input, line, raw. */
const char *merge_text_note_refused(const struct merge_text *self);
/* Two aggregates over `judged`: the rows merged, and those ignored. */
const char *merge_text_counts(const struct merge_text *self);
/*
 * A SELECT of each staged row as the table would hold it, if it were applied alone. It gives
 * lade_place, then `extras`, which is empty or starts with a comma, and then the real table's
 * columns.
 */
const char *merge_text_results(const struct merge_text *self, const char *extras,
                               const struct names *columns);
#endif
