#include "inputs/sync/schema.h"

#include "catalog/table/define.h"
#include "inputs/sync/notes.h"
#include "inputs/sync/shape.h"

/* A column of the source is read as it is stored only if each of its copies can take it so. */
static void read_as_stored(const struct sync *sync, bool is_wanted)
{
    const struct table_def *table = sync->destination.def;

    for (size_t i = 0; i < sync->carried.count; i++) {
        const struct column_def *origin = sync_origin(sync, i);
        const size_t index = table_find_column(table, sync->carried.items[i].name);

        if (origin && index != NOT_FOUND && table->columns.items[index].as_stored == is_wanted)
            sync->source.def->columns.items[origin - sync->source.def->columns.items].as_stored =
                is_wanted;
    }
}

static bool add_column(struct sync *sync, size_t index, struct table_def *table,
                       struct lade_error *err)
{
    struct column_def *column = LIST_PUSH(sync->planner->arena, &table->columns);

    if (!shape_column(sync, index, table, column, &sync->warnings, err))
        return false;
    const bool has_no_order = type_is_json(column->type) || type_is_nested(column->type);

    if (shape_has_own_type(sync, column) ||
        (has_no_order && names_find(&table->keys, column->name) != NOT_FOUND))
        table->comment = COPIED_TABLE_COMMENT;
    notes_add_column(sync, column);
    return true;
}

/* SYNC TABLE puts the key first, as CREATE TABLE must. SYNC DATABASE keeps the source's order. */
static bool add_columns(struct sync *sync, struct table_def *table, struct lade_error *err)
{
    struct names first = table->keys;

    if (sync->statement->sync.is_database)
        first.count = 0;
    for (size_t i = 0; i < first.count; i++)
        if (!add_column(sync, shape_find_carried(sync, first.items[i]), table, err))
            return false;
    for (size_t i = 0; i < sync->carried.count; i++)
        if (names_find(&first, sync->carried.items[i].name) == NOT_FOUND &&
            !add_column(sync, i, table, err))
            return false;
    return true;
}

static bool plan_creation(struct sync *sync, struct lade_error *err)
{
    const struct planner *planner = sync->planner;
    const struct target_methods *methods = sync->target->methods;
    struct table_def *table = ARENA_NEW(planner->arena, struct table_def);

    *table = (struct table_def){ sync->statement->name.name, .at = sync->statement->at };
    if (!rights_check(planner->rights, PRIVILEGE_CREATE, sync->database, table->name, err))
        return false;
    if (methods->check_name && !methods->check_name(table->name, err))
        return false;
    if (!sync->carried.count)
        return error_set(err, ERROR_REFUSED, "the source's table has no columns");
    if (!shape_keys(sync, &table->keys, err))
        return false;
    table->comment = sync->statement->sync.is_database ? COPIED_TABLE_COMMENT : NULL;
    table->model_written = table->keys.count > 0;
    table->model = table->keys.count ? MODEL_UNIQUE : MODEL_DUPLICATE;
    table->indexes = shape_indexes(sync, &table->keys);
    if (!add_columns(sync, table, err) || !table_define(planner, table, err))
        return false;
    notes_add_indexes(sync, &table->indexes);
    if (shape_has_source_key(sync, table))
        sync_add_note(sync, NOTE_KEY, notes_list(sync, &table->keys), "");
    sync->creates_destination = true;
    sync->destination = (struct table_ref){ .database = sync->database, .def = table };
    return true;
}

bool sync_plan_schema(struct sync *sync, struct lade_error *err)
{
    /* The load's own check says why not. */
    if (sync->destination.def && sync->destination.refusal)
        return true;
    if (!(sync->destination.def ? sync_plan_following(sync, err) : plan_creation(sync, err)))
        return false;
    read_as_stored(sync, true);
    read_as_stored(sync, false);
    notes_finish(sync);
    return true;
}
