/* Creating, changing, dropping, choosing and listing databases. */
#include "catalog/external.h"
#include "ddl/prepared.h"
#include "grammar/print.h"
#include "home/registry.h"
#include "session/definitions.h"
#include "session/show/listing.h"

/* Bindings are NULL for a database that lives in the home. */
struct database_change {
    bool exists;
    const char *stored, *wanted;
};

static bool find_stored(const struct command *command, struct database_change *out,
                        struct lade_error *err)
{
    *out = (struct database_change){ 0 };
    out->exists = home_find_database(command->session->home, command->statement->name.name,
                                     command->planner->arena, &out->stored, err);
    return out->exists ||
           (err->code == ERROR_NOT_FOUND && !statement_alters_properties(command->statement));
}

/* In an ALTER, a "source" takes the place of a "target", and the other way round. */
static void drop_replaced_url(const struct properties *given, struct properties *templates,
                              struct arena *arena)
{
    if (property_find(given, "source") && !property_find(given, "target"))
        properties_set(templates, (struct property){ .key = "target" }, arena);
    if (property_find(given, "target") && !property_find(given, "source"))
        properties_set(templates, (struct property){ .key = "source" }, arena);
}

static bool read_change(const struct command *command, struct database_change *out,
                        struct lade_error *err)
{
    const struct planner *planner = command->planner;
    const struct statement *statement = command->statement;
    const struct properties *given = &statement->properties;
    const char *folder = NULL;
    struct properties wanted;

    if (!find_stored(command, out, err))
        return false;
    if (out->stored && (statement->replaces || statement_alters_properties(statement)) &&
        !rights_check_admin(planner->rights, "change a database that has a URL", err))
        return false;
    const struct properties stored = binding_templates(out->stored, planner->arena);

    if (!command_read_templates(command, &stored, &wanted, err))
        return false;
    drop_replaced_url(given, &wanted, planner->arena);
    if (property_find(&wanted, "source") &&
        !rights_check_admin(planner->rights, "name a source", err))
        return false;
    if (property_find(&wanted, "target") &&
        !rights_check_admin(planner->rights, "name a target", err))
        return false;
    if (!property_find(given, "source") && !property_find(given, "target"))
        folder = binding_folder(out->stored, planner->arena);
    return binding_define(statement->name.name, &wanted, folder ? folder : planner->folder,
                          planner->arena, &out->wanted, err);
}

bool command_compare_database(const struct command *command, bool *exists,
                              struct names *differences, struct lade_error *err)
{
    struct database_change change;

    if (!read_change(command, &change, err))
        return false;
    *exists = change.exists;
    /* With IF NOT EXISTS and no URL, a script asks only for a database of that name. */
    if (change.exists && (change.wanted || !command->statement->optional))
        binding_compare(change.stored, change.wanted, command->planner->arena, differences);
    return true;
}

static bool store_change(const struct command *command, const struct database_change *change,
                         struct lade_error *err)
{
    const char *name = command->statement->name.name, *now;
    struct home *home = command->session->home;

    if (!home_find_database(home, name, command->planner->arena, &now, err))
        return false;
    if (!now || strcmp(now, change->stored) != 0)
        return error_changed_meanwhile(err, "database", name);
    return home_put_database(home, name, change->wanted, err) && command_retry_logins(command, err);
}

static bool rebind(const struct command *command, const struct database_change *change,
                   struct lade_error *err)
{
    struct session *session = command->session;
    struct names differences = { 0 };

    binding_compare(change->stored, change->wanted, command->planner->arena, &differences);
    if (!differences.count)
        return true;
    if (!command_check_move(command, change->stored, change->wanted, err))
        return false;
    /* A login that does not work must not replace one that does. */
    if (!catalog_open_binding(session->catalog, command->statement->name.name, change->wanted, err))
        return false;
    const bool ok = home_begin_change(session->home, err) && store_change(command, change, err);

    return home_end_change(session->home, ok, err);
}

bool run_create_database(const struct command *command, struct lade_error *err)
{
    const struct statement *statement = command->statement;
    struct database_change change;

    if (!read_change(command, &change, err))
        return false;
    if (change.exists && statement->replaces)
        return rebind(command, &change, err);
    if (catalog_create_database(command->session->catalog, statement->name.name, change.wanted,
                                err))
        return true;
    return command_excuse_existing(command, "database", command_compare_database,
                                   "CREATE OR REPLACE changes it.", err);
}

bool run_alter_database(const struct command *command, struct lade_error *err)
{
    struct database_change change;

    return read_change(command, &change, err) && rebind(command, &change, err);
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

/* Where a database lies is for administrators to know. */
static void print_binding(struct buffer *sql, const struct planner *planner, const char *binding)
{
    struct properties shown = binding_templates(binding, planner->arena);
    struct property hidden = { property_find(&shown, "source") ? "source" : "target",
                               .value = "******" };

    if (planner->rights)
        shown = (struct properties){ &hidden, 1 };
    buffer_add_string(sql, " PROPERTIES ");
    templates_print(sql, &shown, planner->arena);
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
