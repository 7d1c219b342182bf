/*
 * The two rules of inference, which decide how each column is read.
 *
 * 1. A type loses nothing. Each value, printed back in the column's one spelling, is the text that
 *    was read, but for padding zeros, the case of a boolean and an instant's offset. In a key, no
 *    two texts become one value.
 * 2. A guess needs evidence that reads no other way. A column that has it may settle the doubt of
 *    another, but a column in doubt has no say.
 *
 * Where a rule is not met, a new column stays text, and the user is offered the other reading.
 */
#ifndef LADE_INFER_RULES_H
#define LADE_INFER_RULES_H
#include "infer/inference.h"

/* Sets the reading of each column. A doubt about a table that exists becomes a question. */
bool rules_apply(struct inference *inference, struct lade_error *err);
#endif
