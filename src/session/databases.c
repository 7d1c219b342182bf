/* Creating, dropping, choosing and listing databases. */
#include "brokers/options.h"
#include "ddl/prepared.h"
#include "home/registry.h"
#include "session/show/listing.h"

bool run_create_database(const struct command *command, struct lade_error *err)
{
    /* All but the first two concern a Doris cluster's storage. */
    static const char *const known[] = {
        "target",   "schema", "replication_allocation", "replication_num", "storage_vault_name",
        "binlog.*", NULL
    };
    const struct properties *properties = &command->statement->properties;
    const char *url = property_string(properties, "target");
    struct target_binding binding = { url, command->statement->name.name,
                                      property_string(properties, "schema"),
                                      .folder = command->planner->folder };
    bool is_in_a_store = url && target_is_in_a_store(url);
    struct properties own = { 0 };

    for (size_t i = 0; i < properties->count; i++) {
        struct properties *list =
            is_in_a_store && !keys_hold(known, properties->items[i].key) ? &binding.storage : &own;

        *LIST_PUSH(command->planner->arena, list) = properties->items[i];
    }
    if (!url && !target_check_without_url(&binding, err))
        return false;
    if (!properties_check_known(&own, (const char *const *[]){ known, NULL }, err) ||
        (url && !rights_check_admin(command->planner->rights, "name a target", err)) ||
        (url && !target_resolve_url(&binding, command->planner->arena, &url, err)))
        return false;
    return catalog_create_database(command->session->catalog, command->statement->name.name, url,
                                   err) ||
           command_excuses(command, ERROR_EXISTS, err);
}

bool run_drop_database(const struct command *command, struct lade_error *err)
{
    const char *name = command->statement->name.name;

    if (!check_none_prepared(command->session->catalog, name, NULL, err) ||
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

bool run_show_databases(const struct command *command, struct lade_error *err)
{
    struct listing listing = listing_start(command, CELLS("Database", NULL));
    struct names names = { 0 };

    if (!home_list_databases(command->session->home, command->planner->arena, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (rights_see(command->planner->rights, names.items[i], NULL))
            listing_add_row(&listing, names.items + i);
    return listing_show(&listing, err);
}
