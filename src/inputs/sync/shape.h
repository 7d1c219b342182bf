/* The table that a SYNC would make of its source: its columns, its key and its indexes. */
#ifndef LADE_SYNC_SHAPE_H
#define LADE_SYNC_SHAPE_H
#include "inputs/sync/sync.h"

/* The index among those that are carried, or NOT_FOUND. */
size_t shape_find_carried(const struct sync *sync, const char *name);
/* The names that the source's columns are carried by. False unless each is carried as it is. */
bool shape_carried_names(const struct sync *sync, const struct names *columns, struct names *out);
/* Whether the source has no two rows that agree in these carried columns. */
bool shape_is_unique(const struct sync *sync, const struct names *columns);
/* Those that the property names, else the source's own. */
bool shape_keys(const struct sync *sync, struct names *out, struct lade_error *err);
/* For a copy with that key. Only SYNC DATABASE carries any. */
struct plain_indexes shape_indexes(const struct sync *sync, const struct names *keys);
/* The copy of a carried column, in a table with that key and those indexes. */
bool shape_column(const struct sync *sync, size_t index, const struct table_def *table,
                  struct column_def *out, struct names *warnings, struct lade_error *err);
#endif
