#include "catalog/resource.h"

#include "brokers/broker.h"
#include "home/registry.h"

bool resource_find(const struct planner *planner, const char *name, struct properties *out,
                   struct lade_error *err)
{
    if (rights_hold_resource(planner->rights, PRIVILEGE_USAGE, name))
        return home_find_resource(catalog_home(planner->catalog), name, planner->arena, out, err);
    return error_set(err, ERROR_DENIED,
                     "Access denied: user '%s' needs Usage_priv on RESOURCE '%s'",
                     planner->rights->user.name, name);
}

bool resource_check_reach(const struct planner *planner, const struct properties *stored,
                          const struct properties *added, const struct names *patterns,
                          struct lade_error *err)
{
    if (!planner->rights)
        return true;
    if (!stored->count) {
        rights_check_admin(planner->rights, "name a local path or an endpoint", err);
        return error_hint(err, "Use a resource that you were granted, or send the file with Stream "
                               "Load or LOAD DATA LOCAL.");
    }
    if (added->count)
        return rights_check_admin(planner->rights, "add properties to a resource", err);
    for (size_t i = 0; i < patterns->count; i++) {
        if (!broker_stays_at_endpoint(stored, patterns->items[i])) {
            rights_check_admin(planner->rights, "name a place other than the resource's own", err);
            return broker_hint_allowed_patterns(err);
        }
    }
    return true;
}
