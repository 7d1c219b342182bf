/* Creating, dropping, choosing and listing databases. */
#include "brokers/options.h"
#include "catalog/external.h"
#include "ddl/prepared.h"
#include "grammar/print.h"
#include "home/registry.h"
#include "session/show/listing.h"
#include "targets/database_url.h"

/* Gives the URL as the home keeps it, or NULL for a database that lives there. */
static bool read_binding(const struct command *command, const char **out, struct lade_error *err)
{
    /* All but the first three concern a Doris cluster's storage. */
    static const char *const known[] = { "target",          "source",
                                         "schema",          "replication_allocation",
                                         "replication_num", "storage_vault_name",
                                         "binlog.*",        NULL };
    const struct planner *planner = command->planner;
    const struct properties *properties = &command->statement->properties;
    const char *source = property_string(properties, "source");
    const char *url = source ? source : property_string(properties, "target");
    struct target_binding binding = { url, source ? NULL : command->statement->name.name,
                                      property_string(properties, "schema"),
                                      .folder = planner->folder };
    bool is_in_a_store = url && target_is_in_a_store(url);
    struct properties own = { 0 };

    for (size_t i = 0; i < properties->count; i++) {
        struct properties *list =
            is_in_a_store && !keys_hold(known, properties->items[i].key) ? &binding.storage : &own;

        *LIST_PUSH(planner->arena, list) = properties->items[i];
    }
    *out = NULL;
    if (source && property_find(properties, "target"))
        return error_set(err, ERROR_REFUSED,
                         "a database has a \"source\" or a \"target\", not both");
    if (!properties_check_known(&own, (const char *const *[]){ known, NULL }, err))
        return false;
    if (!url)
        return target_check_without_url(&binding, err);
    if (!rights_check_admin(planner->rights, source ? "name a source" : "name a target", err) ||
        !target_resolve_url(&binding, planner->arena, &url, err))
        return false;
    *out = source ? source_url(url, planner->arena) : url;
    return true;
}

bool run_create_database(const struct command *command, struct lade_error *err)
{
    const char *url;

    if (!read_binding(command, &url, err))
        return false;
    return catalog_create_database(command->session->catalog, command->statement->name.name, url,
                                   err) ||
           command_excuses(command, ERROR_EXISTS, err);
}

bool run_drop_database(const struct command *command, struct lade_error *err)
{
    const char *name = command->statement->name.name;

    if (!command_guard_captures(command, name, err) ||
        !check_none_prepared(command->session->catalog, name, NULL, err) ||
        !catalog_drop_database(command->session->catalog, name, command->planner->cancel, err))
        return command_excuses(command, ERROR_NOT_FOUND, err);
    return history_forget(command->session->home, name, NULL, err);
}

bool run_use(const struct command *command, struct lade_error *err)
{
    struct session *session = command->session;
    const struct ast_name *name = &command->statement->name;
    struct target *target;
    const char *database;

    if (!planner_find_database(command->planner, &(struct ast_name){ name->name, .at = name->at },
                               &database, &target, err))
        return false;
    char *copy = memory_copy_string(database);

    free(session->used_database);
    session->database = session->used_database = copy;
    return true;
}

static bool show_databases_of(const struct command *command, const char *catalog,
                              struct listing *listing, struct lade_error *err)
{
    const struct planner *planner = command->planner;
    struct external_catalog external;
    struct names names = { 0 };
    struct target *server;

    if (!rights_check_catalog(planner->rights, catalog, err) ||
        !external_find(command->session->home, catalog, planner->arena, &external, err) ||
        !catalog_engine(planner->catalog, catalog, &server, err) ||
        !target_query_names(server, external.server.list_query, planner->cancel, planner->arena,
                            &names, err))
        return false;
    names_sort(&names);
    for (const char **name = names.items; names.count--; name++)
        if (external_includes(&external, *name) &&
            rights_see(planner->rights, arena_printf(planner->arena, "%s.%s", catalog, *name),
                       NULL))
            listing_add_row(listing, name);
    return listing_show(listing, err);
}

bool run_show_databases(const struct command *command, struct lade_error *err)
{
    struct listing listing = listing_start(command, CELLS("Database", NULL));
    const char *catalog = command->statement->name.name;
    struct names names = { 0 };

    if (catalog && !text_is(text_of(catalog), INTERNAL_CATALOG))
        return show_databases_of(command, catalog, &listing, err);
    if (!home_list_databases(command->session->home, command->planner->arena, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (rights_see(command->planner->rights, names.items[i], NULL))
            listing_add_row(&listing, names.items + i);
    return listing_show(&listing, err);
}

/* The properties of a store are left out, since most are credentials. */
static const char *shown_url(const char *url, struct arena *arena)
{
    struct lade_error unclear;
    struct server_url server;

    if (target_is_in_a_store(url))
        return arena_text(arena, (struct text){ url, strcspn(url, "?") }).bytes;
    if (!is_server_url(url))
        return url;
    if (!server_url_parse(target_without_schema(url, arena), arena, &server, &unclear))
        return "******";
    server_url_drop_secrets(&server);
    return server_url_print(&server, arena);
}

/* Where a database lies is for administrators to know. */
static void print_binding(struct buffer *sql, const struct planner *planner, const char *stored)
{
    const char *url = source_of(stored) ? source_of(stored) : stored;
    struct arena *arena = planner->arena;
    struct properties shown = { 0 };

    *LIST_PUSH(arena, &shown) = (struct property){
        source_of(stored) ? "source" : "target",
        .value = planner->rights ? "******" : shown_url(url, arena),
    };
    if (!planner->rights) {
        properties_set(&shown, (struct property){ "schema", .value = target_schema(url, arena) },
                       arena);
        properties_set(
            &shown, (struct property){ "resource", .value = target_resource(url, arena) }, arena);
    }
    buffer_add_string(sql, " PROPERTIES ");
    print_properties(sql, &shown);
}

bool run_show_create_database(const struct command *command, struct lade_error *err)
{
    struct listing listing = listing_start(command, CELLS("Database", "Create Database", NULL));
    const struct planner *planner = command->planner;
    const char *name = command->statement->name.name, *url;
    struct buffer sql = { 0 };

    if (!rights_check_sight(planner->rights, name, NULL, err) ||
        !home_find_database(command->session->home, name, planner->arena, &url, err))
        return false;
    buffer_add_string(&sql, "CREATE DATABASE ");
    print_name(&sql, name);
    if (url)
        print_binding(&sql, planner, url);
    listing_add_row(&listing, CELLS(name, buffer_finish(&sql, planner->arena).bytes));
    return listing_show(&listing, err);
}
