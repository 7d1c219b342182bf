/* A table as it was when its rows were logged. */
#ifndef LADE_BINLOG_TABLE_MAP_H
#define LADE_BINLOG_TABLE_MAP_H
#include "base/arena.h"

enum logged_type {
    LOGGED_TINY = 1,
    LOGGED_SHORT = 2,
    LOGGED_LONG = 3,
    LOGGED_FLOAT = 4,
    LOGGED_DOUBLE = 5,
    LOGGED_LONGLONG = 8,
    LOGGED_INT24 = 9,
    LOGGED_DATE = 10,
    LOGGED_YEAR = 13,
    LOGGED_VARCHAR = 15,
    LOGGED_BIT = 16,
    LOGGED_TIMESTAMP = 17,
    LOGGED_DATETIME = 18,
    LOGGED_TIME = 19,
    LOGGED_BLOB_COMPRESSED = 140,
    LOGGED_VARCHAR_COMPRESSED = 141,
    LOGGED_VECTOR = 242,
    LOGGED_JSON = 245,
    LOGGED_DECIMAL = 246,
    LOGGED_ENUM = 247,
    LOGGED_SET = 248,
    LOGGED_BLOB = 252,
    LOGGED_CHAR = 254,
    LOGGED_GEOMETRY = 255,
};

struct labels {
    struct text *items;
    size_t count;
};

struct logged_column {
    struct text name; /* empty if the map has no names */
    enum logged_type type;
    /* A value has `width` bytes. If `is_counted`, those are its length, and it follows them. */
    size_t width;
    bool is_counted;
    size_t length; /* digits of a DECIMAL, bits of a BIT, bytes of a CHAR */
    int scale;
    bool is_unsigned;
    unsigned collation;   /* 0 if it has none */
    struct labels labels; /* of an ENUM or SET, in its character set */
};

struct table_map {
    struct text database, table;
    struct logged_column *columns;
    size_t column_count;
    bool has_names; /* and all else that binlog_row_metadata = FULL adds */
};

/* Both take the event's body, and point into it. The first reads only the table's name. */
bool table_map_parse_name(struct text body, struct table_map *out);
/* False also for a type that is not known, since no row can then be split. */
bool table_map_parse(struct text body, bool is_mariadb, struct arena *arena, struct table_map *out);
/* NOT_FOUND if it has none of that name. */
size_t table_map_find_column(const struct table_map *map, const char *name);
#endif
