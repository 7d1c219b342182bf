/* The driver of the staged merge. One statement judges, reduces and applies a range of rows. */
#ifndef LADE_POSTGRES_MERGE_H
#define LADE_POSTGRES_MERGE_H
#include "targets/postgres/effects.h"
#include "targets/postgres/traits.h"
#include "targets/postgres/types.h"
#include "targets/sql/merge.h"

#define STAGE_EXTRAS "place bigint, deletes bigint, input bigint, line bigint, raw bytea"
#define STAGE_EXTRA_COUNT 5

struct merge {
    struct staged_merge base;
    struct schema *schema;
    struct arena *arena; /* which outlasts the merge */
    const struct table_traits *traits;
    const struct pg_columns *all_columns;   /* of the real table */
    const struct pg_column *const *columns; /* of the request */
    const char *statement;
    struct names key_constraints; /* listed once a row is refused */
};

bool postgres_merge(struct merge *merge, struct lade_error *err);

/*
 * merge_statement.c. Both statements take the first place and the end. The merge also takes the
 * table's name, and gives the rows merged and ignored, and then a struct effect.
 */
const char *merge_statement(const struct merge *merge, struct arena *arena);
const char *insert_statement(const struct merge *merge, struct arena *arena);
/* A SELECT of each staged row as the table would hold it, after its lade_place and lade_key. */
const char *merged_rows_query(const struct merge *merge, struct arena *arena);

/* Methods of the driver. suspects.c keeps their places in the table STAGE_suspects. */
bool suspects_list(struct staged_merge *staged, bool *found, struct lade_error *err);
bool suspects_next(struct staged_merge *staged, uint64_t first, uint64_t *out,
                   struct lade_error *err);
/* self_reference.c */
bool self_reference_apply(struct staged_merge *staged, struct bisection *bisection, bool *is_done,
                          struct lade_error *err);
#endif
