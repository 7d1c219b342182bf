/* Reads the files: lists their columns, and gathers the evidence for each. */
#ifndef LADE_STUDY_H
#define LADE_STUDY_H
#include "infer/inference.h"

/* With a table, the columns that it lacks are left out. */
bool study_files(struct inference *inference, struct lade_error *err);
#endif
