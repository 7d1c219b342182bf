/* Trees to SQL that parses back, without variables, to the same trees. */
#ifndef LADE_PRINT_H
#define LADE_PRINT_H
#include "grammar/ast.h"

/* In backticks. */
void print_name(struct buffer *out, const char *name);
/* In double quotes. */
void print_string(struct buffer *out, struct text string);
/* ("key" = "value", ...), with secrets masked. */
void print_properties(struct buffer *out, const struct properties *properties);
void print_expression(struct buffer *out, const struct ast_expr *expr);
/* CREATE TABLE, without hidden columns or a final semicolon. */
void print_table(struct buffer *out, const struct table_def *table);
#endif
