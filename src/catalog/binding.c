#include "catalog/binding.h"

#include "brokers/options.h"
#include "catalog/templates.h"
#include "targets/database_url.h"
#include "targets/target.h"

#define SOURCE_MARK "source:"
/* Templates are kept as templates:///PLACE?KEY=TEMPLATE&..., perhaps with a FOLDER_KEY. */
#define TEMPLATES_SCHEME "templates"
#define FOLDER_KEY "$folder"

/* All but the first three concern a Doris cluster's storage. */
static const char *const known[] = { "target",          "source",
                                     "schema",          "replication_allocation",
                                     "replication_num", "storage_vault_name",
                                     "binlog.*",        NULL };
static const char *const *const without_effect = known + 3;

const char *source_url(const char *url, struct arena *arena)
{
    return arena_printf(arena, SOURCE_MARK "%s", url);
}

const char *source_of(const char *url)
{
    return url && text_starts_with(text_of(url), TEXT(SOURCE_MARK)) ? url + strlen(SOURCE_MARK)
                                                                    : NULL;
}

static bool resolve(const char *database, const struct properties *properties, const char *folder,
                    struct arena *arena, const char **out, struct lade_error *err)
{
    const char *source = property_string(properties, "source");
    const char *url = source ? source : property_string(properties, "target");
    struct target_binding binding = { url, source ? NULL : database,
                                      property_string(properties, "schema"), .folder = folder };
    const bool is_in_a_store = url && target_is_in_a_store(url);
    struct properties own = { 0 };

    for (size_t i = 0; i < properties->count; i++) {
        struct properties *list =
            is_in_a_store && !keys_hold(known, properties->items[i].key) ? &binding.storage : &own;

        *LIST_PUSH(arena, list) = properties->items[i];
    }
    *out = NULL;
    if (source && property_find(properties, "target"))
        return error_set(err, ERROR_REFUSED,
                         "a database has a \"source\" or a \"target\", not both");
    if (!properties_check_known(&own, (const char *const *[]){ known, NULL }, err))
        return false;
    if (!url)
        return target_check_without_url(&binding, err);
    if (!target_resolve_url(&binding, arena, &url, err))
        return false;
    *out = source ? source_url(url, arena) : url;
    return true;
}

static bool read_templates(const char *binding, struct arena *arena, struct server_url *out)
{
    struct lade_error is_a_url;

    return binding && text_starts_with(text_of(binding), TEXT(TEMPLATES_SCHEME "://")) &&
           server_url_parse(binding, arena, out, &is_a_url);
}

/* Splits the URL of an object store into its path and the store's properties. */
static const char *split_store_url(const char *url, struct arena *arena, struct properties *out)
{
    const size_t length = strcspn(url, "?");
    struct server_url query = { 0 };
    struct lade_error cannot_fail;

    server_url_parse(arena_printf(arena, "store:///%s", url + length), arena, &query, &cannot_fail);
    *out = query.parameters;
    return arena_text(arena, (struct text){ url, length }).bytes;
}

bool key_names_store(const char *key)
{
    return (strcasestr(key, "endpoint") && !strcasestr(key, "sts")) ||
           strcasestr(key, "account_name");
}

static const char *place_in_store(const char *url, struct arena *arena)
{
    struct properties storage;
    struct names marks = { 0 };
    const char *place = split_store_url(url, arena, &storage);

    for (size_t i = 0; i < storage.count; i++)
        if (key_names_store(storage.items[i].key) ||
            text_is(text_of(storage.items[i].key), "resource"))
            *LIST_PUSH(arena, &marks) = storage.items[i].value;
    names_sort(&marks);
    for (size_t i = 0; i < marks.count; i++)
        place = arena_printf(arena, "%s %s", place, marks.items[i]);
    return file_url_name(place, arena);
}

const char *binding_place(const char *binding, struct arena *arena)
{
    const char *url = source_of(binding) ? source_of(binding) : binding;
    struct lade_error unclear;
    struct server_url server;

    if (read_templates(binding, arena, &server))
        return server.database;
    if (target_is_in_a_store(url))
        return place_in_store(url, arena);
    if (is_server_url(url) &&
        server_url_parse(target_without_schema(url, arena), arena, &server, &unclear))
        return server_url_name(&server, target_schema(url, arena), arena);
    return file_url_name(url, arena);
}

bool binding_define(const char *database, const struct properties *templates, const char *folder,
                    struct arena *arena, const char **out, struct lade_error *err)
{
    struct server_url kept = { TEMPLATES_SCHEME, .hosts = "" };
    struct properties values;
    const char *from_root;

    if (!templates_expand(templates, arena, &values, err))
        return false;
    if (!resolve(database, &values, folder, arena, out, err))
        return false;
    for (size_t i = 0; i < templates->count; i++)
        if (!keys_hold(without_effect, templates->items[i].key))
            *LIST_PUSH(arena, &kept.parameters) = templates->items[i];
    if (!templates_have_references(&kept.parameters))
        return true;

    if (!resolve(database, &values, "/", arena, &from_root, err))
        return false;
    if (strcmp(from_root, *out) != 0)
        *LIST_PUSH(arena, &kept.parameters) = (struct property){ FOLDER_KEY, .value = folder };
    kept.database = binding_place(*out, arena);
    *out = server_url_print(&kept, arena);
    return true;
}

const char *binding_folder(const char *binding, struct arena *arena)
{
    struct server_url kept;

    return read_templates(binding, arena, &kept) ? property_string(&kept.parameters, FOLDER_KEY)
                                                 : NULL;
}

struct properties binding_templates(const char *binding, struct arena *arena)
{
    const char *url = source_of(binding) ? source_of(binding) : binding;
    struct properties values = { 0 }, storage = { 0 };
    struct server_url kept;

    if (!binding)
        return values;
    if (read_templates(binding, arena, &kept)) {
        properties_set(&kept.parameters, (struct property){ .key = FOLDER_KEY }, arena);
        return kept.parameters;
    }
    *LIST_PUSH(arena, &values) = (struct property){
        source_of(binding) ? "source" : "target",
        .value = target_is_in_a_store(url) ? split_store_url(url, arena, &storage)
                                           : target_without_schema(url, arena),
    };
    properties_set(&values, (struct property){ "schema", .value = target_schema(url, arena) },
                   arena);
    properties_append(&values, &storage, arena);
    return templates_of_stored(&values, arena);
}

bool binding_resolve(const char *database, const char *binding, struct arena *arena,
                     const char **url, struct lade_error *err)
{
    struct properties values;
    struct server_url kept;

    *url = binding;
    if (!read_templates(binding, arena, &kept))
        return true;

    const struct properties templates = binding_templates(binding, arena);
    const char *folder = binding_folder(binding, arena);

    if (!templates_expand(&templates, arena, &values, err) ||
        !resolve(database, &values, folder ? folder : "/", arena, url, err))
        return error_add_place(err, "database \"%s\"", database);
    /* Or two processes with different variables would each load the same files somewhere. */
    if (strcmp(binding_place(*url, arena), kept.database) == 0)
        return true;
    error_set(err, ERROR_REFUSED,
              "the environment leads database \"%s\" to another place than when it was defined",
              database);
    return error_hint(err, "Correct the variables that SHOW CREATE DATABASE names. If it has "
                           "moved, say so with CREATE OR REPLACE DATABASE or \"lade apply\".");
}

void binding_compare(const char *stored, const char *wanted, struct arena *arena,
                     struct names *differences)
{
    const struct properties before = binding_templates(stored, arena);
    const struct properties after = binding_templates(wanted, arena);
    const char *old_folder = binding_folder(stored, arena), *folder = binding_folder(wanted, arena);
    const size_t count = differences->count;

    templates_compare(&before, &after, arena, differences);
    if (differences->count > count || !stored || !wanted)
        return;
    if (strcmp(old_folder ? old_folder : "", folder ? folder : "") != 0)
        *LIST_PUSH(arena, differences) = "its relative paths start in another folder";
    else if (strcmp(binding_place(stored, arena), binding_place(wanted, arena)) != 0)
        *LIST_PUSH(arena, differences) = "its variables lead to another place";
}
