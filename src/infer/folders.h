/* Columns that a partitioned data set keeps only in the names of its folders, as in day=2026-01-31.
 */
#ifndef LADE_FOLDERS_H
#define LADE_FOLDERS_H
#include "infer/inference.h"

/* Appends those that every file's path has, and `fields` lacks. Their names go to `path_fields`. */
void folders_add_fields(struct inference *inference, struct fields *fields);
#endif
