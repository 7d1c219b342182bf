#include "inputs/sync/schema.h"

#include <strings.h>

#include "catalog/table/define.h"
#include "ddl/alter_rules.h"
#include "ddl/derive.h"

static size_t find_carried(const struct sync *sync, const char *name)
{
    for (size_t i = 0; i < sync->carried.count; i++)
        if (strcasecmp(sync->carried.items[i].name, name) == 0)
            return i;
    return NOT_FOUND;
}

/* Those that the property names, else the source's own, under the names that they are carried by.
 */
static bool choose_keys(const struct sync *sync, struct names *keys, struct lade_error *err)
{
    const struct property *named = property_find(&sync->statement->properties, "keys");
    const struct table_def *source = sync->source.def;
    struct arena *arena = sync->planner->arena;

    for (const char *at = named ? named->value : ""; *(at += strspn(at, ", "));
         at += strcspn(at, ",")) {
        const char *name =
            arena_text(arena, text_trim((struct text){ at, strcspn(at, ",") })).bytes;

        if (find_carried(sync, name) == NOT_FOUND)
            return error_at(err, named->at,
                            "the key \"%s\" is not among the columns that are carried", name);
        *LIST_PUSH(arena, keys) = name;
    }
    for (size_t k = 0; !named && source->model != MODEL_DUPLICATE && k < source->keys.count; k++) {
        size_t i = 0;

        while (i < sync->carried.count &&
               !(sync_origin(sync, i) &&
                 strcasecmp(sync_origin(sync, i)->name, source->keys.items[k]) == 0))
            i++;
        if (i == sync->carried.count) {
            error_at(err, sync->statement->at,
                     "the source's key column \"%s\" is not carried as it is",
                     source->keys.items[k]);
            return error_hint(err, "Name the destination's in the property \"keys\"; an empty one "
                                   "gives a table without.");
        }
        *LIST_PUSH(arena, keys) = sync->carried.items[i].name;
    }
    return true;
}

static struct column_def column_for(const struct sync *sync, size_t index)
{
    const struct field *field = &sync->carried.items[index];
    const struct column_def *origin = sync_origin(sync, index);

    return (struct column_def){ field->name, field->type, .not_null = origin && origin->not_null,
                                .at = sync->statement->at };
}

/* The keys must come first. */
static bool plan_creation(struct sync *sync, struct lade_error *err)
{
    const struct planner *planner = sync->planner;
    struct table_def *table = ARENA_NEW(planner->arena, struct table_def);

    *table = (struct table_def){ sync->statement->name.name, .at = sync->statement->at };
    if (!rights_check(planner->rights, PRIVILEGE_CREATE, sync->database, table->name, err) ||
        !choose_keys(sync, &table->keys, err))
        return false;
    table->model_written = table->keys.count > 0;
    table->model = table->keys.count ? MODEL_UNIQUE : MODEL_DUPLICATE;
    for (size_t i = 0; i < table->keys.count; i++)
        *LIST_PUSH(planner->arena, &table->columns) =
            column_for(sync, find_carried(sync, table->keys.items[i]));
    for (size_t i = 0; i < sync->carried.count; i++)
        if (names_find(&table->keys, sync->carried.items[i].name) == NOT_FOUND)
            *LIST_PUSH(planner->arena, &table->columns) = column_for(sync, i);
    sync->creates_destination = true;
    sync->destination = (struct table_ref){ .database = sync->database, .def = table };
    return table_define(planner, table, err);
}

static bool refuse_change(const struct sync *sync, const struct field *field, const char *was,
                          struct lade_error *err)
{
    const char *type = type_name(sync->planner->arena, field->type),
               *table = sync->destination.def->name;

    if (was)
        error_set(err, ERROR_REFUSED,
                  "column \"%s\" has changed from %s to %s in the source, and \"%s\" cannot follow",
                  field->name, was, type, table);
    else
        error_set(err, ERROR_REFUSED, "the source has a column \"%s\", which \"%s\" lacks",
                  field->name, table);
    if (sync->destination.def->foreign)
        return error_hint(err, "lade did not create that table. Change it with the target's own "
                               "tools, or list the columns to carry.");
    return error_hint(err, "Cast the column to its old type in SET, or sync into a new table.");
}

/* A column to which the user gave another type than the source's keeps it. */
static bool list_alterations(const struct sync *sync, struct ast_alterations *out,
                             struct lade_error *err)
{
    const struct table_def *table = sync->destination.def;
    struct arena *arena = sync->planner->arena;

    for (size_t i = 0; i < sync->carried.count; i++) {
        const struct field *field = &sync->carried.items[i];
        size_t index = table_find_column(table, field->name);
        const struct column_def *column = index == NOT_FOUND ? NULL : &table->columns.items[index];
        const char *was = column ? sync_earlier_type(sync, field->name) : NULL;
        const struct type *stored = column ? storable_type(arena, column->type) : NULL;

        if (column &&
            (!was || type_equal(stored, field->type) || strcmp(was, type_name(arena, stored)) != 0))
            continue;
        if (table->foreign || (column && !type_can_become(column->type, field->type)))
            return refuse_change(sync, field, was, err);

        struct ast_alteration step = { column ? ALTER_MODIFY_COLUMN : ALTER_ADD_COLUMN,
                                       sync->statement->at,
                                       .column = { field->name, .at = sync->statement->at } };

        if (column)
            step.column = *column;
        step.column.type = field->type;
        *LIST_PUSH(arena, out) = step;
    }
    return true;
}

bool sync_plan_schema(struct sync *sync, struct lade_error *err)
{
    struct ast_alterations alterations = { 0 };
    struct alter_plan *alter;

    if (!sync->destination.def)
        return plan_creation(sync, err);
    /* The load's own check says why not. */
    if (sync->destination.refusal)
        return true;
    if (!list_alterations(sync, &alterations, err))
        return false;
    if (!alterations.count)
        return true;
    if (!plan_alter(sync->planner, &sync->destination, &alterations, ALTER_BY_LOAD, &alter, err))
        return false;
    sync->alter = alter;
    sync->destination = alter->after;
    return true;
}
