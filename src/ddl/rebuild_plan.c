#include "ddl/rebuild_plan.h"

#include "catalog/table/define.h"
#include "types/cast.h"

static void plan_scan(struct arena *arena, const struct table_def *old,
                      const struct altered_table *altered, struct rebuild_plan *plan)
{
    struct fields *fields = &plan->clause.input.fields;
    size_t *scanned = ARENA_ARRAY(arena, size_t, altered->table->columns.count);

    for (size_t i = 0; i < altered->table->columns.count; i++) {
        if (altered->sources[i] == NOT_FOUND)
            continue;
        const struct column_def *column = &old->columns.items[altered->sources[i]];

        scanned[fields->count] = altered->sources[i];
        *LIST_PUSH(arena, fields) = (struct field){ column->name, column->type };
    }
    plan->scan = (struct scan_request){ old, scanned, .column_count = fields->count };
}

/* From a field, or with NOT_FOUND from its default. Only text may not be rounded on the way. */
static bool plan_column(const struct planner *planner, struct clause_plan *clause, size_t field,
                        struct column_plan *column, struct lade_error *err)
{
    const struct column_def *def = column->def;
    struct binder binder = planner_binder(planner);
    const struct expr **step = LIST_PUSH(planner->arena, &clause->steps);
    struct value value;

    column->slot = column->raw_slot = clause->input.fields.count + clause->steps.count - 1;
    if (field == NOT_FOUND) {
        if (!column_default(planner, def, &value, err))
            return false;
        *step = expr_constant(&binder, def->type, &value);
        return true;
    }
    const struct type *stored = clause->input.fields.items[field].type;

    column->raw_slot = field;
    column->from_source = type_is_string(stored);
    const struct expr *input = expr_input(&binder, field, stored);

    /* As in retype_value(), a struct gains members by way of its text. */
    if (!cast_exists(stored, def->type) &&
        !expr_cast(&binder, input, type_of(TYPE_STRING), def->at, &input, err))
        return false;
    return expr_cast(&binder, input, def->type, def->at, step, err);
}

/* Dropping a key of an AGGREGATE table asks for its rows to merge. A cast does not. */
static enum on_conflict choose_conflict(const struct table_def *old,
                                        const struct altered_table *altered)
{
    size_t keys_kept = 0;

    for (size_t i = 0; i < altered->table->columns.count; i++)
        keys_kept +=
            altered->sources[i] != NOT_FOUND && old->columns.items[altered->sources[i]].is_key;
    return keys_kept < old->keys.count ? CONFLICT_MERGE : CONFLICT_REJECT;
}

bool plan_rebuild(const struct planner *planner, const struct table_ref *old,
                  const struct altered_table *altered, struct rebuild_plan *out,
                  struct lade_error *err)
{
    struct arena *arena = planner->arena;
    const struct table_def *table = altered->table;
    const size_t width = table->columns.count;
    struct write_column *written = ARENA_ARRAY(arena, struct write_column, width);

    *out = (struct rebuild_plan){
        .clause = { .table = { .database = old->database, .def = table },
                    .columns = ARENA_ARRAY(arena, struct column_plan, width),
                    .write = { table, written, width, choose_conflict(old->def, altered),
                               .sequence = NOT_FOUND } },
        .options = { .strictness = STRICT_ALL,
                     .zone = planner->environment.zone,
                     .max_string_bytes = SIZE_MAX },
    };
    plan_scan(arena, old->def, altered, out);
    for (size_t i = 0, field = 0; i < width; i++) {
        struct column_plan *column = &out->clause.columns[i];

        column->def = &table->columns.items[i];
        written[i] = (struct write_column){ i, column->def->merge };
        if (!plan_column(planner, &out->clause,
                         altered->sources[i] == NOT_FOUND ? NOT_FOUND : field++, column, err))
            return false;
    }
    return true;
}
