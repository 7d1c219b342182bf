#include "plan/typed_fields.h"
#include "feed/feed.h"

#include <strings.h>

bool clause_may_type_field(const struct clause_plan *clause, size_t slot)
{
    const struct file_set *files = clause->input.files;

    return files && slot < files->request.fields.count &&
           (!files->format_named || files->format->is_typed);
}

static bool computes(const struct ast_assignments *assignments)
{
    for (size_t i = 0; i < assignments->count; i++)
        if (assignments->items[i].value && assignments->items[i].value->kind != AST_COLUMN)
            return true;
    return false;
}

/* Later files may well have wider integers, and no expression minds. */
static const struct type *type_among(const struct fields *found, const char *name)
{
    const struct type *type = NULL;

    for (const struct field *field = found->items; field < found->items + found->count; field++)
        if ((type ? strcmp : strcasecmp)(field->name, name) == 0)
            type = field->type;
    return !type ? type_of(TYPE_STRING) : type_is_integer(type) ? type_of(TYPE_BIGINT) : type;
}

bool typed_fields_learn(const struct planner *planner, const struct ast_data *data,
                        struct file_set *files, struct lade_error *err)
{
    struct fields *fields = &files->request.fields, found = { 0 };

    if (!files->format->is_typed || !(data->preceding_filter || data->delete_on ||
                                      computes(&data->columns) || computes(&data->set)))
        return true;
    if (planner->file_fields)
        found = *planner->file_fields;
    else if (!inspect_first_typed_file(files, planner->cancel, planner->arena, &found, err))
        return false;
    /* Until a file comes, as for a job that is being created, NULL fits any expression. */
    for (struct field *field = fields->items; field < fields->items + fields->count; field++)
        field->type = found.count ? type_among(&found, field->name) : type_of(TYPE_NULL);
    return true;
}

/* A cast takes a struct's members by their places. */
static bool mixes_members(const struct type *from, const struct type *to)
{
    const struct field *given = from->members.items, *taken = to->members.items;

    for (size_t i = 0; from->kind == to->kind && i < from->members.count; i++) {
        for (size_t other = 0; from->kind == TYPE_STRUCT && other < to->members.count; other++)
            if (other != i && strcasecmp(given[i].name, taken[other].name) == 0)
                return true;
        if (mixes_members(given[i].type, taken[i].type))
            return true;
    }
    return false;
}

static bool check_cast(struct arena *arena, const struct field *field,
                       const struct column_def *column, struct location at, struct lade_error *err)
{
    if (cast_exists(field->type, column->type) && !mixes_members(field->type, column->type))
        return true;
    return error_at(err, at, "field \"%s\" is %s, which does not fit %s column \"%s\"", field->name,
                    type_name(arena, field->type), type_name(arena, column->type), column->name);
}

bool typed_fields_settle(struct arena *arena, const struct clause_plan *clause,
                         struct read_request *request, struct lade_error *err)
{
    const size_t fields = clause->input.fields.count, slots = fields + clause->steps.count;
    const struct column_plan *end = clause->columns + clause->table.def->columns.count;
    struct field_need *needs = ARENA_ARRAY(arena, struct field_need, request->fields.count);
    bool *is_computed_with = ARENA_ARRAY(arena, bool, slots),
         *is_cast = ARENA_ARRAY(arena, bool, slots);

    request->needs = needs;
    for (const struct column_plan *column = clause->columns; column < end; column++) {
        if (column->slot == NOT_FOUND || !clause_may_type_field(clause, column->raw_slot))
            continue;
        /* A field that feeds two columns is shaped for neither. */
        is_computed_with[column->raw_slot] = needs[column->raw_slot].destination;
        needs[column->raw_slot].destination = column->def->type;
        is_cast[column->slot] = true;
    }
    for (size_t i = 0; i < clause->steps.count; i++)
        if (!is_cast[fields + i])
            expr_mark_inputs(clause->steps.items[i], is_computed_with);
    if (clause->preceding_filter)
        expr_mark_inputs(clause->preceding_filter, is_computed_with);
    if (clause->delete_on)
        expr_mark_inputs(clause->delete_on, is_computed_with);
    for (size_t i = 0; i < request->fields.count; i++)
        needs[i] = (struct field_need){ is_computed_with[i] || needs[i].destination,
                                        is_computed_with[i] ? NULL : needs[i].destination };
    for (const struct column_plan *column = clause->columns; column < end; column++)
        if (column->slot != NOT_FOUND && clause_may_type_field(clause, column->raw_slot) &&
            is_computed_with[column->raw_slot] &&
            !check_cast(arena, &request->fields.items[column->raw_slot], column->def, request->at,
                        err))
            return false;
    return true;
}
