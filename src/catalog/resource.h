/* Stored credentials, which are the only way out of the server for all but its administrators. */
#ifndef LADE_PLAN_RESOURCE_H
#define LADE_PLAN_RESOURCE_H
#include "catalog/planner.h"

/* Appends its properties, with the values that its references have now. */
bool resource_read(struct home *home, const char *name, struct arena *arena, struct properties *out,
                   struct lade_error *err);
bool database_uses_resource(struct home *home, const char *database, const char *resource);
bool resource_check_usage(const struct planner *planner, const char *name, struct lade_error *err);
/* As resource_read(), but it fails unless the user may use the resource. */
bool resource_find(const struct planner *planner, const char *name, struct properties *out,
                   struct lade_error *err);
/* Fails if the user could leave the resource's endpoint. `stored` is empty if none was named. */
bool resource_check_reach(const struct planner *planner, const struct properties *stored,
                          const struct properties *added, const struct names *patterns,
                          struct lade_error *err);
#endif
