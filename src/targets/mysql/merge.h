/*
 * The driver of the staged merge. No statement here can change more than one table, or name a
 * temporary one twice, so a range of rows is judged, reduced and applied in steps.
 *
 * Beside `place` and `deletes` the stage has each row's `origin`, which is an offset in a scratch
 * file. That spares the server the records.
 */
#ifndef LADE_MYSQL_MERGE_H
#define LADE_MYSQL_MERGE_H
#include "base/scratch.h"
#include "targets/mysql/types.h"
#include "targets/sql/merge_text.h"

/* A foreign key of the table to itself, by the numbers of the stage's columns. */
struct my_self_key {
    struct {
        struct my_reference {
            size_t from, to;
        } * items;
        size_t count;
    } pairs;
};

struct my_self_keys {
    struct my_self_key *items;
    size_t count;
};

struct my_merge {
    struct staged_merge base;
    struct my_database *database;
    struct arena *arena;                    /* which outlasts the merge */
    const struct my_columns *all_columns;   /* of the real table */
    const struct my_column *const *columns; /* of the request */
    struct my_self_keys self_keys;
    struct scratch *origins;
    const char *judged, *groups, *suspects; /* temporary tables, once they are there */
};

/* Sets base.stage to a new, empty one. */
bool my_create_stage(struct my_merge *merge, struct lade_error *err);
/* Its columns, as a list. */
struct names my_stage_columns(const struct my_merge *merge, struct arena *arena);
/* Gives the row's `origin`. */
bool my_keep_origin(struct my_merge *merge, const struct staged_row *row, uint64_t *out,
                    struct lade_error *err);
bool my_merge_run(struct my_merge *merge, struct lade_error *err);

/* merge_steps.c */
/* SQL for a key as lade_tombstones has it: for one of its values, and from the list of those. */
const char *my_key_part(const struct type *type, const char *value, struct arena *arena);
const char *my_key_of_parts(const char *parts, struct arena *arena);
const struct merge_text *my_merge_text(const struct my_merge *merge, uint64_t first, uint64_t end,
                                       struct arena *arena);
/* Methods of the driver, as are those below. */
bool my_merge_prepare(struct staged_merge *staged, struct lade_error *err);
bool my_merge_apply(struct staged_merge *staged, uint64_t first, uint64_t end,
                    struct conflict_counts *counts, struct effect *effect, struct lade_error *err);

/* suspects.c */
bool my_list_suspects(struct staged_merge *staged, bool *found, struct lade_error *err);
bool my_next_suspect(struct staged_merge *staged, uint64_t first, uint64_t *out,
                     struct lade_error *err);

/* self_reference.c */
bool my_put_parents_first(struct staged_merge *staged, struct bisection *bisection, bool *is_done,
                          struct lade_error *err);
/* Those of which the request has all columns. */
bool my_list_self_keys(struct my_database *database, const struct write_request *request,
                       struct arena *arena, struct my_self_keys *out, struct lade_error *err);
#endif
