/*
 * Rows that cannot go straight into their table wait in a temporary one, the stage. A merge judges
 * each row by what is stored and by the rows before it, reduces them to one for each key, and
 * applies those. Rows that need no merge are inserted as they are.
 *
 * The stage has c0, c1 and so on for the request's columns. Then come the row's `place` among them
 * all, whether it `deletes` (0 or 1), and where it came from, in the driver's own form. The driver
 * also keeps the verdicts of the rows that the merge itself turns down.
 */
#ifndef LADE_SQL_MERGE_H
#define LADE_SQL_MERGE_H
#include "targets/sql/bisect.h"

struct staged_row {
    size_t input;
    struct origin origin;
};

/* First member of each driver's own. */
struct staged_merge {
    const struct write_request *request;
    const char *table, *stage, *tombstones; /* the names of three tables, as SQL */
    uint64_t rows;
    uint64_t most_rows;    /* to apply at once, or 0 for all */
    const bool *has_nulls; /* for each column: whether it is a key, and NULL in some row */
    bool only_inserts;
    bool may_reject;       /* so the stage has each row's record */
    bool keys_may_repeat;  /* among the stored rows */
    bool may_hide_rows;    /* a stored key may be invisible to lade */
    bool refers_to_itself; /* by a foreign key that each statement must leave whole */
};

struct merge_driver {
    /* Readies the statements, and keeps other merges out of the table. */
    bool (*prepare)(struct staged_merge *merge, struct lade_error *err);
    /* Merges or inserts the places from `first` up to `end`. */
    bool (*apply)(struct staged_merge *merge, uint64_t first, uint64_t end,
                  struct conflict_counts *counts, struct effect *effect, struct lade_error *err);
    /* Optional: by place. It is called at most once, and outside any savepoint. */
    bool (*index_stage)(struct staged_merge *merge, struct lade_error *err);
    /* Takes a row out of the stage. *err is left as it is, unless this fails. */
    bool (*take_row)(struct staged_merge *merge, uint64_t place, struct arena *arena,
                     struct staged_row *out, bool *found, struct lade_error *err);
    bool (*is_out_of_range)(const struct row_fault *fault);
    /* Makes a reject of the database's error, which *err and `fault` hold. */
    bool (*reject)(struct staged_merge *merge, const struct staged_row *row,
                   const struct row_fault *fault, struct lade_error *err);
    /* Calls reject_by_verdict() for each row that was turned down, by place. */
    bool (*scan_refused)(struct staged_merge *merge, struct lade_error *err);
    /*
     * Lists the suspects: rows that a CHECK or another unique index may refuse at their turn.
     * Reduced with others, such a row could slip through.
     */
    bool (*list_suspects)(struct staged_merge *merge, bool *found, struct lade_error *err);
    /* The first suspect from this place on, or merge->rows. */
    bool (*next_suspect)(struct staged_merge *merge, uint64_t first, uint64_t *out,
                         struct lade_error *err);
    /*
     * For `refers_to_itself`. If a staged row refers to a later one, or to a key that an earlier
     * one deletes, it applies the rows as their foreign key demands, and sets *is_done. Or it
     * gives them places in an order that the key takes.
     */
    bool (*apply_self_references)(struct staged_merge *merge, struct bisection *bisection,
                                  bool *is_done, struct lade_error *err);
};

/*
 * A key that is there already shows as an error of the insert, which is all that rejecting needs.
 * With `judges_keys` the merge finds those too.
 */
bool write_needs_merge(const struct write_request *request, bool judges_keys);
/* Adds the batch to what a staged_merge's `has_nulls` says. */
void note_null_keys(const struct write_request *request, const struct batch *batch,
                    bool *has_nulls);

/* If not, the rows only add keys, and each of them is inserted in its order. */
bool merge_may_reduce(const struct staged_merge *merge);

/* Applies or rejects every staged row. The bisection is fresh from its driver. */
bool merge_run(const struct merge_driver *driver, struct staged_merge *merge,
               struct bisection *bisection, struct lade_error *err);

/* What a driver makes of the database's error about a row. */
struct refusal {
    bool meets_key;     /* the row's key is there already */
    const char *column; /* may be empty */
    const char *hint;   /* optional */
};

/* These fail if the request has nobody to take the row. */
bool reject_conflict(const struct write_request *request, const struct staged_row *row,
                     struct lade_error *err);
bool reject_by_verdict(const struct write_request *request, const struct staged_row *row,
                       const char *verdict, struct lade_error *err);
/* *err has the database's words, after a colon. */
bool reject_by_refusal(const struct write_request *request, const struct staged_row *row,
                       const struct refusal *refusal, struct lade_error *err);
#endif
