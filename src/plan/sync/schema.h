/* The statement that makes the destination of a SYNC fit its source. */
#ifndef LADE_SYNC_SCHEMA_H
#define LADE_SYNC_SCHEMA_H
#include "plan/planner.h"

/* *sql is a CREATE TABLE or an ALTER TABLE, or NULL if the destination fits as it is. */
bool plan_sync_schema(const struct planner *planner, const struct statement *statement,
                      const char **sql, struct lade_error *err);
#endif
