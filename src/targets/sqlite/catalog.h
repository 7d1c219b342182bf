/* What the file's own schema says of the user's tables. */
#ifndef LADE_SQLITE_CATALOG_H
#define LADE_SQLITE_CATALOG_H
#include "targets/sqlite/connection.h"

bool sqlite_list_tables(struct target *target, struct arena *arena, struct names *out,
                        struct lade_error *err);
bool sqlite_list_views(struct target *target, struct arena *arena, struct names *out,
                       struct lade_error *err);
bool sqlite_find_table(struct target *target, const char *name, struct arena *arena,
                       struct stored_table *out, struct lade_error *err);
bool sqlite_list_referrers(struct target *target, const struct table_def *table,
                           struct arena *arena, struct referrers *out, struct lade_error *err);
#endif
