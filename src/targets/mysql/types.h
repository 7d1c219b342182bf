/* lade's types and the server's. */
#ifndef LADE_MYSQL_TYPES_H
#define LADE_MYSQL_TYPES_H
#include "targets/mysql/database.h"

enum my_family {
    MY_OTHER, /* such as MariaDB's UUID: the server converts it to and from text */
    MY_INTEGER,
    MY_DECIMAL,
    MY_FLOAT,
    MY_DOUBLE,
    MY_BIT,
    MY_YEAR,
    MY_DATE,
    MY_DATETIME,
    MY_TIMESTAMP,
    MY_TIME,
    MY_CHAR,
    MY_VARCHAR,
    MY_TEXT,
    MY_ENUM,
    MY_SET,
    MY_JSON,
    MY_BINARY,
    MY_VARBINARY,
    MY_BLOB,
    MY_GEOMETRY, /* as the server stores it: four bytes of SRID, and then WKB */
};

/* What a declaration, such as "decimal(10,2) unsigned", says. */
struct my_type {
    enum my_family family;
    size_t length; /* in characters, bytes, digits or bits; of a TEXT or BLOB, in bytes */
    int scale;     /* digits after the point; -1 for a FLOAT or DOUBLE that does not round */
    size_t bytes;  /* the most that it takes in a row or a key */
    bool is_unsigned;
    const char *charset, *collation; /* NULL if it has none, or those that lade gives a table */
};

/* A column as the server has it. It is the `details` of the column's native type. */
struct my_column {
    const char *name;
    const char *declared; /* with its character set; spelt alike by both servers */
    struct my_type type;
    /* What lade would have declared, had that fitted the key or the row; or NULL. */
    const char *stands_for;
    const char *comment, *extra; /* as information_schema has them */
    bool not_null, has_default, is_generated, is_auto_increment;
    bool is_json_text; /* MariaDB's JSON, which is text with a CHECK */
};

struct my_columns {
    struct my_column *items;
    size_t count;
};

struct my_index {
    struct plain_index plain; /* the primary key has the name "PRIMARY" */
    const char *oddity;       /* such as "prefix" or "fulltext"; NULL if it is on whole columns */
};

struct my_indexes {
    struct my_index *items;
    size_t count;
};

/* Starts the comment of a column that stands for another type. */
#define STANDS_FOR "lade: stands for "
/* Starts the name of a column that an ALTER TABLE has for a while. */
#define HELPER_PREFIX "lade_converted_"
/* The index that lade gives a table in place of a primary key, which would take no NULL. */
#define OWN_UNIQUE_KEY "lade_key"

/* Of the tables that lade creates. It compares bytes, and does not pad. */
const char *my_collation(const struct my_server *server);
/* For a column that lade creates, where the key and the row leave room for it. */
const char *my_declare_type(const struct type *type, struct arena *arena);
struct my_type my_parse_type(const char *declared, struct arena *arena);
/* The most bytes that one unit of a string's length takes. */
size_t my_unit_bytes(const struct my_type *type);
/* One that holds all its values. Where lade has no such type, they are text. */
const struct type *my_lade_type(const struct my_type *type, struct arena *arena);
/* Sets the `type`, `declared`, `storable` and `native` of a column that lade did not define. */
void my_describe_type(const struct my_column *column, struct arena *arena, struct column_def *out);

static inline bool my_is_text(const struct my_type *type)
{
    return type->family >= MY_CHAR && type->family <= MY_TEXT;
}

static inline bool my_is_bytes(const struct my_type *type)
{
    return type->family >= MY_BINARY && type->family <= MY_BLOB;
}

static inline bool my_is_open_ended(const struct my_type *type)
{
    return type->family == MY_TEXT || type->family == MY_BLOB;
}

static inline bool my_is_helper(const struct my_column *column)
{
    return text_starts_with(text_of(column->name), TEXT(HELPER_PREFIX)) &&
           strstr(column->extra, "INVISIBLE");
}

static inline bool my_is_date(const struct my_type *type)
{
    return type->family >= MY_DATE && type->family <= MY_TIMESTAMP;
}

/* catalog.c. By their order in the table. */
bool my_list_columns(struct my_database *database, const char *table, struct arena *arena,
                     struct my_columns *out, struct lade_error *err);
/* The same with the helpers. */
bool my_list_all_columns(struct my_database *database, const char *table, struct arena *arena,
                         struct my_columns *out, struct lade_error *err);
/* Fails if another program has taken it away. */
bool my_find_column(const struct my_columns *columns, const struct table_def *table,
                    const char *name, const struct my_column **out, struct lade_error *err);
bool my_list_indexes(struct my_database *database, const char *table, struct arena *arena,
                     struct my_indexes *out, struct lade_error *err);

/* rounding.c: whether the server would store another value than this, and give no error. */
bool my_rounds(const struct column_def *column, const struct value *value, struct text source);
bool my_may_round(const struct my_column *column);
/* Of an ENUM or SET, byte for byte. */
bool my_is_member(const char *declared, struct text text);
#endif
