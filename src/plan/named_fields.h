/* The fields of a clause whose files name theirs in a header. */
#ifndef LADE_NAMED_FIELDS_H
#define LADE_NAMED_FIELDS_H
#include "formats/format.h"
#include "grammar/ast.h"

/* The comment of a column that "extra_columns"="add" has made. A header may lack such a column. */
#define ADDED_COLUMN_COMMENT "added by extra_columns"

bool column_was_added(const struct column_def *column);
/* The one that it names, or else that of its first path. An unknown name gives the default. */
const struct format *clause_format(const struct ast_data *data);
bool clause_adds_columns(const struct ast_data *data);
/*
 * Completes the request's fields, and tells their uses. Without a column list, a column that SET
 * assigns is not looked for in the files, and any name that SET reads is.
 */
void named_fields_complete(const struct ast_data *data, const struct table_def *table,
                           struct arena *arena, struct read_request *request);
/* Appends a field for each column that the clause's "extra_columns"="add" has made. */
void named_fields_take_added(const struct ast_data *data, const struct table_def *table,
                             struct arena *arena, struct fields *fields);
#endif
