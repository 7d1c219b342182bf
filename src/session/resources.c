/* Named credentials, so that job files need hold none. */
#include "brokers/kafka/kafka.h"
#include "home/registry.h"
#include "session/show/listing.h"

static bool refuse_missing_type(const char *const *types, struct arena *arena,
                                struct lade_error *err)
{
    struct buffer list = { 0 };

    for (size_t i = 0; types[i]; i++)
        buffer_printf(&list, "%s\"%s\"", !i ? "" : types[i + 1] ? ", " : " or ", types[i]);
    error_set(err, ERROR_REFUSED, "a resource needs the property \"type\"");
    return error_hint(err, "It is %s.", buffer_finish(&list, arena).bytes);
}

static bool check_resource(const struct properties *properties, struct arena *arena,
                           struct lade_error *err)
{
    static const char *const of_kafka[] = { "type", "kafka_broker_list", KAFKA_CLIENT_PREFIX "*",
                                            NULL };
    struct names types = { 0 };
    int type = -1;

    broker_list_resource_types(arena, &types);
    *LIST_PUSH(arena, &types) = "kafka";
    *LIST_PUSH(arena, &types) = "spark";
    *LIST_PUSH(arena, &types) = NULL;
    if (!property_choice(properties, "type", types.items, &type, err))
        return false;
    if (type < 0)
        return refuse_missing_type(types.items, arena, err);
    if (strcmp(types.items[type], "kafka") == 0)
        return properties_check_known(properties, (const char *const *[]){ of_kafka, NULL }, err) &&
               kafka_check_properties(properties, err);
    if (strcmp(types.items[type], "spark") == 0)
        return spark_check_resource(properties, err);
    return broker_check_resource(properties, err);
}

bool run_create_resource(const struct command *command, struct lade_error *err)
{
    const struct statement *statement = command->statement;

    return check_resource(&statement->properties, command->planner->arena, err) &&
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
