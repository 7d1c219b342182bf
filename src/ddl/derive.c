#include "ddl/derive.h"

#include "catalog/table/define.h"
#include "query/plan/select.h"

/* Gives a list items of its own. They are pushed, so that the list can still grow. */
#define UNSHARE(arena, list)                                                                       \
    do {                                                                                           \
        __typeof__(*(list)) shared = *(list);                                                      \
                                                                                                   \
        (list)->count = 0;                                                                         \
        for (size_t item = 0; item < shared.count; item++)                                         \
            *LIST_PUSH(arena, list) = shared.items[item];                                          \
    } while (0)

/* A type that another program gave the original becomes the copy's own definition. */
static void define_types(struct arena *arena, struct column_defs *columns)
{
    for (size_t i = 0; i < columns->count; i++) {
        struct column_def *column = &columns->items[i];

        if (column->declared)
            column_take_type(column,
                             &(struct column_def){ .type = storable_type(arena, column->type) });
    }
}

static void unshare_indexes(struct arena *arena, struct index_defs *indexes)
{
    UNSHARE(arena, indexes);
    for (size_t i = 0; i < indexes->count; i++)
        UNSHARE(arena, &indexes->items[i].columns);
}

static void unshare_partitioning(struct arena *arena, struct partitioning *partitioning)
{
    UNSHARE(arena, &partitioning->columns);
    UNSHARE(arena, &partitioning->partitions);
    for (size_t i = 0; i < partitioning->partitions.count; i++)
        UNSHARE(arena, &partitioning->partitions.items[i].values);
}

/* Every list that defining or altering a table writes to is new. Names and types are shared. */
static struct table_def *copy_definition(struct arena *arena, const struct table_def *original)
{
    struct table_def *copy = arena_copy(arena, original, sizeof *original);

    UNSHARE(arena, &copy->columns);
    UNSHARE(arena, &copy->keys);
    unshare_partitioning(arena, &copy->partitioning);
    unshare_indexes(arena, &copy->storage.indexes);
    unshare_indexes(arena, &copy->storage.rollups);
    UNSHARE(arena, &copy->storage.cluster_by);
    UNSHARE(arena, &copy->storage.hash_columns);
    UNSHARE(arena, &copy->properties);
    return copy;
}

bool table_draft(const struct planner *planner, const struct table_def *original,
                 struct location at, struct table_def **out, struct lade_error *err)
{
    if (original->foreign) {
        error_set(err, ERROR_UNSUPPORTED, "table \"%s\" was not created by lade", original->name);
        error_hint(err, "Use the target's own tools, or CREATE TABLE ... AS SELECT.");
        return error_locate(err, at);
    }
    *out = copy_definition(planner->arena, original);
    (*out)->at = at;
    return true;
}

bool table_copy(const struct planner *planner, const struct table_def *original, const char *name,
                struct location at, struct table_def **out, struct lade_error *err)
{
    if (!table_draft(planner, original, at, out, err))
        return false;
    (*out)->name = name;
    define_types(planner->arena, &(*out)->columns);
    return table_define(planner, *out, err);
}

bool table_define_from_query(const struct planner *planner, struct table_def *table,
                             const struct fields *results, struct lade_error *err)
{
    const struct column_defs named = table->columns;

    if (named.count && named.count != results->count)
        return error_at(err, table->at, "the table names %zu columns, but the query has %zu",
                        named.count, results->count);
    table->columns = (struct column_defs){ 0 };
    for (size_t i = 0; i < results->count; i++) {
        const struct column_def column = {
            .name = named.count ? named.items[i].name : results->items[i].name,
            .type = storable_type(planner->arena, results->items[i].type),
            .at = table->at,
        };

        if (strcmp(results->items[i].name, NO_FILE_COLUMN) == 0) {
            error_at(err, table->at, "no file with rows matches, so the columns are unknown");
            return error_hint(err, "Correct the path, or name the columns with \"csv_schema\".");
        }
        if (!*column.name)
            return error_at(err, table->at, "column %zu of the query needs a name", i + 1);
        *LIST_PUSH(planner->arena, &table->columns) = column;
    }
    return table_define(planner, table, err);
}
