/* ${name}, ${env:NAME} and ${date-1d:%F} in the text of a string or label. */
#ifndef LADE_VARIABLES_H
#define LADE_VARIABLES_H
#include "grammar/parser.h"

/* Appends the text with each variable replaced. Values are not searched for more variables. */
bool variables_expand(const struct script_variables *variables, struct text text,
                      struct buffer *out, struct lade_error *err);
/*
 * The same, but it appends a template: each ${env:NAME} stays, and every other "$" is doubled.
 * catalog/templates.h reads those.
 */
bool variables_make_template(const struct script_variables *variables, struct text text,
                             struct buffer *out, struct lade_error *err);
#endif
