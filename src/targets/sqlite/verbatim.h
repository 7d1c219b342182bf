/*
 * Any column of SQLite may hold any value. Between two columns of one declared type, a value that
 * lade's type would change travels as verbatim text: 12, 1.0, 'text' or x'00ff'.
 */
#ifndef LADE_SQLITE_VERBATIM_H
#define LADE_SQLITE_VERBATIM_H
#include "targets/sqlite/cell.h"

/* Sets the row. If its type cannot hold what is stored, it is NULL to lade and has a fault. */
void verbatim_read(struct arena *arena, sqlite3_value *stored, enum storage storage,
                   struct column *column, size_t row);
/* The cell borrows from the text, or from the arena. */
struct cell cell_of_verbatim(struct arena *arena, struct text verbatim);
#endif
