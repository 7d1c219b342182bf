#include "inputs/sync/shape.h"

#include <strings.h>

#include "catalog/table/drift.h"

size_t shape_find_carried(const struct sync *sync, const char *name)
{
    for (size_t i = 0; i < sync->carried.count; i++)
        if (strcasecmp(sync->carried.items[i].name, name) == 0)
            return i;
    return NOT_FOUND;
}

static const char *carried_name(const struct sync *sync, const char *column)
{
    for (size_t i = 0; i < sync->carried.count; i++)
        if (sync_origin(sync, i) && strcasecmp(sync_origin(sync, i)->name, column) == 0)
            return sync->carried.items[i].name;
    return NULL;
}

/* The names that the source's columns are carried by. False unless each is carried as it is. */
static bool carried_names(const struct sync *sync, const struct names *columns, struct names *out)
{
    *out = (struct names){ 0 };
    for (size_t i = 0; i < columns->count; i++) {
        const char *name = carried_name(sync, columns->items[i]);

        if (!name)
            return false;
        *LIST_PUSH(sync->planner->arena, out) = name;
    }
    return true;
}

static const struct plain_indexes *source_indexes(const struct sync *sync)
{
    return &(sync->source.real ? sync->source.real : sync->source.def)->indexes;
}

static bool takes_no_null(const struct table_def *table, const struct names *columns)
{
    for (size_t i = 0; i < columns->count; i++) {
        const size_t index = table_find_column(table, columns->items[i]);

        if (index == NOT_FOUND || !table->columns.items[index].not_null)
            return false;
    }
    return true;
}

static bool can_be_key(const struct sync *sync, const struct plain_index *index)
{
    return index->is_unique && takes_no_null(sync->source.def, &index->columns);
}

static bool is_among(const struct sync *sync, const struct names *of_source,
                     const struct names *carried)
{
    struct names names;

    if (!carried_names(sync, of_source, &names))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (names_find(carried, names.items[i]) == NOT_FOUND)
            return false;
    return true;
}

/* Only lade takes NULL for a value of a key. SQLite lets any number of rows have it there. */
static bool has_key(const struct sync *sync)
{
    const struct table_def *source = sync->source.def;

    if (source->model == MODEL_DUPLICATE)
        return false;
    return !sync->statement->sync.is_database || !source->foreign ||
           takes_no_null(source, &source->keys);
}

/* Whether the source has no two rows that agree in these carried columns. */
static bool is_unique(const struct sync *sync, const struct names *columns)
{
    const struct plain_indexes *indexes = source_indexes(sync);

    for (size_t i = 0; i < indexes->count; i++)
        if (can_be_key(sync, &indexes->items[i]) &&
            is_among(sync, &indexes->items[i].columns, columns))
            return true;
    return has_key(sync) && is_among(sync, &sync->source.def->keys, columns);
}

bool shape_has_source_key(const struct sync *sync, const struct table_def *table)
{
    return table->model == MODEL_UNIQUE && is_unique(sync, &table->keys);
}

static bool read_keys(const struct sync *sync, const struct property *named, struct names *keys,
                      struct lade_error *err)
{
    *keys = names_split(named->value, sync->planner->arena);
    for (size_t i = 0; i < keys->count; i++)
        if (shape_find_carried(sync, keys->items[i]) == NOT_FOUND)
            return error_at(err, named->at,
                            "the key \"%s\" is not among the columns that are carried",
                            keys->items[i]);
    return true;
}

bool shape_keys(const struct sync *sync, struct names *out, struct lade_error *err)
{
    const struct property *named = property_find(&sync->statement->properties, "keys");
    const struct plain_indexes *indexes = source_indexes(sync);
    const struct names *own = &sync->source.def->keys;

    *out = (struct names){ 0 };
    if (sync->keys) {
        *out = *sync->keys;
        return true;
    }
    if (named)
        return read_keys(sync, named, out, err);
    if (has_key(sync) && !carried_names(sync, own, out)) {
        error_at(err, sync->statement->at, "the source's key column \"%s\" is not carried as it is",
                 own->items[out->count]);
        return error_hint(err, "Name the destination's in the property \"keys\"; an empty one "
                               "gives a table without.");
    }
    for (size_t i = 0; sync->statement->sync.is_database && !out->count && i < indexes->count; i++)
        if (can_be_key(sync, &indexes->items[i]) &&
            !carried_names(sync, &indexes->items[i].columns, out))
            *out = (struct names){ 0 };
    return true;
}

/*
 * In most databases an index takes a name that a table could have. One from another kind may be
 * unique only within its table, and be that of a table which is yet to be made.
 */
static const char *name_index(const struct sync *sync, const char *name)
{
    const char *table = sync->statement->name.name;

    if (sync->is_same_kind || (strcasestr(name, table) && strchr(name, '_')))
        return name;
    return arena_printf(sync->planner->arena, "%s_%s", table, name);
}

struct plain_indexes shape_indexes(const struct sync *sync, const struct names *keys)
{
    const struct plain_indexes *all = source_indexes(sync);
    struct plain_index key = { .columns = *keys, .is_unique = true };
    struct plain_indexes indexes = { 0 };

    for (size_t i = 0; sync->statement->sync.is_database && i < all->count; i++) {
        struct plain_index index = { name_index(sync, all->items[i].name),
                                     .is_unique = all->items[i].is_unique };

        if (carried_names(sync, &all->items[i].columns, &index.columns) &&
            !indexes_find_like(&(struct plain_indexes){ &key, 1 }, &index) &&
            !indexes_find_like(&indexes, &index))
            *LIST_PUSH(sync->planner->arena, &indexes) = index;
    }
    return indexes;
}

bool shape_has_own_type(const struct sync *sync, const struct column_def *column)
{
    struct arena *arena = sync->planner->arena;

    return column->declared && sync->target->methods->declare_type &&
           !drift_type_matches(sync->target, column, storable_type(arena, column->type));
}

/* No DECIMAL holds every NUMBER, but text does. */
static const struct type *lossless_type(struct arena *arena, const struct type *type)
{
    if (type->kind == TYPE_NUMBER && !type->precision)
        return type_of(TYPE_STRING);
    if (type->kind == TYPE_ARRAY)
        return type_array(arena, lossless_type(arena, type_of_item(type, 0)));
    return storable_type(arena, type);
}

/* The origin as its database describes it, unless lade's definition says more, as of a STRUCT. */
static const struct column_def *described(const struct sync *sync, const struct column_def *origin)
{
    const struct table_def *table = sync->source.real;
    const struct column_def *real = table ? drift_real_column(table, origin->name) : NULL;

    return !origin->declared && real && type_equal(real->type, origin->type) ? real : origin;
}

static bool is_indexed(const struct table_def *table, const char *name)
{
    for (size_t i = 0; i < table->indexes.count; i++)
        if (names_find(&table->indexes.items[i].columns, name) != NOT_FOUND)
            return true;
    return names_find(&table->keys, name) != NOT_FOUND;
}

bool shape_column(const struct sync *sync, size_t index, const struct table_def *table,
                  struct column_def *out, struct names *warnings, struct lade_error *err)
{
    const struct field *field = &sync->carried.items[index];
    const struct column_def *origin = sync_origin(sync, index);
    const struct target_methods *methods = sync->target->methods;
    struct arena *arena = sync->planner->arena;

    *out = (struct column_def){ field->name, field->type, .at = sync->statement->at };
    if (methods->check_name && !methods->check_name(field->name, err))
        return false;
    /* An old destination may keep instants as DATETIME, and so have the column carried as that. */
    if (!origin || !type_equal(field->type, storable_type(arena, origin->type))) {
        out->not_null = origin && origin->not_null;
        return true;
    }
    const struct column_origin request = { described(sync, origin), sync->source_kind,
                                           sync->is_same_kind, is_indexed(table, field->name),
                                           warnings };

    out->not_null = origin->not_null;
    out->type = lossless_type(arena, origin->type);
    if (sync->is_same_kind && request.column->declared) {
        column_take_type(out, request.column);
        out->as_stored = true;
    }
    if (methods->choose_type && !methods->choose_type(sync->target, &request, arena, out, err))
        return false;
    out->as_stored &= out->declared != NULL;
    return true;
}
