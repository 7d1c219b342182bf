/* What PostgreSQL rounds or cuts without an error, in columns whose type lade has no match for. */
#ifndef LADE_POSTGRES_ROUNDING_H
#define LADE_POSTGRES_ROUNDING_H
#include "targets/postgres/types.h"

/* For a column of a table that lade did not create. The column must outlive the result. */
const struct native_type *native_type_of(const struct pg_column *column, struct arena *arena);

/* `source` is the text that the value was read from; its `bytes` are NULL if there was none. */
bool server_rounds(const struct pg_column *column, const struct type *type,
                   const struct value *value, struct text source);
/* For a number of any length. */
bool numeric_rounds_text(const struct pg_column *column, struct text number);
#endif
