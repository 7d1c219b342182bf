/* What a SQL database supplies, so that the code of this folder can work in it. */
#ifndef LADE_SQL_DRIVER_H
#define LADE_SQL_DRIVER_H
#include "targets/target.h"

/* The types of the columns of lade's own tables. */
enum sql_type {
    SQL_TEXT,
    SQL_TABLE_NAME, /* compared as the database compares the names of tables */
    SQL_BYTES,      /* a string in no known encoding, such as a file's name */
    SQL_INTEGER,    /* of 64 bits */
    SQL_BOOLEAN,
    SQL_ROW_KEY, /* the values of a user's key, in the driver's own form */
    SQL_TYPE_COUNT,
};

/* A parameter, or a cell of a result. A cell that is NULL has no string, and its integer is 0. */
struct sql_value {
    enum sql_type type;
    const char *string; /* may be NULL */
    int64_t integer;    /* for SQL_INTEGER and SQL_BOOLEAN */
};

struct sql_values {
    const struct sql_value *items;
    size_t count;
};

#define SQL_MOST_COLUMNS 16

struct sql_statement {
    /* An "@" comes before the name of each table, and a "?" stands for the next parameter. */
    const char *text;
    struct sql_values parameters;
    /*
     * Optional. The row has SQL_MOST_COLUMNS cells, which are NULL past its last column, and lasts
     * only for the call. Returns whether it wants the next.
     */
    bool (*visit)(void *context, const struct sql_value *row);
    void *context;
    uint64_t *changed; /* optional: how many rows it inserted, updated or deleted */
};

struct sql_column {
    const char *name;
    enum sql_type type;
    bool is_required;
};

/* One of lade's own tables. Its first `key_count` columns are the primary key. */
struct sql_table {
    const char *name;
    const struct sql_column *columns;
    size_t column_count, key_count;
};

struct sql_target;

struct sql_driver {
    const char *type_names[SQL_TYPE_COUNT];
    const char *key_text_type;  /* optional: for SQL_TEXT in a primary key */
    const char *word_quote;     /* optional: around a column's name, where one is a reserved word */
    const char *version_column; /* what follows the name of lade_format's one column */
    const char *table_options;  /* what follows the columns of each other table */
    const char *skip_duplicate; /* ends an INSERT that leaves a row with its key as it is */
    /* Whether SQL_BYTES sort as memcmp() does. If not, those with one prefix are still adjacent. */
    bool sorts_bytewise;
    /* If the driver holds a whole result in memory, the most rows to ask for at once; else 0. */
    size_t page_rows;

    /* In the target's transaction, if one is open. */
    bool (*run)(struct sql_target *target, const struct sql_statement *statement,
                struct lade_error *err);
    /* `cells` are rows of the columns given, whose keys differ. Each replaces the row with its key.
     */
    bool (*upsert)(struct sql_target *target, const struct sql_table *table,
                   struct sql_values cells, struct lade_error *err);
    /* Whether one of lade's own tables is there. None is before the first write. */
    bool (*has_table)(struct sql_target *target, const char *name, bool *out,
                      struct lade_error *err);
    /* Takes the lock of this name until the transaction ends. NULL if writers take turns anyway. */
    bool (*lock)(struct sql_target *target, const char *name, struct lade_error *err);
};

/* First member of each SQL target. */
struct sql_target {
    struct target base;
    const struct sql_driver *driver;
    int64_t format; /* of the lade_* tables, as it was last seen */
    bool has_label; /* one was claimed. A driver whose DDL would commit it clears and heeds this */
};
#endif
