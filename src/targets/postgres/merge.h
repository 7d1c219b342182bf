/*
 * Rows that COPY cannot put straight into their table wait in a temporary one, the stage. For a
 * merge, one statement then judges each row by what is stored and by the rows before it, reduces
 * them to one for each key, and applies those. Other rows are inserted as they are.
 *
 * The stage has c0, c1 and so on for the request's columns, and then these.
 */
#ifndef LADE_POSTGRES_MERGE_H
#define LADE_POSTGRES_MERGE_H
#include "targets/postgres/bisect.h"
#include "targets/postgres/traits.h"
#include "targets/postgres/types.h"

#define STAGE_EXTRAS "place bigint, deletes bigint, input bigint, line bigint, raw bytea"
#define STAGE_EXTRA_COUNT 5

struct merge {
    struct schema *schema;
    const struct write_request *request;
    const struct table_traits *traits;
    const struct pg_columns *all_columns;   /* of the real table */
    const struct pg_column *const *columns; /* of the request */
    const char *stage;
    uint64_t rows;
    const bool *has_nulls; /* for each column */
    bool only_inserts;
    bool may_reject; /* so the stage has each row's record */
};

bool merge_run(const struct merge *merge, struct lade_error *err);

/*
 * merge_statement.c. Both statements take the first place and the end. The merge also takes the
 * table's name, and gives the rows merged and ignored, and then a struct effect.
 */
const char *merge_statement(const struct merge *merge, struct arena *arena);
const char *insert_statement(const struct merge *merge, struct arena *arena);
/* A SELECT of each staged row as the table would hold it, after its lade_place and lade_key. */
const char *merged_rows_query(const struct merge *merge, struct arena *arena);

/*
 * suspects.c: lists in the table STAGE_suspects the places of rows that a CHECK or another unique
 * index may refuse at their turn. Reduced with others, such a row could slip through.
 */
bool suspects_list(const struct merge *merge, bool *found, struct lade_error *err);

/*
 * self_reference.c: if a staged row refers to a later one, or to a key that an earlier one deletes,
 * applies the rows as their foreign key demands, and sets *is_done.
 */
bool self_reference_apply(const struct merge *merge, struct bisection *bisection, bool *is_done,
                          struct lade_error *err);
#endif
