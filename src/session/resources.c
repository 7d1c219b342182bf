/* Named credentials, so that job files need hold none. */
#include "home/registry.h"
#include "session/listing.h"

bool run_create_resource(const struct command *command, struct lade_error *err)
{
    const struct statement *statement = command->statement;

    return (resource_is_spark(&statement->properties)
                ? spark_check_resource
                : broker_check_resource)(&statement->properties, err) &&
           (home_add_resource(command->session->home, statement->name.name, &statement->properties,
                              err) ||
            command_excuses(command, ERROR_EXISTS, err));
}

bool run_drop_resource(const struct command *command, struct lade_error *err)
{
    return home_remove_resource(command->session->home, command->statement->name.name, err) ||
           command_excuses(command, ERROR_NOT_FOUND, err);
}

bool run_show_resources(const struct command *command, struct lade_error *err)
{
    struct listing listing =
        listing_start(command, CELLS("Name", "ResourceType", "Item", "Value", NULL));
    struct arena *arena = command->planner->arena;
    struct names names = { 0 };

    if (!home_list_resources(command->session->home, arena, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        struct properties properties = { 0 };

        if (!rights_hold_resource(command->planner->rights, PRIVILEGE_USAGE, names.items[i]))
            continue;
        if (!home_find_resource(command->session->home, names.items[i], arena, &properties, err))
            return false;
        for (size_t p = 0; p < properties.count; p++)
            listing_add_row(&listing,
                            CELLS(names.items[i], property_string(&properties, "type"),
                                  properties.items[p].key,
                                  broker_shown_url(arena, property_shown(&properties.items[p]))));
    }
    return listing_show(&listing, err);
}
