#include "plan/named_fields.h"

#include <strings.h>

#include "plan/load_plan.h"

struct naming {
    struct arena *arena;
    const struct ast_data *data;
    struct names assigned, read;
};

const struct format *clause_format(const struct ast_data *data)
{
    const struct format *format;
    struct arena scratch = { 0 };
    struct lade_error told_by_the_plan;
    struct text stem;

    if (data->format && format_find(data->format, &format, &told_by_the_plan))
        return format;
    codec_for_path(text_of(data->format ? "" : broker_shown_url(&scratch, data->paths.items[0])),
                   &stem);
    format = format_for_path(stem);
    arena_free(&scratch);
    return format;
}

bool clause_adds_columns(const struct ast_data *data)
{
    const char *rule = property_string(&data->properties, "extra_columns");

    return rule && strcasecmp(rule, "add") == 0;
}

static bool is_supplied(const struct naming *naming, const char *name)
{
    return names_find(&naming->assigned, name) != NOT_FOUND ||
           names_find(&naming->data->path_columns, name) != NOT_FOUND ||
           strcasecmp(name, FILE_NAME_FIELD) == 0 || strcasecmp(name, LINE_NUMBER_FIELD) == 0;
}

static void note_reads(struct naming *naming, const struct ast_expr *expr)
{
    if (!expr)
        return;
    if (expr->kind == AST_COLUMN && !is_supplied(naming, expr->name) &&
        names_find(&naming->read, expr->name) == NOT_FOUND)
        *LIST_PUSH(naming->arena, &naming->read) = expr->name;
    for (size_t i = 0; i < expr->args.count; i++)
        note_reads(naming, expr->args.items[i]);
}

static void note_assignments(struct naming *naming, const struct ast_assignments *assignments)
{
    for (size_t i = 0; i < assignments->count; i++) {
        note_reads(naming, assignments->items[i].value);
        if (assignments->items[i].value)
            *LIST_PUSH(naming->arena, &naming->assigned) = assignments->items[i].name;
    }
}

static void want(struct arena *arena, struct fields *fields, const char *name)
{
    for (size_t i = 0; i < fields->count; i++)
        if (strcasecmp(fields->items[i].name, name) == 0)
            return;
    *LIST_PUSH(arena, fields) = (struct field){ name, type_of(TYPE_STRING) };
}

static bool lists_fields(const struct ast_data *data)
{
    for (size_t i = 0; i < data->columns.count; i++)
        if (!data->columns.items[i].value)
            return true;
    return false;
}

bool column_was_added(const struct column_def *column)
{
    return column->comment && strcmp(column->comment, ADDED_COLUMN_COMMENT) == 0;
}

void named_fields_take_added(const struct ast_data *data, const struct table_def *table,
                             struct arena *arena, struct fields *fields)
{
    for (size_t i = 0; clause_adds_columns(data) && i < table->columns.count; i++)
        if (column_was_added(&table->columns.items[i]) &&
            names_find(&data->path_columns, table->columns.items[i].name) == NOT_FOUND)
            want(arena, fields, table->columns.items[i].name);
}

void named_fields_complete(const struct ast_data *data, const struct table_def *table,
                           struct arena *arena, struct read_request *request)
{
    struct naming naming = { arena, .data = data };
    struct fields fields = { 0 };
    bool is_listed = lists_fields(data);

    note_reads(&naming, data->preceding_filter);
    note_assignments(&naming, &data->columns);
    note_assignments(&naming, &data->set);
    for (size_t i = 0; i < request->fields.count; i++)
        if (is_listed || !is_supplied(&naming, request->fields.items[i].name))
            *LIST_PUSH(arena, &fields) = request->fields.items[i];
    for (size_t i = 0; !is_listed && i < naming.read.count; i++)
        want(arena, &fields, naming.read.items[i]);
    named_fields_take_added(data, table, arena, &fields);

    struct field_use *uses = ARENA_ARRAY(arena, struct field_use, fields.count);

    for (size_t i = 0; i < fields.count; i++) {
        size_t index = table_find_column(table, fields.items[i].name);

        if (index != NOT_FOUND)
            uses[i] = (struct field_use){ table->columns.items[index].type,
                                          column_was_added(&table->columns.items[index]) };
    }
    request->fields = fields;
    request->uses = uses;
}
