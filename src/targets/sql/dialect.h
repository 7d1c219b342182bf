/* The text of the statements that every SQL target sends, from a table of how they differ. */
#ifndef LADE_SQL_DIALECT_H
#define LADE_SQL_DIALECT_H
#include "targets/target.h"

struct sql_dialect {
    char quote;              /* around a name */
    const char *always;      /* a condition that holds for every row */
    const char *column_word; /* between ADD, DROP or RENAME and a column's name */
    /* The layout of a CREATE TABLE's list. It matters where the database stores that text. */
    const char *list_start, *list_separator, *list_end;
    /* What follows the column's name in a CREATE TABLE. */
    const char *(*define_column)(const struct table_def *table, const struct column_def *column,
                                 struct arena *arena);
    /* Optional: appends the constraints that follow the columns there. */
    void (*add_constraints)(const struct table_def *table, struct arena *arena, struct names *out);
};

const char *sql_quote(const struct sql_dialect *dialect, const char *name, struct arena *arena);
/* Each name is quoted and has the prefix, such as "new.". Commas stand between them. */
const char *sql_quote_list(const struct sql_dialect *dialect, const char *prefix,
                           const struct names *names, struct arena *arena);
const char *sql_join(const struct names *parts, const char *separator, struct arena *arena);

/* From here on, a table's name is SQL already: quoted, and with its schema if it needs one. */

/* What follows the table's name in a CREATE TABLE. */
const char *sql_table_body(const struct sql_dialect *dialect, const struct table_def *table,
                           struct arena *arena);
const char *sql_create_table(const char *name, const char *body, struct arena *arena);
/* `name` is SQL too. */
const char *sql_create_index(const struct sql_dialect *dialect, const char *name, const char *table,
                             const struct plain_index *index, struct arena *arena);
/* The name to try when so many were taken: `wanted`, then wanted_2 and so on, in `longest` bytes.
 */
const char *sql_name_to_try(const char *wanted, size_t taken, size_t longest, struct arena *arena);
const char *sql_drop_table(const char *name, struct arena *arena);
const char *sql_rename_table(const char *name, const char *new_name, struct arena *arena);
const char *sql_alter_table(const char *name, const char *action, struct arena *arena);
/*
 * The action that drops, renames or adds a column. `definition` follows the name of an added one.
 * No two databases change a type alike, so that is left to each driver.
 */
const char *sql_column_action(const struct sql_dialect *dialect, const struct column_change *step,
                              const char *definition, struct arena *arena);

/* `column` and `constant` are the SQL for the condition's two sides. */
const char *sql_comparison(const struct scan_condition *condition, const char *column,
                           const char *constant, struct arena *arena);
/* The SELECT of a scan. `tests` are those of its conditions that the database may test. */
const char *sql_scan(const struct sql_dialect *dialect, const struct scan_request *request,
                     const char *table, const struct names *outputs, const struct names *tests,
                     struct arena *arena);
#endif
