/* The table that a SYNC would make of its source: its columns, its key and its indexes. */
#ifndef LADE_SYNC_SHAPE_H
#define LADE_SYNC_SHAPE_H
#include "inputs/sync/sync.h"

/* The index among those that are carried, or NOT_FOUND. */
size_t shape_find_carried(const struct sync *sync, const char *name);
/* Whether the table has a key in which no two rows of the source agree. */
bool shape_has_source_key(const struct sync *sync, const struct table_def *table);
/* Whether the column is declared as another type than lade would have chosen for it. */
bool shape_has_own_type(const struct sync *sync, const struct column_def *column);
/* Those that the property names, else the source's own. */
bool shape_keys(const struct sync *sync, struct names *out, struct lade_error *err);
/* For a copy with that key. Only SYNC DATABASE carries any. */
struct plain_indexes shape_indexes(const struct sync *sync, const struct names *keys);
/* The copy of a carried column, in a table with that key and those indexes. */
bool shape_column(const struct sync *sync, size_t index, const struct table_def *table,
                  struct column_def *out, struct names *warnings, struct lade_error *err);
#endif
