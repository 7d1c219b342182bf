/*
 * Rows for a table with keys wait in a temporary table. One statement then judges each by what is
 * stored and by the rows before it, reduces them to one for each key, and applies those.
 *
 * The staging table has c0, c1 and so on for the request's columns, and then these.
 */
#ifndef LADE_POSTGRES_MERGE_H
#define LADE_POSTGRES_MERGE_H
#include "targets/postgres/types.h"

#define STAGE_EXTRAS "place bigint, deletes bigint, input bigint, line bigint, raw bytea"
#define STAGE_EXTRA_COUNT 5

struct merge {
    struct schema *schema;
    const struct write_request *request;
    const struct pg_column *const *columns;
    const char *stage;
    uint64_t rows;
    const bool *has_nulls; /* for each column */
};

/* Whether a staged row may be rejected, for which it needs its record. */
bool merge_may_reject(const struct write_request *request);
/* It takes the first place, the end, and the table's name, and gives the counts of conflicts. */
const char *merge_statement(const struct merge *merge, struct arena *arena);
bool merge_run(const struct merge *merge, struct lade_error *err);
#endif
