/* Creating, dropping and listing catalogs. */
#include <strings.h>

#include "catalog/external.h"
#include "grammar/print.h"
#include "home/registry.h"
#include "session/show/listing.h"

/* Catalogs and databases share their names, since query() takes either. */
static bool check_name_is_free(const struct command *command, const char *name,
                               struct lade_error *err)
{
    struct home *home = command->session->home;
    struct properties stored = { 0 };
    struct names databases = { 0 };

    if (!*name || strchr(name, '.') || strcasecmp(name, INTERNAL_CATALOG) == 0)
        return error_set(err, ERROR_REFUSED,
                         "a catalog's name has no dot, and is neither empty nor \"internal\"");
    if (home_find_catalog(home, name, command->planner->arena, &stored, err))
        return error_set(err, ERROR_EXISTS, "catalog \"%s\" already exists", name);
    if (!home_list_databases(home, command->planner->arena, &databases, err))
        return false;
    for (size_t i = 0; i < databases.count; i++)
        if (external_owns(name, databases.items[i]))
            return error_set(err, ERROR_REFUSED, "the database \"%s\" has taken that name",
                             databases.items[i]);
    return true;
}

/* Older versions of Doris put "jdbc." before the keys. */
static struct properties properties_of(const struct statement *statement, struct arena *arena)
{
    struct properties all = { 0 };

    for (size_t i = 0; i < statement->properties.count; i++) {
        struct property property = statement->properties.items[i];

        if (strncasecmp(property.key, "jdbc.", strlen("jdbc.")) == 0)
            property.key += strlen("jdbc.");
        properties_set(&all, property, arena);
    }
    return all;
}

static bool create_catalog(const struct command *command, struct lade_error *err)
{
    const struct planner *planner = command->planner;
    const struct properties properties = properties_of(command->statement, planner->arena);
    const char *name = command->statement->name.name, *url;
    struct external_catalog external;
    struct target *target = NULL;

    if (!rights_check_admin(planner->rights, "create a catalog", err) ||
        !check_name_is_free(command, name, err) ||
        !external_read(&properties, planner->arena, &external, err) ||
        !jdbc_database_url(&external.server, NULL, planner->arena, &url, err))
        return false;
    if (external.tests_connection &&
        !target_open(url, TARGET_EXISTING, planner->cancel, &target, err))
        return false;
    target_close(target);
    return home_add_catalog(command->session->home, name, &properties, err);
}

bool run_create_catalog(const struct command *command, struct lade_error *err)
{
    return create_catalog(command, err) || command_excuses(command, ERROR_EXISTS, err);
}

bool run_drop_catalog(const struct command *command, struct lade_error *err)
{
    const char *name = command->statement->name.name;

    if (!command_guard_captures(command, name, err) ||
        !home_remove_catalog(command->session->home, name, err))
        return command_excuses(command, ERROR_NOT_FOUND, err);
    catalog_close_external(command->session->catalog, name);
    return true;
}

static bool find_properties(const struct command *command, struct properties *out,
                            struct lade_error *err)
{
    const char *name = command->statement->name.name;

    return rights_check_catalog(command->planner->rights, name, err) &&
           home_find_catalog(command->session->home, name, command->planner->arena, out, err);
}

/* Each statement looks at the server anew, so there is nothing to refresh but the connections. */
bool run_refresh_catalog(const struct command *command, struct lade_error *err)
{
    static const char *const known[] = { "invalid_cache", NULL };
    struct properties stored = { 0 };

    if (!properties_check_known(&command->statement->properties,
                                (const char *const *[]){ known, NULL }, err) ||
        !find_properties(command, &stored, err))
        return false;
    catalog_close_external(command->session->catalog, command->statement->name.name);
    return true;
}

bool run_show_catalogs(const struct command *command, struct lade_error *err)
{
    struct listing listing = listing_start(
        command, CELLS("#CatalogId", "CatalogName", "Type", "IsCurrent", "Comment", NULL));
    const struct planner *planner = command->planner;
    struct names names = { 0 };
    struct lade_error unseen;
    const char *current = NULL;

    if (!home_list_catalogs(command->session->home, planner->arena, &names, err))
        return false;
    for (size_t i = 0; planner->database && i < names.count; i++)
        if (external_owns(names.items[i], planner->database))
            current = names.items[i];
    listing.matched_column = 1;
    listing_add_row(&listing,
                    CELLS("0", INTERNAL_CATALOG, INTERNAL_CATALOG, current ? "No" : "Yes", ""));
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i], *comment;
        struct properties stored = { 0 };

        if (!rights_check_catalog(planner->rights, name, &unseen))
            continue;
        if (!home_find_catalog(command->session->home, name, planner->arena, &stored, err))
            return false;
        comment = property_string(&stored, "comment");
        listing_add_row(&listing, CELLS(arena_digits(planner->arena, (int64_t)i + 1), name, "jdbc",
                                        name == current ? "Yes" : "No", comment ? comment : ""));
    }
    return listing_show(&listing, err);
}

bool run_show_create_catalog(const struct command *command, struct lade_error *err)
{
    struct listing listing = listing_start(command, CELLS("Catalog", "CreateCatalog", NULL));
    const struct planner *planner = command->planner;
    const char *name = command->statement->name.name;
    struct properties stored = { 0 };
    struct buffer sql = { 0 };

    if (!find_properties(command, &stored, err))
        return false;
    /* Where the server is, and who logs in there, is for administrators to know. */
    for (struct property *property = stored.items; property < stored.items + stored.count;
         property++)
        property->value = planner->rights && !text_is(text_of(property->key), "type")
                              ? "******"
                              : mask_url(planner->arena, property->value);
    buffer_add_string(&sql, "CREATE CATALOG ");
    print_name(&sql, name);
    buffer_add_string(&sql, " PROPERTIES ");
    print_properties(&sql, &stored);
    listing_add_row(&listing, CELLS(name, buffer_finish(&sql, planner->arena).bytes));
    return listing_show(&listing, err);
}
