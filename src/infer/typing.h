/* The types of a new table's columns, with room for files that are yet to come. */
#ifndef LADE_INFER_TYPING_H
#define LADE_INFER_TYPING_H
#include "infer/spellings.h"

/* It also marks the keys. */
bool typing_choose(struct inference *inference, struct verdict verdict, struct lade_error *err);
#endif
