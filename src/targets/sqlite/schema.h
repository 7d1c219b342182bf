/* The user's tables: how they are declared, created, emptied and dropped. */
#ifndef LADE_SQLITE_SCHEMA_H
#define LADE_SQLITE_SCHEMA_H
#include "targets/sqlite/connection.h"

/* The name of the index that lade made for the key of table ?1, if it made one. */
#define KEY_INDEX_SQL "SELECT name FROM pragma_index_list(?1) WHERE name GLOB 'lade_key_[0-9]*'"

const char *sqlite_declare_type(const struct type *type, struct arena *arena);
bool sqlite_create_table(struct txn *txn, const struct table_def *table, const char *definition,
                         struct lade_error *err);
bool sqlite_create_bare_table(struct txn *txn, const struct table_def *table,
                              const char *definition, struct lade_error *err);
bool sqlite_index_table(struct txn *txn, const struct table_def *table, struct lade_error *err);
bool sqlite_drop_table(struct txn *txn, const struct table_def *table, struct lade_error *err);
bool sqlite_truncate_table(struct txn *txn, const struct table_def *table, enum removal removal,
                           struct lade_error *err);
bool sqlite_store_definition(struct connection *connection, const char *table,
                             const char *definition, struct lade_error *err);
bool create_key_index(struct connection *connection, const struct table_def *table,
                      struct arena *arena, struct lade_error *err);

/* Whether rows with equal keys become one. */
static inline bool table_merges_rows(const struct table_def *table)
{
    return table->model != MODEL_DUPLICATE;
}

/* Whether a new table of this definition has its key as its rowid, and so no index for it. */
bool key_is_rowid(const struct table_def *table);
/* The literal of the column's DEFAULT, or NULL if SQLite is told of none. */
const char *sql_default(const struct column_def *column, struct arena *arena);
/* What follows the column's name in a CREATE TABLE. */
const char *sql_column(const struct column_def *column, bool is_rowid, struct arena *arena);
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
