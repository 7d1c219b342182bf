/* Names for the columns that a table can have. Each depends on no column but its namesakes. */
#ifndef LADE_INFER_NAMING_H
#define LADE_INFER_NAMING_H
#include "infer/inference.h"

/* What the field is called in the table, unless another field has that name too. */
const char *naming_column_of(const struct inference *inference, const char *field,
                             struct arena *arena);
/* Gives each column a name of its own, and notes those that differ from the files'. */
void naming_settle(struct inference *inference);
/*
 * A field of a LOAD cannot be empty, or differ from another only in case. So the JSON keys that the
 * columns have as fields go into "jsonpaths", and the fields get made-up names.
 */
void naming_pin_keys(struct inference *inference);
/* Adds a note that ends in these names, if there are any. */
void naming_list(struct inference *inference, const char *reason, const struct names *names);
/* The same, but only for a new table. */
void naming_note(struct inference *inference, const char *reason, const struct names *names);
/* Whether the load would give a field of this name a meaning of its own. */
bool naming_is_reserved(const struct inference *inference, const char *name);
#endif
