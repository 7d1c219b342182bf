/* Gives each column of a new table the type that keeps all its values. */
#ifndef LADE_INFER_TYPING_H
#define LADE_INFER_TYPING_H
#include "infer/inference.h"

/* Fails if a key that the user has named is no column. */
bool typing_mark_keys(struct inference *inference, struct lade_error *err);
/* Needs the readings of the columns. */
void typing_choose(struct inference *inference);
/* The type that the column would get in a new table, by its reading; and the one for its text. */
const struct type *typing_own_type(struct inference *inference,
                                   const struct inferred_column *column);
const struct type *typing_text_type(struct inference *inference,
                                    const struct inferred_column *column);
#endif
