/* What other people have built on a table, and which a change to it would break or take along. */
#ifndef LADE_POSTGRES_DEPENDENTS_H
#define LADE_POSTGRES_DEPENDENTS_H
#include "targets/postgres/schema.h"

/* The name of the constraint that is the table's unique key, or NULL. */
bool find_key_constraint(struct schema *schema, const struct table_def *table, struct arena *arena,
                         const char **out, struct lade_error *err);
/* Fails unless nothing depends on the table but what is part of it. */
bool check_droppable(struct schema *schema, const struct table_def *table, struct lade_error *err);
bool postgres_check_alter(struct target *target, const struct schema_change *change,
                          struct lade_error *err);
bool postgres_list_referrers(struct target *target, const struct table_def *table,
                             struct arena *arena, struct referrers *out, struct lade_error *err);

/* A query's first table, "below": $1, its partitions and heirs, and for a view what it reads. */
#define WITH_TABLES_BELOW                                                                          \
    "WITH RECURSIVE below (id) AS (SELECT $1::regclass::oid UNION SELECT next FROM below, LATERAL" \
    " (SELECT inhrelid FROM pg_inherits WHERE inhparent = id UNION ALL SELECT refobjid"            \
    " FROM pg_rewrite r JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = r.oid"      \
    " WHERE ev_class = id AND ev_type = '1' AND refclassid = 'pg_class'::regclass) n (next)) "
#endif
