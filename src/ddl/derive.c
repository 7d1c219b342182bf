#include "ddl/derive.h"

#include "catalog/table/define.h"
#include "grammar/print.h"
#include "query/plan/select.h"

bool table_copy(const struct planner *planner, const struct table_def *original, const char *name,
                struct location at, struct table_def **out, struct lade_error *err)
{
    struct buffer sql = { 0 };

    if (original->foreign) {
        error_set(err, ERROR_UNSUPPORTED, "table \"%s\" was not created by lade", original->name);
        error_hint(err, "Use the target's own tools, or CREATE TABLE ... AS SELECT.");
        return error_locate(err, at);
    }
    print_table(&sql, original);
    if (!table_from_sql(planner, buffer_finish(&sql, planner->arena).bytes, out, err))
        return false;
    (*out)->name = name;
    (*out)->at = at;
    return table_define(planner, *out, err);
}

const struct type *storable_type(struct arena *arena, const struct type *type)
{
    if (type_is_decimal(type))
        return type_decimal(arena, type->precision, type->scale);
    if (type->kind == TYPE_NULL || type->kind == TYPE_NUMBER)
        return type_of(type->kind == TYPE_NULL ? TYPE_STRING : TYPE_DECIMAL);
    if (!type_is_nested(type))
        return type;

    struct type *nested = ARENA_NEW(arena, struct type);

    nested->kind = type->kind;
    for (size_t i = 0; i < type->members.count; i++) {
        const struct field *member = &type->members.items[i];
        const struct type *storable = storable_type(arena, member->type);

        *LIST_PUSH(arena, &nested->members) = (struct field){ member->name, storable };
    }
    return nested;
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
