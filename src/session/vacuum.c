/* VACUUM: removes the files that a table no longer needs. */
#include <inttypes.h>

#include "session/show/listing.h"
#include "targets/read_only.h"

#define NO_RETAIN (-1)

static void warn_of_retention(const struct command *command, const struct target *target,
                              int64_t seconds)
{
    struct client *client = command->session->settings->client;

    client->methods->show_warning(
        client, arena_printf(command->planner->arena,
                             "files are kept for %" PRId64 " hours, since the table's "
                             "%s is longer than RETAIN",
                             (seconds + 3599) / 3600, target->retention_property));
}

bool run_vacuum(const struct command *command, struct lade_error *err)
{
    const struct planner *planner = command->planner;
    int64_t hours = NO_RETAIN;
    uint64_t removed = 0;
    struct table_ref table;
    struct target *target;

    if (!property_integer(&command->statement->properties, "RETAIN", 0, INT32_MAX / 3600, &hours,
                          err) ||
        !planner_find_table(planner, &command->statement->name, &table, err) ||
        !catalog_target(planner->catalog, table.database, &target, err) ||
        !target_check_writable(target, err))
        return false;
    if (!(target->abilities & ABILITY_VACUUM))
        return error_set(err, ERROR_UNSUPPORTED, "a %s target has no files to VACUUM",
                         target->kind);
    int64_t seconds = hours == NO_RETAIN ? NO_RETAIN : hours * 3600;

    if (!is_dry_run(command) &&
        !target->methods->vacuum(target, table.def, &seconds, planner->cancel, &removed, err))
        return false;
    if (hours != NO_RETAIN && seconds > hours * 3600)
        warn_of_retention(command, target, seconds);
    return listing_show_count(command, "removed_files", removed, err);
}
