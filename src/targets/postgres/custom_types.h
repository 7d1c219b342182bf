/* The type of a column that is a copy, and the enums and domains that must be made for it. */
#ifndef LADE_POSTGRES_CUSTOM_TYPES_H
#define LADE_POSTGRES_CUSTOM_TYPES_H
#include "targets/postgres/types.h"

/* A column's type from the outside in, down to one that is no array and no domain. */
struct custom_type {
    enum { CUSTOM_ARRAY, CUSTOM_DOMAIN, CUSTOM_ENUM, CUSTOM_OTHER, CUSTOM_BUILT_IN } kind;
    const char *name;
    const char *declared;
    struct names labels;             /* of an enum, in their order */
    const struct custom_type *inner; /* of an array or a domain */
    bool is_absent, lacks_labels;    /* in the database of the copy */
};

/* Fills in column->custom. */
bool custom_type_describe(struct schema *schema, const char *table, struct pg_column *column,
                          struct arena *arena, struct lade_error *err);
bool postgres_choose_type(struct target *target, const struct column_origin *origin,
                          struct arena *arena, struct column_def *copy, struct lade_error *err);
/* Creates or widens what postgres_choose_type() has left pending for the column. */
bool custom_type_provide(struct schema *schema, const struct column_def *column,
                         struct lade_error *err);
#endif
