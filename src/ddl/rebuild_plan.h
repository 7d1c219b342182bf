/* The plan that carries a table's rows over to its altered definition. */
#ifndef LADE_PLAN_REBUILD_H
#define LADE_PLAN_REBUILD_H
#include "ddl/alter_rules.h"
#include "plan/load_plan.h"

struct rebuild_plan {
    struct scan_request scan;  /* of the old table: the clause's fields */
    struct clause_plan clause; /* writes to the new one */
    struct load_options options;
};

bool plan_rebuild(const struct planner *planner, const struct table_ref *old,
                  const struct altered_table *altered, struct rebuild_plan *out,
                  struct lade_error *err);
#endif
