/* Columns that a partitioned data set keeps in the names of its folders, as in day=2026-01-31. */
#ifndef LADE_FOLDERS_H
#define LADE_FOLDERS_H
#include "infer/inference.h"

/* Appends them to the columns of the files. Their fields go to `path_fields`. */
bool folders_add_columns(struct inference *inference, struct lade_error *err);
/* Whether the folders can fill that column of the table, if the files lack it. */
bool folders_can_fill(const struct inference *inference, const char *column);
#endif
