/* The `metaData` action that CREATE, ALTER and DROP write. `old` is the one that it replaces. */
#ifndef LADE_DELTA_DEFINITION_H
#define LADE_DELTA_DEFINITION_H
#include "targets/schema_change.h"

/* Of a dropped table's action, which may be none, it keeps only the identity. */
bool metadata_define(struct text old, const struct table_def *table, const char *definition,
                     struct arena *arena, struct text *out, struct lade_error *err);
/* It keeps whatever the change does not name, also what other programs have set. */
struct text metadata_alter(struct text old, const struct schema_change *change,
                           struct arena *arena);
struct text metadata_drop(struct text old, struct arena *arena);
#endif
