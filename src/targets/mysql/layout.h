/*
 * The columns and indexes of a table that lade makes, fitted to InnoDB's limits. A key has 3072
 * bytes, and the VARCHARs of a row 65,535. A column that gets another type for that reason says in
 * its comment which it stands for, so that it is not taken for another program's change.
 */
#ifndef LADE_MYSQL_LAYOUT_H
#define LADE_MYSQL_LAYOUT_H
#include "targets/mysql/types.h"

#define MOST_KEY_BYTES 3072
/* The comment of an index that has prefixes in place of the long columns that were asked for. */
#define WHOLE_COLUMNS STANDS_FOR "whole columns"

/* As it would be without any limit. */
struct my_column my_plain_column(const struct column_def *column, struct arena *arena);
/* For a column of text that names none. */
void my_take_collation(struct my_column *column, const struct my_type *from, struct arena *arena);
/* There is a column for each of the table's. Refuses a key that cannot fit. */
bool my_fit_columns(const struct table_def *table, struct my_columns *columns, struct arena *arena,
                    struct lade_error *err);
/* Its type, with a collation even if that is lade's own, since the table may have another. */
const char *my_column_type_sql(const struct my_server *server, const struct my_column *column,
                               struct arena *arena);
/* All that follows its name. */
const char *my_column_sql(const struct my_server *server, const struct my_column *column,
                          struct arena *arena);
/* As CREATE TABLE has them. The key is NULL for a DUPLICATE KEY table. */
const char *my_key_sql(const struct table_def *table, struct arena *arena);
/* `taken` are the names of the table's other indexes, to which it adds its own. */
const char *my_index_sql(const struct table_def *table, const struct my_columns *columns,
                         const struct plain_index *index, struct names *taken, struct arena *arena);
/* Whether lade makes its key a primary key, which takes no NULL. */
bool my_has_primary_key(const struct table_def *table);
#endif
