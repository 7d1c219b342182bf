/* VACUUM: removes the files that a table no longer needs. */
#include "base/clock.h"
#include "session/listing.h"

/* As in the other programs that write Delta tables. */
#define RETAINED_HOURS 168

bool run_vacuum(const struct command *command, struct lade_error *err)
{
    const struct planner *planner = command->planner;
    int64_t hours = RETAINED_HOURS;
    uint64_t removed = 0;
    struct table_ref table;
    struct target *target;

    if (!property_integer(&command->statement->properties, "RETAIN", 0, INT32_MAX / 3600, &hours,
                          err) ||
        !planner_find_table(planner, &command->statement->name, &table, err) ||
        !catalog_target(planner->catalog, table.database, &target, err))
        return false;
    if (!(target->abilities & ABILITY_SHARED_FILES))
        return error_set(err, ERROR_UNSUPPORTED, "a %s target has no files to VACUUM",
                         target->kind);
    return (is_rehearsal(command) ||
            target->methods->vacuum(target, table.def,
                                    clock_now() - hours * 3600 * MICROS_PER_SECOND, planner->cancel,
                                    &removed, err)) &&
           listing_show_count(command, "removed_files", removed, err);
}
