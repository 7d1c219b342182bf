/* What tables there are, and what they look like. */
#include "grammar/print.h"
#include "session/listing.h"

bool run_show_tables(const struct command *command, struct lade_error *err)
{
    struct arena *arena = command->planner->arena;
    struct names names = { 0 };
    struct target *target;
    const char *database;

    return planner_find_database(command->planner, &command->statement->name, &database, &target,
                                 err) &&
           target->methods->list_tables(target, arena, &names, err) &&
           listing_show_names(command, arena_printf(arena, "Tables_in_%s", database), &names, err);
}

static const char *default_of(struct arena *arena, const struct column_def *column)
{
    switch (column->default_kind) {
    case DEFAULT_TEXT:
        return arena_text(arena, column->default_text).bytes;
    case DEFAULT_CURRENT_DATE:
        return "CURRENT_DATE";
    case DEFAULT_CURRENT_TIMESTAMP:
        return column->default_scale
                   ? arena_printf(arena, "CURRENT_TIMESTAMP(%d)", column->default_scale)
                   : "CURRENT_TIMESTAMP";
    case DEFAULT_BY_TARGET:
        return "(by the target)";
    default:
        return NULL;
    }
}

static const char *extra_of(const struct column_def *column)
{
    static const char *const merges[] = { [MERGE_KEEP] = "",
                                          [MERGE_REPLACE] = "REPLACE",
                                          [MERGE_REPLACE_IF_NOT_NULL] = "REPLACE_IF_NOT_NULL",
                                          [MERGE_SUM] = "SUM",
                                          [MERGE_MIN] = "MIN",
                                          [MERGE_MAX] = "MAX" };

    if (column->auto_increment)
        return "AUTO_INCREMENT";
    if (column->generated)
        return "STORED GENERATED";
    return column->on_update_now ? "ON UPDATE CURRENT_TIMESTAMP" : merges[column->merge];
}

static bool show_columns(const struct command *command, const struct column_defs *columns,
                         struct lade_error *err)
{
    struct arena *arena = command->planner->arena;
    struct listing listing =
        listing_start(command, CELLS("Field", "Type", "Null", "Key", "Default", "Extra", NULL));

    for (size_t i = 0; i < columns->count; i++) {
        const struct column_def *column = &columns->items[i];

        if (!column->hidden)
            listing_add_row(&listing, CELLS(column->name, type_name(arena, column->type),
                                            column->not_null ? "No" : "Yes",
                                            column->is_key ? "true" : "false",
                                            default_of(arena, column), extra_of(column)));
    }
    return listing_show(&listing, err);
}

bool run_describe(const struct command *command, struct lade_error *err)
{
    struct table_ref table;

    return planner_find_table(command->planner, &command->statement->name, &table, err) &&
           show_columns(command, &table.def->columns, err);
}

bool run_show_create_table(const struct command *command, struct lade_error *err)
{
    struct listing listing = listing_start(command, CELLS("Table", "Create Table", NULL));
    struct buffer sql = { 0 };
    struct table_ref table;

    if (!planner_find_table(command->planner, &command->statement->name, &table, err))
        return false;
    print_table(&sql, table.def);
    listing_add_row(&listing,
                    CELLS(table.def->name, buffer_finish(&sql, command->planner->arena).bytes));
    return listing_show(&listing, err);
}
