/*
 * The server's casts are not lade's. So for a column that gets a new type, lade converts each
 * distinct value, and the server looks the results up.
 */
#ifndef LADE_POSTGRES_CONVERSION_H
#define LADE_POSTGRES_CONVERSION_H
#include "targets/postgres/schema.h"

/* Prepares the look-up, for the stored rows and for the deleted keys. It lasts until the next step.
 */
bool conversion_begin(struct schema *schema, const struct schema_change *change,
                      const struct column_change *step, struct lade_error *err);
/* The SQL of what the step makes of `old`, which is SQL of the old type. */
const char *conversion_sql(const struct column_change *step, const char *old, struct arena *arena);
/* The same for the step's own column, whose new type may be one of the server's own. */
bool conversion_of_column(struct schema *schema, const struct column_change *step,
                          struct arena *arena, const char **out, struct lade_error *err);
/* Whether the step needs conversion_begin() and conversion_end(). */
bool conversion_is_lades(const struct column_change *step);
bool conversion_end(struct schema *schema, struct lade_error *err);

/* A valid value as a literal of the column's type on the server. */
bool literal_of(struct schema *schema, const struct column_def *column, const struct value *value,
                struct arena *arena, const char **out, struct lade_error *err);
#endif
