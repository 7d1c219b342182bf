/* SHOW LOADED FILES, MARK FILES and FORGET FILES. */
#include "inputs/files/ledger.h"

#include "session/show/listing.h"

bool run_show_loaded_files(const struct command *command, struct lade_error *err)
{
    const struct planner *planner = command->planner;
    struct listing listing = listing_start(
        command, CELLS("File", "#Size", "#Rows", "Label", "LoadTime", "Version", NULL));
    struct ledger_entries entries;
    struct table_ref table;
    struct target *target;

    if (!planner_find_table(planner, &command->statement->name, &table, err) ||
        !catalog_target(planner->catalog, table.database, &target, err) ||
        !ledger_list_with_marks(target, table.def->name, planner->arena, &entries, err))
        return false;
    for (const struct ledger_entry *entry = entries.items; entries.count--; entry++)
        listing_add_row(
            &listing,
            CELLS(entry->url, arena_digits(planner->arena, (int64_t)entry->size),
                  entry->label ? arena_digits(planner->arena, (int64_t)entry->rows) : NULL,
                  entry->label,
                  zone_print(planner->environment.zone, entry->loaded_at, planner->arena),
                  entry->version));
    return listing_show(&listing, err);
}

bool run_edit_ledger(const struct command *command, struct lade_error *err)
{
    const struct statement *statement = command->statement;
    bool marks = statement->kind == STATEMENT_MARK_FILES;
    struct file_set files = { .patterns = statement->files, .request.at = statement->at };
    struct table_ref table;
    uint64_t count = 0;

    return planner_find_table(command->planner, &statement->name, &table, err) &&
           file_set_choose_storage(command->planner, &statement->load.storage, &files, err) &&
           (marks ? ledger_mark(command->planner, &table, &files, &count, err)
                  : ledger_forget(command->planner, &table, &files, &count, err)) &&
           listing_show_count(command, marks ? "marked_files" : "forgotten_files", count, err);
}
