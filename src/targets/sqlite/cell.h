/* Values in the form that SQLite stores, and the way back. Thread-safe, given an arena each. */
#ifndef LADE_SQLITE_CELL_H
#define LADE_SQLITE_CELL_H
#include <sqlite3.h>

#include "types/column.h"

/* How a column holds its values. */
enum storage {
    STORE_INTEGER,
    STORE_REAL,
    STORE_SHORT_DECIMAL, /* as the nearest REAL, which keeps 15 digits */
    STORE_TEXT,
    STORE_PRINTED, /* as TEXT; an instant in UTC, with +00:00 */
    STORE_BLOB,
    /* Only in tables that lade did not create. */
    STORE_BARE_DATETIME,  /* without an offset, which is how SQLite itself writes UTC */
    STORE_BRIEF_DATETIME, /* the same, without a fraction that is zero */
    STORE_LONG_DECIMAL,   /* as INTEGER or REAL, if either keeps its digits */
    STORE_NUMERIC_TEXT,   /* text, which SQLite makes a number if it looks like one */
};

enum cell_kind { CELL_NULL, CELL_INTEGER, CELL_REAL, CELL_TEXT, CELL_BLOB };

struct cell {
    union {
        int64_t integer;
        double real;
        const char *bytes;
    };
    int length;
    enum cell_kind kind;
};

/* In lade's own tables. */
enum storage storage_of_type(const struct type *type);
/* INTEGER, REAL, TEXT or BLOB: under any other name, SQLite would turn 00420 into 420. */
const char *storage_declaration(enum storage storage);

/* Whether a valid DECIMAL or text would read back unchanged from a column of NUMERIC affinity. */
bool survives_affinity(const struct type *type, const struct value *value);

/* A cell borrows from its value, or from the arena. */
struct cell cell_of_value(struct arena *arena, enum storage storage, const struct type *type,
                          const struct value *value);
/* Those of `count` rows from `first` on, row after row. */
void cells_of_rows(struct arena *arena, const enum storage *storages, const struct column *columns,
                   size_t width, size_t first, size_t count, struct cell *cells);
/* The cell must last until the statement is reset. */
void cell_bind(sqlite3_stmt *statement, int parameter, const struct cell *cell);

/* Of text or a blob. They last until the statement steps. */
struct text stored_bytes(sqlite3_value *stored);
/* False if what is stored is not of the type. *out borrows from the arena alone. */
bool value_of_stored(struct arena *arena, sqlite3_value *stored, const struct type *type,
                     struct value *out);
#endif
