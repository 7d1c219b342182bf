/*
 * SQLite keeps a table as the text of its CREATE TABLE. Cutting that at its commas lets lade change
 * its own columns, and keep word for word whatever else is there.
 */
#ifndef LADE_SQLITE_TABLE_TEXT_H
#define LADE_SQLITE_TABLE_TEXT_H
#include "targets/sqlite/connection.h"

struct column_text {
    const char *name;
    const char *rest; /* its type and constraints */
    bool is_generated;
};

struct table_text {
    struct {
        struct column_text *items;
        size_t count;
    } columns;
    const char *tail; /* after the last column: the table's constraints, ")" and its options */
};

bool table_text_read(struct connection *connection, const char *table, struct arena *arena,
                     struct table_text *out, struct lade_error *err);
/* NULL if it has no column of that name, in any case. */
struct column_text *table_text_find(const struct table_text *text, const char *name);
/* What follows the name in a CREATE TABLE. */
const char *table_text_print(const struct table_text *text, struct arena *arena);
#endif
