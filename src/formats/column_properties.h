/* Spelling properties that are given for one column, as in "null_format.qty" = "NA". */
#ifndef LADE_COLUMN_PROPERTIES_H
#define LADE_COLUMN_PROPERTIES_H
#include "types/spelling.h"

/* "KEY.FIELD", or NULL. Fields match as the names of a header do. */
const struct property *column_property_find(const struct properties *properties, const char *key,
                                            const char *field);
const char *column_property_name(struct arena *arena, const char *key, const char *field);
/* Like spelling_of_properties(), with the field's own properties in place of the file's. */
bool column_spelling(const struct properties *properties, const char *field, bool never_guesses,
                     struct arena *arena, const struct spelling **out, struct lade_error *err);
#endif
