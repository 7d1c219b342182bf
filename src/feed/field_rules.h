/* How the text that a format gives for each field is read: its spelling, NULLs and formulas. */
#ifndef LADE_FIELD_RULES_H
#define LADE_FIELD_RULES_H
#include "feed/file_set.h"
#include "formats/column_properties.h"

struct field_rule {
    const struct spelling *spelling; /* the file's, unless it has its own */
    struct null_words null_words;
};

/* Needs the fields and the path columns. Refuses a property that names none of them. */
bool field_rules_settle(struct file_set *files, struct arena *arena, struct lade_error *err);
/* Of a field or a path column, by its index in a batch; of any other, the file's. May be NULL. */
const struct spelling *field_spelling(const struct file_set *files, size_t field);
/* For a batch that has its origin columns. It changes no array that the reader made. */
void field_rules_apply(const struct file_set *files, struct batch *batch);
#endif
