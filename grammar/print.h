/* Trees to SQL that parses back, without variables, to the same trees. */
#ifndef LADE_PRINT_H
#define LADE_PRINT_H
#include "grammar/ast.h"

/* In backticks. */
void print_name(struct buffer *out, const char *name);
/* In backticks only if it would be misread without. */
void print_word(struct buffer *out, const char *name);
/* In double quotes. */
void print_string(struct buffer *out, struct text string);
/* ("key" = "value", ...), with secrets masked. */
void print_properties(struct buffer *out, const struct properties *properties);
/* As a statement's `shown` has it. Gives `url` itself if no part of it may be secret. */
const char *mask_url(struct arena *arena, const char *url);
void print_expression(struct buffer *out, const struct ast_expr *expr);
/* In backticks, with commas between them, in parentheses. */
void print_names(struct buffer *out, const struct names *names);

/* a, b = a + 1 */
void print_assignments(struct buffer *out, const struct ast_assignments *assignments);
/* LOAD LABEL with one data clause and no WITH, and without path columns or a line delimiter. */
void print_load(struct buffer *out, const struct ast_load *load);
/* CREATE ROUTINE LOAD. Both mask secrets. */
void print_routine(struct buffer *out, const char *name, const struct ast_load *load);

/* FROM ... TO DATABASE ..., as a streaming job has it, with secrets masked. */
void print_mirror(struct buffer *out, const struct ast_mirror *mirror, struct arena *arena);

/* As a column definition spells it; "" for MERGE_KEEP. */
const char *merge_rule_name(enum merge_rule rule);
/* What follows VALUES in the definition of a partition. */
void print_partition_values(struct buffer *out, const struct partition_def *partition);
/* As CREATE TABLE and ALTER TABLE define it. */
void print_column(struct buffer *out, const struct column_def *column);
/*
 * CREATE TABLE, without hidden columns or a final semicolon. Nothing is masked, since this is how
 * definitions are stored; table_define() refuses a secret among a table's properties.
 */
void print_table(struct buffer *out, const struct table_def *table);
#endif
