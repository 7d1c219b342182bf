/*
 * The parts of the sink. Rows for new keys go in by the thousand, with one statement that stops at
 * the first row to break a constraint. That row, and any other that needs thought, is applied by
 * itself. An upsert would not do: SQLite's sums are inexact, and it journals each page it touches.
 */
#ifndef LADE_SQLITE_WRITER_H
#define LADE_SQLITE_WRITER_H
#include "base/sorter.h"
#include "targets/sqlite/child_indexes.h"
#include "targets/sqlite/row_table.h"
#include "targets/sqlite/tombstones.h"
#include "targets/sqlite/transfer.h"

/* An index is entered at random, and wants to stay in memory. */
#define KEYED_CACHE_BYTES (40 * MiB)

/* Places among the request's columns. */
struct places {
    size_t *items;
    size_t count;
};

struct writer {
    struct sink base;
    const struct write_request *request;
    struct connection *connection;
    struct arena arena;
    enum storage *storages;                       /* of the request's columns */
    struct conflict_counts *conflicts, uncounted; /* the request's, or else the writer's own */

    struct places keys;     /* in the table's order; none unless rows merge and all are written */
    struct places updated;  /* by a row whose key is there */
    struct places compared; /* those of them whose stored value has a say */
    const struct column_def *sequence; /* the table's, written or not */

    bool guarded;    /* a failed statement may leave traces, so each runs in a savepoint */
    bool row_by_row; /* a trigger may ignore a row, or it may be rejected for being new */
    /* With triggers the table's conflict clauses apply, and it may have these. */
    bool may_replace, may_ignore;
    const char *on_failure; /* what overrules them otherwise */
    bool collapses;         /* of a batch's rows with one key, only the last matters */
    bool may_reorder; /* rows of different keys do not affect each other, and none is refused */

    struct transfer *transfer; /* optional */
    struct row_table source;
    /* In these, ?1 is the request's first column and so on. */
    sqlite3_stmt *insert, *lookup, *update, *delete;
    sqlite3_stmt *savepoint, *release, *rollback;
    struct child_indexes child_indexes;
    struct names watchers; /* for orphans */
    struct tombstones tombstones;
    bool has_tombstones;
    bool expects_new;            /* the last row was for a new key, so the next likely is */
    size_t misses;               /* of the page cache */
    struct sorter *sorter;       /* once rows are set aside */
    struct sorter *held_addends; /* once a sum has been out of range */
};

/* What encoding makes of a batch. */
struct encoded {
    struct image image; /* if it has pages, they stand for the cells */
    struct cell *cells; /* row after row */
    size_t count;       /* fewer than the batch's rows, if they collapsed */
    uint32_t *rows;     /* which row of the batch each is; NULL if none collapsed */
    size_t *inputs;     /* of each of the batch's rows, if they were sorted */
};

/* One encoded row. */
struct row {
    const struct batch *batch;
    size_t index; /* in the batch */
    const struct cell *cells;
};

static inline const struct column_def *written_column(const struct writer *writer, size_t place)
{
    return &writer->request->table->columns.items[writer->request->columns[place].index];
}

static inline struct origin row_origin(const struct row *row)
{
    return row->batch->origins ? row->batch->origins[row->index] : (struct origin){ 0 };
}

static inline size_t row_input(const struct row *row)
{
    const size_t *sorted_inputs = ((const struct encoded *)row->batch->encoded)->inputs;

    return sorted_inputs ? sorted_inputs[row->index] : row->batch->input;
}

/* statements.c: settles all of a writer that has its request and connection. */
bool writer_prepare(struct writer *writer, struct lade_error *err);
/* An UPDATE of these columns for one key. */
bool writer_prepare_update(struct writer *writer, const struct places *columns, sqlite3_stmt **out,
                           struct lade_error *err);

/* encode.c */
void writer_encode(const struct sink *sink, struct batch *batch);
/* One row of cells for each of the batch's rows. */
void writer_encode_cells(const struct writer *writer, const struct batch *batch,
                         struct arena *arena, struct encoded *out);

/* ordering.c: after each batch that is written. It may give the writer a sorter. */
void ordering_consider(struct writer *writer, size_t rows_written);
bool ordering_set_aside(struct writer *writer, const struct batch *batch, struct lade_error *err);
/* An encoded batch, with no rows at the end. It must be freed even if this fails. */
bool ordering_take_back(struct writer *writer, struct batch **out, struct lade_error *err);

/* change.c: inserts until the table refuses a row. If it is guarded, that takes them all back. */
bool writer_insert_many(struct writer *writer, const struct cell *rows, size_t count,
                        size_t *inserted, struct lade_error *err);
/* A row that took no effect is no failure, but sets *broken to why, in the arena. */
bool writer_change_one(struct writer *writer, sqlite3_stmt *statement, struct arena *arena,
                       const char **broken, struct lade_error *err);

/* row.c */
bool writer_apply_row(struct writer *writer, const struct row *row, struct lade_error *err);

/* sums.c: a value that does not fit its column when added to the stored one. */
struct held_addend {
    size_t place;
    struct value stored, addend;
};

bool sum_hold_back(struct writer *writer, const struct row *row, const struct held_addend *held,
                   struct lade_error *err);
bool sum_refuse(const struct column_def *column, const struct held_addend *held,
                struct lade_error *err);
/* After the last row: adds what was held back. */
bool sums_finish(struct writer *writer, struct lade_error *err);
#endif
