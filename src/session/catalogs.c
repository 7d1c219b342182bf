/* Creating, changing, dropping and listing catalogs. */
#include <strings.h>

#include "catalog/external.h"
#include "grammar/print.h"
#include "home/registry.h"
#include "session/definitions.h"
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

/* Both as templates. A catalog that is not there has no stored ones. */
struct catalog_change {
    struct properties stored, wanted;
    struct external_catalog external;
};

/* Older versions of Doris put "jdbc." before the keys. */
static struct properties without_prefix(const struct properties *given, struct arena *arena)
{
    struct properties all = { 0 };

    for (size_t i = 0; i < given->count; i++) {
        struct property property = given->items[i];

        if (strncasecmp(property.key, "jdbc.", strlen("jdbc.")) == 0)
            property.key += strlen("jdbc.");
        properties_set(&all, property, arena);
    }
    return all;
}

static bool find_templates(const struct command *command, const char *name, struct properties *out,
                           struct lade_error *err)
{
    struct properties stored = { 0 };

    if (!home_find_catalog(command->session->home, name, command->planner->arena, &stored, err))
        return false;
    *out = templates_of_stored(&stored, command->planner->arena);
    return true;
}

static bool read_change(const struct command *command, struct catalog_change *out,
                        struct lade_error *err)
{
    const struct statement *statement = command->statement;
    struct arena *arena = command->planner->arena;
    struct properties given, values;

    *out = (struct catalog_change){ 0 };
    if (!find_templates(command, statement->name.name, &out->stored, err) &&
        (err->code != ERROR_NOT_FOUND || statement_alters_properties(statement)))
        return false;
    if (!command_read_templates(command, &out->stored, &given, err))
        return false;
    out->wanted = without_prefix(&given, arena);
    return templates_expand(&out->wanted, arena, &values, err) &&
           external_read(&values, arena, &out->external, err);
}

bool command_compare_catalog(const struct command *command, bool *exists, struct names *differences,
                             struct lade_error *err)
{
    struct catalog_change change;

    if (!read_change(command, &change, err))
        return false;
    *exists = change.stored.count;
    if (*exists)
        templates_compare(&change.stored, &change.wanted, command->planner->arena, differences);
    return true;
}

static bool test_connection(const struct planner *planner, const struct external_catalog *external,
                            struct lade_error *err)
{
    struct target *target = NULL;
    const char *url;

    if (!jdbc_database_url(&external->server, NULL, planner->arena, &url, err))
        return false;
    if (external->tests_connection &&
        !target_open(url, TARGET_EXISTING, planner->cancel, &target, err))
        return false;
    target_close(target);
    return true;
}

static bool create_catalog(const struct command *command, struct lade_error *err)
{
    const char *name = command->statement->name.name;
    struct catalog_change change;

    if (!check_name_is_free(command, name, err) || !read_change(command, &change, err))
        return false;
    if (!test_connection(command->planner, &change.external, err))
        return false;
    const struct properties stored = templates_to_store(&change.wanted, command->planner->arena);

    return home_add_catalog(command->session->home, name, &stored, err);
}

/* If a variable of the stored one is gone, only the text of its URL can tell. */
static bool moves(const struct command *command, const struct catalog_change *change)
{
    struct arena *arena = command->planner->arena;
    struct external_catalog before;
    struct lade_error unset;

    if (!external_find(command->session->home, command->statement->name.name, arena, &before,
                       &unset))
        return strcmp(property_string(&change->stored, "jdbc_url"),
                      property_string(&change->wanted, "jdbc_url")) != 0;
    return strcmp(external_place(&before, arena), external_place(&change->external, arena)) != 0;
}

static bool store_change(const struct command *command, const struct catalog_change *change,
                         struct lade_error *err)
{
    const char *name = command->statement->name.name;
    struct arena *arena = command->planner->arena;
    const struct properties stored = templates_to_store(&change->wanted, arena);
    struct names differences = { 0 };
    struct properties now;

    if (!find_templates(command, name, &now, err))
        return false;
    templates_compare(&change->stored, &now, arena, &differences);
    if (differences.count)
        return error_changed_meanwhile(err, "catalog", name);
    return home_put_catalog(command->session->home, name, &stored, err) &&
           command_retry_logins(command, err);
}

/* Also for CREATE OR REPLACE. */
bool run_alter_catalog(const struct command *command, struct lade_error *err)
{
    struct session *session = command->session;
    struct catalog_change change;

    if (!read_change(command, &change, err) ||
        !test_connection(command->planner, &change.external, err))
        return false;
    if (moves(command, &change) && !command_check_source_move(command, "catalog", err))
        return false;
    catalog_close_external(session->catalog, command->statement->name.name);

    const bool ok = home_begin_change(session->home, err) && store_change(command, &change, err);

    return home_end_change(session->home, ok, err);
}

bool run_create_catalog(const struct command *command, struct lade_error *err)
{
    if (!rights_check_admin(command->planner->rights, "create a catalog", err))
        return false;
    if (create_catalog(command, err))
        return true;
    if (command->statement->replaces && err->code == ERROR_EXISTS)
        return run_alter_catalog(command, err);
    return command_excuse_existing(command, "catalog", command_compare_catalog,
                                   "CREATE OR REPLACE changes it.", err);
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
           find_templates(command, name, out, err);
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
        const char *name = names.items[i];
        struct properties stored = { 0 };

        if (!rights_check_catalog(planner->rights, name, &unseen))
            continue;
        if (!find_templates(command, name, &stored, err))
            return false;
        const struct property *comment = property_find(&stored, "comment");

        listing_add_row(&listing, CELLS(arena_digits(planner->arena, (int64_t)i + 1), name, "jdbc",
                                        name == current ? "Yes" : "No",
                                        comment ? template_shown(comment, planner->arena) : ""));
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
    for (size_t i = 0; planner->rights && i < stored.count; i++)
        if (!text_is(text_of(stored.items[i].key), "type"))
            stored.items[i].value = "******";
    buffer_add_string(&sql, "CREATE CATALOG ");
    print_name(&sql, name);
    buffer_add_string(&sql, " PROPERTIES ");
    templates_print(&sql, &stored, planner->arena);
    listing_add_row(&listing, CELLS(name, buffer_finish(&sql, planner->arena).bytes));
    return listing_show(&listing, err);
}
