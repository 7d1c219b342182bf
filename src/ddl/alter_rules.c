#include "ddl/alter_rules.h"

#include <strings.h>

#include "base/limits.h"
#include "catalog/table/define.h"
#include "catalog/table/partitioning.h"
#include "ddl/derive.h"
#include "grammar/parser.h"
#include "targets/schema_change.h"

/* Until the end, the new table has no hidden column, and its keys are only marked. */
struct draft {
    const struct planner *planner;
    const struct table_def *old;
    struct table_def *table;
    size_t sources[MAX_COLUMNS + 1];
    struct ast_partitions dropped;
    bool follows_source;
    const struct ast_alteration *step;
    struct lade_error *err;
};

bool type_can_become(const struct type *from, const struct type *to)
{
    const bool to_text = to->kind == TYPE_VARCHAR || to->kind == TYPE_STRING;

    if (type_is_integer(from))
        return (type_is_integer(to) && to->kind >= from->kind) || to->kind == TYPE_DECIMAL ||
               type_is_real(to) || to_text || (from->kind == TYPE_INT && to->kind == TYPE_DATE);
    if (type_is_real(from))
        return (type_is_real(to) && to->kind >= from->kind) || to_text;
    if (type_is_instant(from))
        return type_is_instant(to) || to_text;
    if (type_is_binary(to) && (type_is_string(from) || type_is_binary(from)))
        return !to->length || (from->length && to->length >= from->length);
    if (type_is_binary(from))
        return to->kind == TYPE_STRING;
    if (type_is_temporal(from))
        return type_is_temporal(to);
    if (from->kind == TYPE_DECIMAL)
        return to_text || (to->kind == TYPE_DECIMAL && to->scale >= from->scale &&
                           to->precision - to->scale >= from->precision - from->scale);
    if (type_is_string(from) && type_is_string(to))
        return to->kind == TYPE_STRING || (to->kind >= from->kind && to->length >= from->length);
    if (type_is_string(from) && to->kind == TYPE_JSON)
        return from->kind != TYPE_CHAR;
    if (from->kind == TYPE_CHAR || from->kind == TYPE_VARCHAR)
        return type_is_integer(to) || type_is_real(to) || to->kind == TYPE_DATE;
    return type_equal(from, to) || (from->kind == TYPE_JSON && to_text);
}

/* Nothing tells which time a number stands for. */
bool type_can_follow(const struct type *from, const struct type *to)
{
    if (from->kind == TYPE_ARRAY && to->kind == TYPE_ARRAY)
        return type_can_follow(type_of_item(from, 0), type_of_item(to, 0));
    if (type_is_numeric(from) && type_is_numeric(to))
        return true;
    if (type_is_instant(from) && to->kind == TYPE_DATETIME)
        return true;
    if (type_is_string(from) || type_is_string(to))
        return !type_is_nested(to);
    return type_can_become(from, to) || (type_is_binary(to) && from->kind == TYPE_NUMBER);
}

static bool inferred_type_can_become(const struct type *from, const struct type *to);

static bool members_can_become(const struct type *from, const struct type *to)
{
    if (from->kind != to->kind || from->members.count != to->members.count)
        return false;
    for (size_t i = 0; i < from->members.count; i++) {
        const struct field *old = &from->members.items[i], *new = &to->members.items[i];

        if (from->kind == TYPE_STRUCT && strcmp(old->name, new->name) != 0)
            return false;
        if (!type_equal(old->type, new->type) && !type_can_become(old->type, new->type) &&
            !inferred_type_can_become(old->type, new->type))
            return false;
    }
    return true;
}

/* Nobody chose the types of an inferred table, so each must have a way to hold a later file. */
static bool inferred_type_can_become(const struct type *from, const struct type *to)
{
    if (from->kind == TYPE_DECIMAL && to->kind == TYPE_DECIMAL)
        return to->scale >= from->scale;
    if (type_is_nested(from))
        return to->kind == TYPE_JSON || to->kind == TYPE_STRING || nested_type_grows(from, to) ||
               members_can_become(from, to);
    return (to->kind == TYPE_VARCHAR || to->kind == TYPE_STRING) &&
           (from->kind == TYPE_BOOLEAN || type_is_temporal(from));
}

static bool find_column(const struct draft *draft, const char *name, size_t *index)
{
    *index = table_find_column(draft->table, name);
    return *index != NOT_FOUND ||
           table_refuse_column(draft->table, name, draft->step->at, draft->err);
}

/* `verb` is what cannot be done to the column, if there is a reason. */
static bool allow(const struct draft *draft, const char *verb, const char *name, const char *reason)
{
    return !reason ||
           error_at(draft->err, draft->step->at, "cannot %s column \"%s\": %s", verb, name, reason);
}

static void move_column(struct draft *draft, size_t from, size_t to)
{
    struct column_def *columns = draft->table->columns.items;
    const struct column_def moved = columns[from];
    const size_t source = draft->sources[from];

    for (size_t next; from != to; from = next) {
        next = from < to ? from + 1 : from - 1;
        columns[from] = columns[next];
        draft->sources[from] = draft->sources[next];
    }
    columns[to] = moved;
    draft->sources[to] = source;
}

/* As FIRST or AFTER says, or else at `usual`. */
static bool place_column(struct draft *draft, size_t index, size_t usual)
{
    size_t after;

    if (!draft->step->after) {
        move_column(draft, index, draft->step->first ? 0 : usual);
        return true;
    }
    if (!find_column(draft, draft->step->after, &after))
        return false;
    if (after == index)
        return allow(draft, "place", draft->step->after, "it cannot come after itself");
    move_column(draft, index, after < index ? after + 1 : after);
    return true;
}

static bool mentions(const struct ast_expr *tree, const char *name)
{
    for (size_t i = 0; i < tree->args.count; i++)
        if (mentions(tree->args.items[i], name))
            return true;
    return tree->kind == AST_COLUMN && strcasecmp(tree->name, name) == 0;
}

/* The held_ functions give a reason why the column must stay as it is, or NULL. */
static const char *held_by_generation(const struct draft *draft, size_t index)
{
    const struct column_defs *columns = &draft->table->columns;
    struct arena *arena = draft->planner->arena;

    for (size_t i = 0; i < columns->count; i++) {
        const struct ast_expr *tree;

        if (columns->items[i].generated &&
            parse_expression(arena, text_of(columns->items[i].generated), &tree, draft->err) &&
            mentions(tree, columns->items[index].name))
            return arena_printf(arena, "\"%s\" is generated from it", columns->items[i].name);
    }
    return NULL;
}

static const char *held_by_layout(const struct table_def *table, const char *name)
{
    if (names_find(&table->partitioning.columns, name) != NOT_FOUND)
        return "it is a partition column";
    if (names_find(&table->storage.hash_columns, name) != NOT_FOUND)
        return "it is a bucket column";
    return NULL;
}

static const char *held_by_use(const struct draft *draft, size_t index)
{
    return index == table_sequence_column(draft->table) ? "it is the sequence column"
                                                        : held_by_generation(draft, index);
}

static const char *held_as_key(const struct table_def *table)
{
    if (table->model == MODEL_UNIQUE)
        return "it is part of the UNIQUE KEY";
    for (size_t i = 0; i < table->columns.count; i++) {
        enum merge_rule rule = table->columns.items[i].merge;

        if (rule == MERGE_REPLACE || rule == MERGE_REPLACE_IF_NOT_NULL)
            return "rows would merge, and nothing tells which of them REPLACE should keep";
    }
    return NULL;
}

/* With NULL for `to`, takes the name out. */
static void rename_among(struct names *names, const char *from, const char *to)
{
    size_t kept = 0;

    for (size_t i = 0; i < names->count; i++) {
        const char *name = strcasecmp(names->items[i], from) == 0 ? to : names->items[i];

        if (name)
            names->items[kept++] = name;
    }
    names->count = kept;
}

/* An index goes with its last column. */
static void rename_in_indexes(struct index_defs *indexes, const char *from, const char *to)
{
    size_t kept = 0;

    for (size_t i = 0; i < indexes->count; i++) {
        rename_among(&indexes->items[i].columns, from, to);
        if (indexes->items[i].columns.count)
            indexes->items[kept++] = indexes->items[i];
    }
    indexes->count = kept;
}

static void rename_in_clauses(struct table_def *table, const char *from, const char *to)
{
    rename_among(&table->keys, from, to);
    rename_among(&table->partitioning.columns, from, to);
    rename_among(&table->storage.hash_columns, from, to);
    rename_among(&table->storage.cluster_by, from, to);
    rename_in_indexes(&table->storage.indexes, from, to);
    rename_in_indexes(&table->storage.rollups, from, to);
    for (size_t i = 0; to && i < table->properties.count; i++) {
        struct property *property = &table->properties.items[i];

        if (strcasecmp(property->key, SEQUENCE_BY_COLUMN) == 0 &&
            strcasecmp(property->value, from) == 0)
            property->value = to;
    }
}

static bool add_column(struct draft *draft)
{
    struct column_defs *columns = &draft->table->columns;
    struct column_def column = draft->step->column;
    const size_t index = columns->count;
    size_t key_count = 0;
    const char *problem = NULL;

    if (index == MAX_COLUMNS)
        return error_set(draft->err, ERROR_LIMIT, "there are more columns than the limit of %d",
                         MAX_COLUMNS);
    if (column.not_null && column.default_kind == DEFAULT_NONE)
        problem = "it is NOT NULL, so the stored rows need a DEFAULT";
    if (column.generated || column.auto_increment)
        problem = "only CREATE TABLE makes a generated or AUTO_INCREMENT column";
    if (table_find_column(draft->table, column.name) != NOT_FOUND)
        problem = "the table has one of that name";
    if (column.is_key && table_was_copied(draft->table))
        problem = "the key of a copy stays as it is";
    if (!allow(draft, "add", column.name, problem))
        return false;
    while (key_count < index && columns->items[key_count].is_key)
        key_count++;
    column.is_key |= draft->table->model == MODEL_AGGREGATE && column.merge == MERGE_KEEP;
    *LIST_PUSH(draft->planner->arena, columns) = column;
    draft->sources[index] = NOT_FOUND;
    return place_column(draft, index, column.is_key ? key_count : index);
}

static bool drop_column(struct draft *draft)
{
    struct table_def *table = draft->table;
    const char *name = draft->step->name;
    size_t index;

    if (!find_column(draft, name, &index) ||
        !allow(draft, "drop", name, table->columns.count == 1 ? "it is the only one" : NULL) ||
        !allow(draft, "drop", name,
               table->columns.items[index].is_key ? held_as_key(table) : NULL) ||
        !allow(draft, "drop", name, held_by_layout(table, name)) ||
        !allow(draft, "drop", name, held_by_use(draft, index)))
        return false;
    rename_in_clauses(table, name, NULL);
    move_column(draft, index, --table->columns.count);
    return true;
}

static bool same_default(const struct column_def *a, const struct column_def *b)
{
    if (a->default_kind <= DEFAULT_NULL && b->default_kind <= DEFAULT_NULL)
        return true;
    return a->default_kind == b->default_kind &&
           (a->default_kind != DEFAULT_TEXT || text_equal(a->default_text, b->default_text));
}

/* What MODIFY failed to restate, or NULL. */
static const char *find_difference(const struct column_def *old, const struct column_def *new)
{
    if (new->is_key && !old->is_key)
        return "it cannot become a key";
    if (new->not_null && !old->not_null)
        return "it cannot become NOT NULL";
    if (new->merge != old->merge)
        return "its aggregation must be restated as it is";
    if (!same_default(old, new) || new->on_update_now != old->on_update_now)
        return "its DEFAULT and ON UPDATE must be restated as they are";
    if (new->auto_increment != old->auto_increment ||
        new->auto_increment_start != old->auto_increment_start)
        return "its AUTO_INCREMENT must be restated as it is";
    if (strcmp(old->generated ? old->generated : "", new->generated ? new->generated : "") != 0)
        return "what generates it must be restated as it is";
    return NULL;
}

static const char *held_to_type(const struct draft *draft, size_t index, const struct type *to)
{
    struct arena *arena = draft->planner->arena;
    const size_t source = draft->sources[index];
    const struct type *stored = source == NOT_FOUND ? to : draft->old->columns.items[source].type;

    if (type_equal(stored, to))
        return NULL;
    if (!(draft->follows_source ? type_can_follow : type_can_become)(stored, to) &&
        !(table_was_inferred(draft->old) && inferred_type_can_become(stored, to)))
        return arena_printf(arena, "%s cannot become %s", type_name(arena, stored),
                            type_name(arena, to));
    return draft->table->columns.items[index].generated ? "it is generated"
                                                        : held_by_use(draft, index);
}

static bool modify_column(struct draft *draft)
{
    struct column_def new = draft->step->column;
    size_t index;

    if (!find_column(draft, new.name, &index))
        return false;

    struct column_def *old = &draft->table->columns.items[index];

    if (!allow(draft, "modify", old->name, held_by_layout(draft->table, old->name)) ||
        !allow(draft, "modify", old->name, find_difference(old, &new)) ||
        !allow(draft, "modify", old->name, held_to_type(draft, index, new.type)))
        return false;
    new.name = old->name;
    new.is_key = old->is_key;
    new.comment = new.comment ? new.comment : old->comment;
    *old = new;
    return place_column(draft, index, index);
}

static bool rename_column(struct draft *draft)
{
    const char *from = draft->step->name, *to = draft->step->new_name;
    size_t index, other = table_find_column(draft->table, to);

    if (!find_column(draft, from, &index) ||
        !allow(draft, "rename", from,
               other != NOT_FOUND && other != index ? "the new name is taken" : NULL) ||
        !allow(draft, "rename", from, held_by_generation(draft, index)))
        return false;
    rename_in_clauses(draft->table, from, to);
    draft->table->columns.items[index].name = to;
    return true;
}

static bool order_columns(struct draft *draft)
{
    const struct names *order = &draft->step->order;
    const struct column_defs *columns = &draft->table->columns;

    for (size_t i = 0, index; i < order->count; i++) {
        if (!find_column(draft, order->items[i], &index) ||
            !allow(draft, "place", order->items[i], index < i ? "it is listed twice" : NULL))
            return false;
        move_column(draft, index, i);
    }
    return order->count == columns->count ||
           allow(draft, "place", columns->items[order->count].name, "ORDER BY leaves it out");
}

static bool add_partition(struct draft *draft)
{
    *LIST_PUSH(draft->planner->arena, &draft->table->partitioning.partitions) =
        draft->step->partition;
    return partitioning_define(draft->planner, draft->table, draft->err);
}

static bool drop_partition(struct draft *draft)
{
    struct partition_defs *partitions = &draft->table->partitioning.partitions;
    const char *name = draft->step->name;
    const struct ast_partitions clause = { .names = { &name, 1 } };
    const struct partition_set *set;
    size_t index = partitions_find(partitions, name);

    if (index != NOT_FOUND)
        memmove(partitions->items + index, partitions->items + index + 1,
                (--partitions->count - index) * sizeof *partitions->items);
    /* One that this statement added has no rows, and one that its rows made is not listed. */
    if (!partition_set_make(draft->planner, draft->old, &clause, draft->step->at, &set, draft->err))
        return index != NOT_FOUND || draft->step->if_exists;
    *LIST_PUSH(draft->planner->arena, &draft->dropped.names) = name;
    return true;
}

static bool is_about_partitions(const struct ast_alteration *step)
{
    return step->kind == ALTER_ADD_PARTITION || step->kind == ALTER_DROP_PARTITION;
}

static bool take_step(struct draft *draft, const struct ast_alteration *first)
{
    static bool (*const steps[])(struct draft *) = {
        [ALTER_ADD_COLUMN] = add_column,         [ALTER_DROP_COLUMN] = drop_column,
        [ALTER_MODIFY_COLUMN] = modify_column,   [ALTER_RENAME_COLUMN] = rename_column,
        [ALTER_ORDER_BY] = order_columns,        [ALTER_ADD_PARTITION] = add_partition,
        [ALTER_DROP_PARTITION] = drop_partition,
    };
    const struct ast_alteration *step = draft->step;

    if (is_about_partitions(step) != is_about_partitions(first))
        return error_at(draft->err, step->at,
                        "one ALTER TABLE changes columns or partitions, not both");
    if (is_about_partitions(step) && draft->table->partitioning.kind == PARTITION_NONE)
        return error_at(draft->err, step->at, "table \"%s\" is not partitioned",
                        draft->table->name);
    return steps[step->kind](draft) || error_locate(draft->err, step->at);
}

static bool finish(struct draft *draft, struct altered_table *out)
{
    struct arena *arena = draft->planner->arena;
    struct table_def *table = draft->table;
    const size_t visible = table->columns.count;

    table->model_written = true;
    if (!table_was_copied(table)) {
        table->keys = (struct names){ 0 };
        for (size_t i = 0; i < visible; i++)
            if (table->columns.items[i].is_key)
                *LIST_PUSH(arena, &table->keys) = table->columns.items[i].name;
    }
    if (!table_define(draft->planner, table, draft->err))
        return error_locate(draft->err, table->at);
    draft->sources[visible] = table_find_column(draft->old, SEQUENCE_COLUMN);
    *out = (struct altered_table){
        .table = table,
        .sources = arena_copy(arena, draft->sources, table->columns.count * sizeof(size_t)),

        .dropped = draft->dropped,
    };
    return true;
}

bool table_alter(const struct planner *planner, const struct table_def *table,
                 const struct ast_alterations *alterations, enum alter_cause cause,
                 struct altered_table *out, struct lade_error *err)
{
    const struct ast_alteration *first = alterations->items;
    struct draft draft = {
        .planner = planner, .old = table, .follows_source = cause == ALTER_BY_SYNC, .err = err
    };

    if (!table_draft(planner, table, first ? first->at : table->at, &draft.table, err))
        return false;
    if (table->columns.items[table->columns.count - 1].hidden)
        draft.table->columns.count--;
    for (size_t i = 0; i < draft.table->columns.count; i++)
        draft.sources[i] = i;
    for (size_t i = 0; i < alterations->count; i++) {
        draft.step = &alterations->items[i];
        if (!take_step(&draft, first))
            return false;
    }
    return finish(&draft, out);
}
