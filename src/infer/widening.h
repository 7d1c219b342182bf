/* The type that a table's column needs to hold a later file's values too. */
#ifndef LADE_INFER_WIDENING_H
#define LADE_INFER_WIDENING_H
#include "infer/inference.h"

/* Each returns the table's type if that will do. These two go by the evidence and the reading. */
const struct type *widen_for_numbers(struct inference *inference,
                                     const struct inferred_column *column);
const struct type *widen_for_times(const struct inferred_column *column);
/* For a typed file. Its structs' other members are appended if `adds_members`. */
const struct type *widen_for_type(struct arena *arena, const struct type *stored,
                                  const struct type *given, bool adds_members);
/* For a typed file with a value, or an item of one, that the cast would change without a fault. */
const struct type *widen_for_any_value(struct arena *arena, const struct type *stored,
                                       const struct type *given);
/* Whether one has an instant where the other has a time without a zone, at any depth. */
bool zones_differ(const struct type *stored, const struct type *given);

/* Whether each stored value stays as it is, and prints as it did but for padding. */
bool widening_loses_nothing(const struct type *from, const struct type *to);
#endif
