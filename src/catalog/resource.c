#include "catalog/resource.h"

#include "brokers/broker.h"
#include "catalog/templates.h"
#include "home/registry.h"

bool resource_read(struct home *home, const char *name, struct arena *arena, struct properties *out,
                   struct lade_error *err)
{
    struct properties stored = { 0 }, values;

    if (!home_find_resource(home, name, arena, &stored, err))
        return false;
    const struct properties templates = templates_of_stored(&stored, arena);

    if (!templates_expand(&templates, arena, &values, err))
        return error_add_place(err, "resource \"%s\"", name);
    properties_append(out, &values, arena);
    return true;
}

bool database_uses_resource(struct home *home, const char *database, const char *resource)
{
    struct arena arena = { 0 };
    struct lade_error has_none;
    const char *binding = NULL;

    home_find_database(home, database, &arena, &binding, &has_none);
    const struct properties templates = binding_templates(binding, &arena);
    const char *named = property_string(&templates, "resource");
    const bool uses = named && strcmp(named, resource) == 0;

    arena_free(&arena);
    return uses;
}

bool resource_check_usage(const struct planner *planner, const char *name, struct lade_error *err)
{
    if (rights_hold_resource(planner->rights, PRIVILEGE_USAGE, name))
        return true;
    return error_set(err, ERROR_DENIED,
                     "Access denied: user '%s' needs Usage_priv on RESOURCE '%s'",
                     planner->rights->user.name, name);
}

bool resource_find(const struct planner *planner, const char *name, struct properties *out,
                   struct lade_error *err)
{
    return resource_check_usage(planner, name, err) &&
           resource_read(catalog_home(planner->catalog), name, planner->arena, out, err);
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
