/* How the files fit a table that exists. All of this needs the inference's table. */
#ifndef LADE_FIT_H
#define LADE_FIT_H
#include "infer/inference.h"

/* Asks for the table's columns, which tell the reader which line is the header. */
void fit_request(const struct inference *inference, struct read_request *request);
/* For files without a header, whose fields are in the table's order. Returns true. */
bool fit_list_fields(const struct inference *inference, struct fields *out);
/* The column that a field with this heading_key() feeds, or NULL. */
const struct column_def *fit_find_column(const struct inference *inference, const char *key);
/* Gives the inferred columns the table's names and types, and notes what either side lacks. */
bool fit_columns(struct inference *inference, struct lade_error *err);

/* Whether "extra_columns" is "add". */
bool fit_adds_columns(const struct inference *inference);
/* Whether the user has relaxed "strict_mode". It needs no table. */
bool fit_takes_altered_values(const struct inference *inference);
/* Whether the user has said what becomes of values that do not fit, so that the load sees to it. */
bool fit_is_lenient(const struct inference *inference);
/* Whether columns that the table lacks are inferred, to be added or to be named in an ALTER. */
bool fit_takes_new_columns(const struct inference *inference);
/* Whether "extra_columns" is stated as that. */
bool fit_has_rule_for_extras(const struct inference *inference, const char *rule);
#endif
