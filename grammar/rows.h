/* Parses the rows of VALUES one at a time, since their trees would be fifty times their text. */
#ifndef LADE_GRAMMAR_ROWS_H
#define LADE_GRAMMAR_ROWS_H
#include "base/cancel.h"
#include "grammar/ast.h"

struct row_reader;

struct row_reader *row_reader_open(const struct ast_rows *rows, const struct cancel *cancel);
/* Call it at most `rows->count` times, and not after a failure. The row lives in the arena. */
bool row_reader_next(struct row_reader *reader, struct arena *arena, struct ast_exprs *out,
                     struct lade_error *err);
void row_reader_close(struct row_reader *reader);
#endif
