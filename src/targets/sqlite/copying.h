/* What a SYNC asks about a table that it copies from SQLite, and about a column that it makes. */
#ifndef LADE_SQLITE_COPYING_H
#define LADE_SQLITE_COPYING_H
#include "targets/target.h"

bool sqlite_survey(struct target *target, struct table_def *table, bool widens,
                   const struct cancel *cancel, struct lade_error *err);
bool sqlite_list_uncarried(struct target *target, const struct table_def *table,
                           struct arena *arena, struct names *out, struct lade_error *err);
bool sqlite_choose_type(struct target *target, const struct column_origin *origin,
                        struct arena *arena, struct column_def *copy, struct lade_error *err);
#endif
