/* The property "extra_columns": what becomes of a column or key that only the file names. */
#ifndef LADE_EXTRA_COLUMNS_H
#define LADE_EXTRA_COLUMNS_H
#include "formats/format.h"

/* With EXTRA_ADD the table has got the columns before the load, so any that are left warn. */
enum extra_columns { EXTRA_WARN, EXTRA_IGNORE, EXTRA_FAIL, EXTRA_ADD };

/* Without the property, a strict request warns and any other follows `usual`. */
bool extra_columns_of_request(const struct read_request *request, enum extra_columns usual,
                              enum extra_columns *out, struct lade_error *err);
const char *extra_columns_name(enum extra_columns rule);

/* `noun` is "column" or "key", and `names` lists `count` of them in quotes. */
void extra_columns_warn(struct buffer *warning, const char *noun, const char *names, size_t count);
/* `holder` is as in "the header". Returns false. */
bool extra_columns_refuse(const char *holder, const char *noun, const char *names, size_t count,
                          struct lade_error *err);

/* The same property holds for a struct's members. Unless it is stated, they get a warning. */
enum extra_columns extra_members_rule(const struct read_request *request);
void extra_members_warn(struct buffer *warning, const char *names, size_t count);
#endif
