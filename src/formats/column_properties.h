/* Spelling properties that are given for one column, as in "null_format.qty" = "NA". */
#ifndef LADE_COLUMN_PROPERTIES_H
#define LADE_COLUMN_PROPERTIES_H
#include "base/names.h"
#include "types/spelling.h"

/* For lists of property names. */
#define COLUMN_TEXT_PROPERTIES "null_format.*", "date_format.*"
#define COLUMN_NUMBER_PROPERTIES "decimal_separator.*", "thousands_separator.*"

/* The words that stand for NULL in one field. */
struct null_words {
    struct text *items;
    size_t count;
};

/* "KEY.FIELD", or NULL. Fields match as the names of a header do. */
const struct property *column_property_find(const struct properties *properties, const char *key,
                                            const char *field);
const char *column_property_name(struct arena *arena, const char *key, const char *field);
/* "KEY.FIELD"="VALUE", as a statement has it. Without a field it is for the whole file. */
const char *column_property_quote(struct arena *arena, const char *key, const char *field,
                                  const char *value);
/* Refuses a property whose column is none of the fields. */
bool column_properties_check(const struct properties *properties, const struct names *fields,
                             struct lade_error *err);
/* Appends each after a comma, for EXPLAIN. */
void column_properties_describe(const struct properties *properties, struct buffer *out);

bool column_states_marks(const struct properties *properties, const char *field);
/* Like spelling_of_properties(), with the field's own properties in place of the file's. */
bool column_spelling(const struct properties *properties, const char *field, bool never_guesses,
                     struct arena *arena, const struct spelling **out, struct lade_error *err);
/* The hint for a number whose point or comma reads two ways. The field may be NULL. */
const char *column_hint_for_mark(struct arena *arena, const char *field, char mark);

/* From "null_format.FIELD", which is one word or a JSON array of them. */
struct null_words column_null_words(const struct properties *properties, const char *field,
                                    struct arena *arena);
/* Blanks around the text do not count. */
bool null_words_hold(const struct null_words *words, struct text text);
/* As the property's value. */
const char *null_words_print(const struct null_words *words, struct arena *arena);
#endif
