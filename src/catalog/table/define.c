#include "catalog/table/define.h"

#include <stdio.h>
#include <strings.h>

#include "catalog/table/columns.h"
#include "catalog/table/partitioning.h"
#include "grammar/parser.h"
#include "grammar/print.h"

#define RESERVED_PREFIX "lade_"
#define FUNCTION_COLUMN "function_column."

/* A copy has the name of its source, unless lade keeps its records under that. */
static bool has_reserved_name(const struct table_def *table)
{
    char quoted[64];

    if (strncasecmp(table->name, RESERVED_PREFIX, strlen(RESERVED_PREFIX)) != 0)
        return false;
    snprintf(quoted, sizeof quoted, "'%s'", table->name);
    return !table_was_copied(table) || strcasestr(RECORD_TABLES, quoted);
}

static bool check_kind(const struct table_def *table, struct lade_error *err)
{
    const char *engine = table->storage.engine;

    if (has_reserved_name(table))
        return error_at(err, table->at, "names of tables that start with %s are reserved",
                        RESERVED_PREFIX);
    if (engine && strcasecmp(engine, "OLAP") != 0) {
        error_set(err, ERROR_UNSUPPORTED, "ENGINE=%s is not supported", engine);
        error_hint(err, "Bind the database to its target with PROPERTIES (\"target\" = \"URL\").");
        return error_locate(err, table->at);
    }
    return true;
}

/* Any storage property is kept, so refuse those that were surely meant to have an effect. */
static bool check_property(struct property *property, struct lade_error *err)
{
    static const char *const known[] = { SEQUENCE_BY_COLUMN, SEQUENCE_BY_TYPE, NULL };
    const struct properties alone = { property, 1 };
    struct suggestion sequence = { .typed = property->key };

    suggestion_offer(&sequence, SEQUENCE_BY_COLUMN);
    if (sequence.nearest ||
        strncasecmp(property->key, FUNCTION_COLUMN, strlen(FUNCTION_COLUMN)) == 0)
        return properties_check_known(&alone, (const char *const *const[]){ known, NULL }, err);
    if (strcasecmp(property->key, "on_conflict") == 0) {
        error_at(err, property->at, "\"on_conflict\" is not a property of a table");
        return error_hint(err, "Put it in the PROPERTIES of each load.");
    }
    if (property_shown(property) != property->value)
        return error_at(err, property->at, "a table cannot keep the secret \"%s\"", property->key);
    return true;
}

/* Without a KEY clause, the columns say which are keys. */
static void infer_keys(struct arena *arena, struct table_def *table)
{
    const struct column_defs *columns = &table->columns;
    size_t aggregated = 0;

    while (aggregated < columns->count && columns->items[aggregated].merge == MERGE_KEEP)
        aggregated++;
    table->model = aggregated < columns->count ? MODEL_AGGREGATE : MODEL_DUPLICATE;
    for (size_t i = 0; i < columns->count; i++)
        if (columns->items[i].is_key || (table->model == MODEL_AGGREGATE && i < aggregated))
            *LIST_PUSH(arena, &table->keys) = columns->items[i].name;
}

static bool mark_keys(struct table_def *table, struct lade_error *err)
{
    if (table->model != MODEL_DUPLICATE && !table->keys.count)
        return error_at(err, table->at, "table \"%s\" needs a key column before its other columns",
                        table->name);
    for (size_t i = 0; i < table->keys.count; i++) {
        size_t index = table_find_column(table, table->keys.items[i]);

        if (index == NOT_FOUND)
            return table_refuse_column(table, table->keys.items[i], table->at, err);

        struct column_def *column = &table->columns.items[index];

        if (names_find(&table->keys, column->name) < i)
            return error_at(err, column->at, "key column \"%s\" is listed twice", column->name);
        if (index != i && !table_was_copied(table)) {
            error_at(err, column->at, "key column \"%s\" must be column %zu of the table, not %zu",
                     column->name, i + 1, index + 1);
            return error_hint(err, "Key columns come first, in the order of the KEY clause.");
        }
        column->is_key = true;
        table->keys.items[i] = column->name;
    }
    for (size_t i = 0; i < table->columns.count; i++)
        if (table->columns.items[i].is_key &&
            names_find(&table->keys, table->columns.items[i].name) == NOT_FOUND)
            return error_at(err, table->columns.items[i].at,
                            "column \"%s\" is marked KEY, but is not in the KEY clause",
                            table->columns.items[i].name);
    return true;
}

static bool check_columns_exist(const struct table_def *table, const struct names *names,
                                struct location at, struct lade_error *err)
{
    for (size_t i = 0; i < names->count; i++)
        if (table_find_column(table, names->items[i]) == NOT_FOUND)
            return table_refuse_column(table, names->items[i], at, err);
    return true;
}

static bool check_indexes(const struct table_def *table, const struct index_defs *indexes,
                          struct lade_error *err)
{
    for (size_t i = 0; i < indexes->count; i++)
        if (!check_columns_exist(table, &indexes->items[i].columns, indexes->items[i].at, err))
            return false;
    return true;
}

static bool check_storage(const struct table_def *table, struct lade_error *err)
{
    const struct storage_clauses *storage = &table->storage;

    for (size_t i = 0; i < table->properties.count; i++)
        if (!check_property(&table->properties.items[i], err))
            return false;
    return check_columns_exist(table, &storage->cluster_by, table->at, err) &&
           check_columns_exist(table, &storage->hash_columns, table->at, err) &&
           check_indexes(table, &storage->indexes, err) &&
           check_indexes(table, &storage->rollups, err);
}

static bool can_be_sequence(const struct type *type)
{
    return type_is_integer(type) || type_is_temporal(type);
}

static bool check_sequence_column(const struct table_def *table, const struct property *property,
                                  struct lade_error *err)
{
    size_t index = table_find_column(table, property->value);

    if (index == NOT_FOUND)
        return table_refuse_column(table, property->value, property->at, err);

    const struct column_def *column = &table->columns.items[index];

    if (column->is_key || !can_be_sequence(column->type))
        return property_refuse(property, "an integer, DATE or DATETIME column that is no key", err);
    return true;
}

static bool add_sequence_column(struct arena *arena, struct table_def *table,
                                const struct property *property, struct lade_error *err)
{
    const struct type *type;

    if (!parse_type(arena, text_of(property->value), &type, err) || !can_be_sequence(type))
        return property_refuse(property, "an integer type, DATE or DATETIME", err);
    *LIST_PUSH(arena, &table->columns) = (struct column_def){
        .name = SEQUENCE_COLUMN, .type = type, .hidden = true, .at = property->at
    };
    return true;
}

static bool define_sequence(struct arena *arena, struct table_def *table, struct lade_error *err)
{
    const struct property *by_column = property_find(&table->properties, SEQUENCE_BY_COLUMN);
    const struct property *by_type = property_find(&table->properties, SEQUENCE_BY_TYPE);

    if (!by_column && !by_type)
        return true;
    if (by_column && by_type)
        return error_at(err, by_type->at, "a table takes \"%s\" or \"%s\", not both",
                        SEQUENCE_BY_COLUMN, SEQUENCE_BY_TYPE);
    if (table->model != MODEL_UNIQUE)
        return error_at(err, (by_column ? by_column : by_type)->at,
                        "a sequence column needs a UNIQUE KEY table");
    return by_column ? check_sequence_column(table, by_column, err)
                     : add_sequence_column(arena, table, by_type, err);
}

bool table_complete(const struct planner *planner, struct table_def *table, struct lade_error *err)
{
    struct column_defs *columns = &table->columns;

    if (columns->count && columns->items[columns->count - 1].hidden)
        columns->count--;
    if (!table->keys.count && !table->model_written)
        infer_keys(planner->arena, table);
    if (!check_kind(table, err) || !mark_keys(table, err))
        return false;
    for (size_t i = 0; i < columns->count; i++)
        if (!column_define(planner, table, i, err))
            return false;
    return check_storage(table, err) && partitioning_define(planner, table, err) &&
           define_sequence(planner->arena, table, err);
}

/* A query or a variable can bring in what no statement may hold, such as too many columns. */
static bool check_reads_back(const struct table_def *table, struct lade_error *err)
{
    struct arena scratch = { 0 };
    struct buffer sql = { 0 };
    struct script script;

    print_table(&sql, table);
    bool ok = parse_script(&scratch, NULL, buffer_text(&sql), NULL, &script, err) ||
              error_add_place(err, "the definition of table \"%s\"", table->name);

    buffer_free(&sql);
    arena_free(&scratch);
    return ok;
}

bool table_define(const struct planner *planner, struct table_def *table, struct lade_error *err)
{
    return table_complete(planner, table, err) && check_reads_back(table, err);
}

bool table_from_sql(const struct planner *planner, const char *sql, struct table_def **out,
                    struct lade_error *err)
{
    struct script script;

    if (!parse_script(planner->arena, NULL, text_of(sql), NULL, &script, err))
        return error_add_place(err, "the stored definition of a table");
    if (script.count != 1 || !script.items[0].table || script.items[0].select)
        return error_set(err, ERROR_DATA, "the stored definition of a table is no CREATE TABLE");
    *out = script.items[0].table;
    return table_complete(planner, *out, err) ||
           error_add_place(err, "the stored definition of table \"%s\"", (*out)->name);
}

size_t table_sequence_column(const struct table_def *table)
{
    const char *name = property_string(&table->properties, SEQUENCE_BY_COLUMN);

    if (property_find(&table->properties, SEQUENCE_BY_TYPE))
        name = SEQUENCE_COLUMN;
    return name ? table_find_column(table, name) : NOT_FOUND;
}
