#include "catalog/table/columns.h"

#include <strings.h>

#include "base/limits.h"
#include "catalog/table/define.h"
#include "grammar/parser.h"
#include "grammar/print.h"
#include "types/calendar.h"

#define HIDDEN_PREFIX "__DORIS_"

bool column_read_constant(const struct planner *planner, const struct column_def *column,
                          const char *role, struct text text, struct location at, struct value *out,
                          struct lade_error *err)
{
    const struct cast_context context = { planner->arena, planner->environment.zone };
    enum fault fault = value_parse(&context, text, column->type, out);

    if (fault == FAULT_NONE && value_fits_length(column->type, out, DEFAULT_MAX_STRING_BYTES))
        return true;
    return error_at(err, at, "the %s \"%s\" does not fit %s column \"%s\"", role,
                    text_preview(text).string, type_name(planner->arena, column->type),
                    column->name);
}

static struct value read_clock(const struct environment *environment,
                               const struct column_def *column)
{
    int64_t wall = zone_to_wall(environment->zone, environment->now), tick = MICROS_PER_SECOND;

    if (column->type->kind == TYPE_DATE)
        return (struct value){ .integer = date_of_datetime(wall), .valid = true };
    for (int i = 0; i < MIN(column->default_scale, column->type->scale); i++)
        tick /= 10;
    if (column->default_kind == DEFAULT_CURRENT_DATE)
        tick = MICROS_PER_DAY;
    int64_t time = wall - wall % tick;

    if (type_is_instant(column->type))
        time = column->default_kind == DEFAULT_CURRENT_DATE
                   ? zone_to_instant(environment->zone, time)
                   : environment->now - environment->now % tick;
    return (struct value){ .integer = time, .valid = true };
}

static bool defaults_to_clock(const struct column_def *column)
{
    return column->default_kind == DEFAULT_CURRENT_DATE ||
           column->default_kind == DEFAULT_CURRENT_TIMESTAMP;
}

bool column_default(const struct planner *planner, const struct column_def *column,
                    struct value *out, struct lade_error *err)
{
    if (column->default_kind == DEFAULT_TEXT)
        return column_read_constant(planner, column, "default", column->default_text, column->at,
                                    out, err);
    *out =
        defaults_to_clock(column) ? read_clock(&planner->environment, column) : (struct value){ 0 };
    return true;
}

bool column_is_listed_by_default(const struct column_def *column)
{
    return !column->hidden && !column->generated;
}

bool column_default_text(const struct planner *planner, const struct column_def *column,
                         struct value *out, struct lade_error *err)
{
    struct cast_context context = { planner->arena, planner->environment.zone };
    struct value value;

    if (!column_default(planner, column, &value, err))
        return false;
    value_cast(&context, column->type, &value, type_of(TYPE_STRING), out);
    return true;
}

static bool check_name(const struct table_def *table, size_t index, struct lade_error *err)
{
    const struct column_def *column = &table->columns.items[index];

    if (table_find_column(table, column->name) != index) {
        error_at(err, column->at, "there are two columns named \"%s\"", column->name);
        return error_hint(err, "The names of columns ignore case.");
    }
    if (strncasecmp(column->name, HIDDEN_PREFIX, strlen(HIDDEN_PREFIX)) == 0 &&
        !table_was_copied(table))
        return error_at(err, column->at, "names of columns that start with %s are reserved",
                        HIDDEN_PREFIX);
    return true;
}

static bool has_order(const struct type *type)
{
    return !type_is_json(type) && !type_is_nested(type);
}

static bool rule_suits(enum merge_rule rule, const struct type *type)
{
    if (rule == MERGE_SUM)
        return type_is_numeric(type) && type->kind != TYPE_BOOLEAN;
    return (rule != MERGE_MIN && rule != MERGE_MAX) || has_order(type);
}

static bool check_role(const struct planner *planner, const struct table_def *table,
                       const struct column_def *column, struct lade_error *err)
{
    const enum table_model model = table->model;
    const char *rule = merge_rule_name(column->merge);

    if (column->is_key && model != MODEL_DUPLICATE && !has_order(column->type) &&
        !table_was_copied(table))
        return error_at(err, column->at, "%s column \"%s\" cannot be a key",
                        type_name(planner->arena, column->type), column->name);
    if (column->is_key && *rule)
        return error_at(err, column->at, "key column \"%s\" cannot have %s", column->name, rule);
    if (model != MODEL_AGGREGATE && *rule)
        return error_at(err, column->at, "column \"%s\" has %s, which needs an AGGREGATE KEY table",
                        column->name, rule);
    if (model == MODEL_AGGREGATE && !column->is_key && !*rule) {
        error_at(err, column->at, "column \"%s\" is neither a key nor aggregated", column->name);
        return error_hint(err, "Make it a key, or write SUM, MIN, MAX, REPLACE or "
                               "REPLACE_IF_NOT_NULL after its type.");
    }
    if (!rule_suits(column->merge, column->type))
        return error_at(err, column->at, "%s does not apply to %s column \"%s\"", rule,
                        type_name(planner->arena, column->type), column->name);
    return true;
}

static bool check_clock(const struct column_def *column, struct lade_error *err)
{
    const int scale = column->default_scale;

    if (!type_is_temporal(column->type))
        return error_at(
            err, column->at,
            "column \"%s\" must be a DATE, DATETIME or TIMESTAMPTZ to take the current time",
            column->name);
    if (scale > column->type->scale) {
        error_at(err, column->at, "CURRENT_TIMESTAMP(%d) is finer than column \"%s\"", scale,
                 column->name);
        return error_hint(err, "Make the column %s(%d).",
                          type_is_instant(column->type) ? "TIMESTAMPTZ" : "DATETIME", scale);
    }
    return true;
}

static bool define_default(const struct planner *planner, struct column_def *column,
                           struct lade_error *err)
{
    struct value value;

    /* Some releases of Doris show it in quotes. */
    if (column->default_kind == DEFAULT_TEXT && type_is_temporal(column->type) &&
        text_is(column->default_text, "CURRENT_TIMESTAMP"))
        column->default_kind = DEFAULT_CURRENT_TIMESTAMP;
    if (column->default_kind == DEFAULT_NULL && column->not_null)
        return error_at(err, column->at, "column \"%s\" is NOT NULL, so its default cannot be NULL",
                        column->name);
    if (column->on_update_now && column->is_key)
        return error_at(err, column->at, "key column \"%s\" cannot change ON UPDATE", column->name);
    if (column->on_update_now && (column->default_kind != DEFAULT_CURRENT_TIMESTAMP ||
                                  column->default_scale != column->on_update_scale))
        return error_at(
            err, column->at,
            "ON UPDATE of column \"%s\" needs the same CURRENT_TIMESTAMP as its DEFAULT",
            column->name);
    if (defaults_to_clock(column) && !check_clock(column, err))
        return false;
    if (!column_default(planner, column, &value, err))
        return false;
    /* Kept in UTC, so that it is the same instant in every session. */
    if (column->default_kind == DEFAULT_TEXT && type_is_instant(column->type)) {
        struct buffer text = { 0 };

        value_print(&text, column->type, &value);
        column->default_text = buffer_finish(&text, planner->arena);
    }
    return true;
}

static bool define_auto_increment(struct table_def *table, size_t index, struct lade_error *err)
{
    struct column_def *column = &table->columns.items[index];
    const char *problem = NULL;

    for (size_t i = 0; i < index; i++)
        if (table->columns.items[i].auto_increment)
            problem = "is the table's second; it may have only one";
    if (table->model == MODEL_AGGREGATE)
        problem = "needs a DUPLICATE KEY or UNIQUE KEY table";
    if (column->default_kind != DEFAULT_NONE)
        problem = "cannot have a default";
    if (column->type->kind != TYPE_BIGINT)
        problem = "must be a BIGINT";
    if (problem)
        return error_at(err, column->at, "AUTO_INCREMENT column \"%s\" %s", column->name, problem);
    column->not_null = true;
    return true;
}

struct generating {
    const struct table_def *table;
    size_t index;
};

static bool resolve_ingredient(struct binder *binder, const struct ast_expr *node,
                               const struct expr **out, struct lade_error *err)
{
    const struct generating *generating = binder->scope;
    const struct column_def *columns = generating->table->columns.items;

    if (node->kind != AST_COLUMN)
        return true;

    size_t used = table_find_column(generating->table, node->name);
    const char *name = columns[generating->index].name;

    if (node->table)
        return error_at(err, node->at, "a generated column names others without their table");
    if (used == NOT_FOUND)
        return table_refuse_column(generating->table, node->name, node->at, err);
    if (columns[used].generated && used >= generating->index)
        return error_at(err, node->at,
                        "\"%s\" uses generated column \"%s\", which is not before it", name,
                        node->name);
    if (columns[used].auto_increment)
        return error_at(err, node->at,
                        "\"%s\" cannot be generated from AUTO_INCREMENT column \"%s\"", name,
                        node->name);
    *out = expr_input(binder, used, columns[used].type);
    return true;
}

static bool check_generated(const struct planner *planner, const struct table_def *table,
                            size_t index, struct lade_error *err)
{
    const struct column_def *column = &table->columns.items[index];
    struct generating generating = { table, index };
    /* Without the user's functions: dropping one must not make a table unreadable. */
    struct binder binder = { .arena = planner->arena,
                             .environment = planner->environment,
                             .resolve = resolve_ingredient,
                             .scope = &generating };
    const struct ast_expr *tree;
    const struct expr *value;

    if (column->default_kind != DEFAULT_NONE || column->on_update_now || column->auto_increment)
        return error_at(err, column->at,
                        "generated column \"%s\" cannot have DEFAULT, ON UPDATE or AUTO_INCREMENT",
                        column->name);
    if (parse_expression(planner->arena, text_of(column->generated), &tree, err) &&
        expr_bind(&binder, tree, &value, err) &&
        expr_cast(&binder, value, column->type, column->at, &value, err))
        return true;
    error_locate(err, column->at);
    return error_add_place(err, "generated column \"%s\"", column->name);
}

bool column_define(const struct planner *planner, struct table_def *table, size_t index,
                   struct lade_error *err)
{
    struct column_def *column = &table->columns.items[index];

    return check_name(table, index, err) && check_role(planner, table, column, err) &&
           (!column->generated || check_generated(planner, table, index, err)) &&
           (!column->auto_increment || define_auto_increment(table, index, err)) &&
           define_default(planner, column, err);
}
