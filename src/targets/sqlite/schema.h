/* The user's tables: finding, creating, replacing and dropping them. */
#ifndef LADE_SQLITE_SCHEMA_H
#define LADE_SQLITE_SCHEMA_H
#include "targets/sqlite/connection.h"

bool sqlite_list_tables(struct target *target, struct arena *arena, struct names *out,
                        struct lade_error *err);
bool sqlite_find_table(struct target *target, const char *name, struct arena *arena,
                       struct stored_table *out, struct lade_error *err);

bool sqlite_create_table(struct txn *txn, const struct table_def *table, const char *definition,
                         struct lade_error *err);
bool sqlite_drop_table(struct txn *txn, const struct table_def *table, struct lade_error *err);
bool sqlite_truncate_table(struct txn *txn, const struct table_def *table, struct lade_error *err);
bool sqlite_redefine_table(struct txn *txn, const struct table_def *table, const char *definition,
                           struct lade_error *err);
bool sqlite_replace_table(struct txn *txn, const struct table_def *table,
                          const struct table_def *rebuilt, struct lade_error *err);

/* Whether rows with equal keys become one. */
static inline bool table_merges_rows(const struct table_def *table)
{
    return table->model != MODEL_DUPLICATE;
}

/* What follows the name in its CREATE TABLE. */
const char *sql_columns(const struct table_def *table, struct arena *arena);
/*
 * The column as its table's index has it, so that a comparison can use the index. A unique index
 * keeps NULLs apart, so there a NULL key is the empty blob, which no other value is.
 */
void sql_add_indexed(struct buffer *sql, const struct table_def *table,
                     const struct column_def *column);
/* A test that the key column equals a parameter. */
void sql_add_key_test(struct buffer *sql, const struct table_def *table,
                      const struct column_def *column, size_t parameter);
#endif
