/*
 * The server's own CREATE TABLE for a table. It tells what information_schema keeps from a user who
 * may only SELECT, and it spells what a column must be given again when its type changes.
 */
#ifndef LADE_MYSQL_TABLE_TEXT_H
#define LADE_MYSQL_TABLE_TEXT_H
#include "targets/mysql/link.h"

/* A line of the list. */
struct my_part {
    enum { PART_COLUMN, PART_INDEX, PART_FOREIGN_KEY, PART_CHECK, PART_OTHER } kind;
    const char *name; /* "PRIMARY" for the primary key */
    const char *rest; /* what follows the name */
};

struct my_parts {
    struct my_part *items;
    size_t count;
    bool is_partitioned, is_versioned;
};

/* `table` is SQL. A view has no parts. */
bool my_read_parts(struct my_link *link, const char *table, struct arena *arena,
                   struct my_parts *out, struct lade_error *err);
/* NULL if there is none. */
const struct my_part *my_find_part(const struct my_parts *parts, unsigned kind, const char *name);
/* Such as `foreign key "f"`. */
const char *my_part_title(const struct my_part *part, struct arena *arena);
/* Where the words first stand outside quotes, or NULL. They may be a quoted name themselves. */
const char *my_find_unquoted(const char *sql, const char *words);
#endif
