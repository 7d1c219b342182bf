/* Turns the server's refusal of a row into a reject. */
#ifndef LADE_POSTGRES_REFUSAL_H
#define LADE_POSTGRES_REFUSAL_H
#include "targets/postgres/schema.h"
#include "targets/sql/merge.h"

#define NOT_UNIQUE "23505"

/* The names of the constraints that make the table's key unique, in all its partitions. */
bool list_key_constraints(struct schema *schema, const struct table_def *table, struct arena *arena,
                          struct names *out, struct lade_error *err);

/*
 * For the error in *err and `fault`. If that names one of `keys`, the row's key is there already.
 * It fails if the request has nobody to take the row.
 */
bool reject_refused(const struct write_request *request, const struct names *keys,
                    const struct staged_row *row, const struct row_fault *fault,
                    struct lade_error *err);
#endif
