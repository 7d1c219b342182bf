/* States the readings of the columns as properties, so that the LOAD guesses nothing. */
#ifndef LADE_INFER_SPELLINGS_H
#define LADE_INFER_SPELLINGS_H
#include "infer/inference.h"

/* A spelling that all columns agree on is stated for the file, and any other for its column. */
void spellings_state(struct inference *inference);
#endif
