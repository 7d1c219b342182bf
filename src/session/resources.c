/* Named credentials, so that job files need hold none. */
#include "brokers/kafka/kafka.h"
#include "catalog/resource.h"
#include "grammar/print.h"
#include "home/registry.h"
#include "session/definitions.h"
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

/* Both as templates. A resource that is not there has no stored ones. */
struct resource_change {
    struct properties stored, wanted;
};

static bool find_templates(const struct command *command, const char *name, struct properties *out,
                           struct lade_error *err)
{
    struct properties stored = { 0 };

    if (!home_find_resource(command->session->home, name, command->planner->arena, &stored, err))
        return false;
    *out = templates_of_stored(&stored, command->planner->arena);
    return true;
}

static bool read_change(const struct command *command, struct resource_change *out,
                        struct lade_error *err)
{
    const struct statement *statement = command->statement;
    struct arena *arena = command->planner->arena;
    struct properties values;

    *out = (struct resource_change){ 0 };
    if (!find_templates(command, statement->name.name, &out->stored, err) &&
        (err->code != ERROR_NOT_FOUND || statement_alters_properties(statement)))
        return false;
    return command_read_templates(command, &out->stored, &out->wanted, err) &&
           templates_expand(&out->wanted, arena, &values, err) &&
           check_resource(&values, arena, err);
}

bool command_compare_resource(const struct command *command, bool *exists,
                              struct names *differences, struct lade_error *err)
{
    struct resource_change change;

    if (!read_change(command, &change, err))
        return false;
    *exists = change.stored.count;
    if (*exists)
        templates_compare(&change.stored, &change.wanted, command->planner->arena, differences);
    return true;
}

static bool has_store_of(const struct properties *one, const struct properties *other)
{
    for (size_t i = 0; i < other->count; i++) {
        const char *value = property_string(one, other->items[i].key);

        if (key_names_store(other->items[i].key) &&
            (!value || strcmp(value, other->items[i].value) != 0))
            return false;
    }
    return true;
}

static bool warn_of_moved_databases(const struct command *command,
                                    const struct resource_change *change, struct lade_error *err)
{
    const char *name = command->statement->name.name;
    struct names databases = { 0 };

    if (has_store_of(&change->stored, &change->wanted) &&
        has_store_of(&change->wanted, &change->stored))
        return true;
    if (!home_list_databases(command->session->home, command->planner->arena, &databases, err))
        return false;
    for (size_t i = 0; i < databases.count; i++)
        if (database_uses_resource(command->session->home, databases.items[i], name))
            command_warn(
                command,
                "database \"%s\" now leads to the new endpoint of resource \"%s\". Its tables "
                "and labels are not moved",
                databases.items[i], name);
    return true;
}

static bool replace_resource(const struct command *command, struct lade_error *err)
{
    const char *name = command->statement->name.name;
    struct resource_change change;

    if (!read_change(command, &change, err))
        return false;
    const char *type = property_string(&change.stored, "type");
    const struct properties stored = templates_to_store(&change.wanted, command->planner->arena);

    /* Its jobs and its grants are for that type. */
    if (type && !text_is(text_of(type), property_string(&change.wanted, "type"))) {
        error_set(err, ERROR_REFUSED, "resource \"%s\" has the type \"%s\", which cannot change",
                  name, type);
        return error_hint(err, "Drop it first, or create one of another name.");
    }
    return warn_of_moved_databases(command, &change, err) &&
           home_put_resource(command->session->home, name, &stored, err) &&
           (!type || command_retry_logins(command, err));
}

/* Also for CREATE OR REPLACE. */
bool run_alter_resource(const struct command *command, struct lade_error *err)
{
    struct session *session = command->session;
    const bool ok = home_begin_change(session->home, err) && replace_resource(command, err);

    if (!home_end_change(session->home, ok, err))
        return false;
    catalog_close_outdated(session->catalog);
    return true;
}

bool run_create_resource(const struct command *command, struct lade_error *err)
{
    struct resource_change change;

    if (command->statement->replaces)
        return run_alter_resource(command, err);
    if (!read_change(command, &change, err))
        return false;
    const struct properties stored = templates_to_store(&change.wanted, command->planner->arena);

    if (home_add_resource(command->session->home, command->statement->name.name, &stored, err))
        return true;
    return command_excuse_existing(command, "resource", command_compare_resource,
                                   "CREATE OR REPLACE changes it.", err);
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
        if (!find_templates(command, names.items[i], &properties, err))
            return false;
        for (size_t p = 0; p < properties.count; p++)
            listing_add_row(
                &listing,
                CELLS(names.items[i], property_string(&properties, "type"), properties.items[p].key,
                      broker_shown_url(arena, template_shown(&properties.items[p], arena))));
    }
    return listing_show(&listing, err);
}

bool run_show_create_resource(const struct command *command, struct lade_error *err)
{
    struct listing listing = listing_start(command, CELLS("Resource", "Create Resource", NULL));
    const struct planner *planner = command->planner;
    const char *name = command->statement->name.name;
    struct properties templates;
    struct buffer sql = { 0 };

    if (!resource_check_usage(planner, name, err) ||
        !find_templates(command, name, &templates, err))
        return false;
    buffer_add_string(&sql, "CREATE RESOURCE ");
    print_name(&sql, name);
    buffer_add_string(&sql, " PROPERTIES ");
    templates_print(&sql, &templates, planner->arena);
    listing_add_row(&listing, CELLS(name, buffer_finish(&sql, planner->arena).bytes));
    return listing_show(&listing, err);
}
