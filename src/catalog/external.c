#include "catalog/external.h"

#include "catalog/templates.h"
#include "home/registry.h"

static const char *const with_effect[] = {
    "type",
    "jdbc_url",
    "user",
    "password",
    "only_specified_database",
    "include_database_list",
    "exclude_database_list",
    "test_connection",
    "comment",
    "lower_case_meta_names",
    "lower_case_table_names",
    "meta_names_mapping",
    NULL,
};
/* lade has no Java driver, no pool and no cache of what tables there are. */
static const char *const without_effect[] = {
    "driver_url",
    "driver_class",
    "checksum",
    "connection_pool_*",
    "use_meta_cache",
    "metadata_refresh_interval_sec",
    "schema.cache.ttl-second",
    NULL,
};

static bool check_names_stay(const struct properties *properties, struct lade_error *err)
{
    const char *mapping = property_string(properties, "meta_names_mapping");
    bool lowers_all = false, lowers_tables = false;

    if (!property_bool(properties, "lower_case_meta_names", &lowers_all, err) ||
        !property_bool(properties, "lower_case_table_names", &lowers_tables, err))
        return false;
    if (!lowers_all && !lowers_tables && !(mapping && *mapping))
        return true;
    error_set(err, ERROR_UNSUPPORTED, "a catalog cannot change the names of what it holds");
    return error_hint(err, "Leave that property out. Tables and columns are found in any case.");
}

bool external_read(const struct properties *properties, struct arena *arena,
                   struct external_catalog *out, struct lade_error *err)
{
    const char *type = property_string(properties, "type");
    bool only_specified = false;

    if (!type || !text_is(text_of(type), "jdbc")) {
        error_set(err, type ? ERROR_UNSUPPORTED : ERROR_REFUSED,
                  "a catalog needs \"type\" = \"jdbc\"");
        return error_hint(err, "Read files with S3(), HDFS() or LOCAL() in FROM.");
    }
    *out = (struct external_catalog){
        .included = names_split(property_string(properties, "include_database_list"), arena),
        .excluded = names_split(property_string(properties, "exclude_database_list"), arena),
        .tests_connection = true,
    };
    if (!properties_check_known(
            properties, (const char *const *[]){ with_effect, without_effect, NULL }, err) ||
        !check_names_stay(properties, err) ||
        !property_bool(properties, "only_specified_database", &only_specified, err) ||
        !property_bool(properties, "test_connection", &out->tests_connection, err) ||
        !jdbc_server_read(properties, arena, &out->server, err))
        return false;
    if (!only_specified || out->included.count || out->excluded.count)
        return true;
    if (!out->server.database && !out->server.has_schemas)
        return error_set(err, ERROR_REFUSED,
                         "\"only_specified_database\" needs a database in the \"jdbc_url\"");
    *LIST_PUSH(arena, &out->included) = out->server.database ? out->server.database : "public";
    return true;
}

bool external_find(struct home *home, const char *name, struct arena *arena,
                   struct external_catalog *out, struct lade_error *err)
{
    struct properties stored = { 0 }, values;

    if (!home_find_catalog(home, name, arena, &stored, err))
        return false;
    const struct properties templates = templates_of_stored(&stored, arena);

    if (!templates_expand(&templates, arena, &values, err))
        return error_add_place(err, "catalog \"%s\"", name);
    return external_read(&values, arena, out, err);
}

const char *external_place(const struct external_catalog *catalog, struct arena *arena)
{
    struct server_url url = catalog->server.url;

    /* All of a MySQL server is the catalog, whichever database the login starts in. */
    if (!catalog->server.has_schemas)
        url.database = "mysql";
    return server_url_name(&url, NULL, arena);
}

/* Some servers find a database in any case, so no spelling gets past an exclusion. */
bool external_includes(const struct external_catalog *catalog, const char *database)
{
    return *database && names_find(&catalog->excluded, database) == NOT_FOUND &&
           (!catalog->included.count || names_have_exactly(&catalog->included, database));
}

bool external_owns(const char *catalog, const char *name)
{
    return text_equal(text_of(catalog), (struct text){ name, strcspn(name, ".") });
}
