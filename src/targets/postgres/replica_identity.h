/* A published table without a primary key takes no UPDATE or DELETE until it has an identity. */
#ifndef LADE_POSTGRES_REPLICA_IDENTITY_H
#define LADE_POSTGRES_REPLICA_IDENTITY_H
#include "targets/postgres/schema.h"

/* For a table that lade creates, or whose key it changes. */
bool replica_identity_give(struct schema *schema, const struct table_def *table,
                           struct lade_error *err);
/*
 * For one that an earlier lade made, if it needs one now and nobody has chosen another. That keeps
 * readers out until the commit, so the caller's own scans of the table must have ended.
 */
bool replica_identity_ensure(struct schema *schema, const struct table_def *table,
                             struct lade_error *err);
#endif
