#include "catalog/resource.h"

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

/* Any other form of URL can name a host. */
static bool stays_at_endpoint(const struct properties *stored, struct text pattern)
{
    struct text type = text_of(property_string(stored, "type"));
    const char *cluster = property_string(stored, "fs.defaultFS");

    if (text_is(type, "s3"))
        return text_starts_with(pattern, TEXT("s3://")) &&
               !property_find(stored, "force_parsing_by_standard_uri");
    if (!text_is(type, "hdfs") || !cluster || !*cluster)
        return false;
    if (text_starts_with(pattern, text_of(cluster)))
        pattern = text_slice(pattern, strlen(cluster) - text_ends_with(text_of(cluster), TEXT("/")),
                             pattern.length);
    return text_starts_with(pattern, TEXT("/")) && !text_starts_with(pattern, TEXT("//"));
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
        if (!stays_at_endpoint(stored, text_of(patterns->items[i]))) {
            rights_check_admin(planner->rights, "name a place other than the resource's own", err);
            return error_hint(
                err,
                "Write s3://bucket/key, or on HDFS a path under the resource's \"fs.defaultFS\".");
        }
    }
    return true;
}
