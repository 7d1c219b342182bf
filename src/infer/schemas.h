/* The columns of files that state their types, such as Parquet. */
#ifndef LADE_SCHEMAS_H
#define LADE_SCHEMAS_H
#include "infer/inference.h"

/* Those of every file, since schemas grow, each in a type that holds what all the files have. */
bool schemas_list_fields(struct inference *inference, struct fields *out, struct lade_error *err);
/* Copies to `all` the fields that it lacks, and widens the others to hold both types. */
void schemas_merge(struct arena *arena, const struct fields *more, struct fields *all);
#endif
