#include "catalog/table/partitioning.h"

#include <strings.h>

#include "catalog/table/series.h"

size_t partitions_find(const struct partition_defs *partitions, const char *name)
{
    for (size_t i = 0; i < partitions->count; i++)
        if (strcasecmp(partitions->items[i].name, name) == 0)
            return i;
    return NOT_FOUND;
}

static bool define_column(const struct planner *planner, struct table_def *table, size_t position,
                          struct lade_error *err)
{
    const struct names *names = &table->partitioning.columns;
    const char *unit = table->partitioning.truncated_to;
    size_t index = table_find_column(table, names->items[position]);

    if (index == NOT_FOUND)
        return table_refuse_column(table, names->items[position], table->at, err);

    const struct column_def *column = &table->columns.items[index];
    const struct type *type = column->type;

    if (names_find(names, column->name) != position)
        return error_at(err, column->at, "partition column \"%s\" is listed twice", column->name);
    if (type_is_real(type) || type_is_json(type) || type_is_nested(type))
        return error_at(err, column->at, "%s column \"%s\" cannot be a partition column",
                        type_name(planner->arena, type), column->name);
    if (table->model != MODEL_DUPLICATE && !column->is_key)
        return error_at(err, column->at, "partition column \"%s\" must be a key", column->name);
    if (unit && !series_has_unit(type, unit))
        return error_at(err, column->at, "%s column \"%s\" cannot be truncated to \"%s\"",
                        type_name(planner->arena, type), column->name, unit);
    names->items[position] = column->name;
    return true;
}

static bool define_automatic(struct table_def *table, struct lade_error *err)
{
    struct partitioning *partitioning = &table->partitioning;
    bool is_dynamic = false, is_range = partitioning->kind == PARTITION_RANGE;

    if (!property_bool(&table->properties, "dynamic_partition.enable", &is_dynamic, err))
        return false;
    if (partitioning->truncated_to && !is_range)
        return error_at(err, table->at, "date_trunc() needs PARTITION BY RANGE");
    if (partitioning->automatic && is_range && !partitioning->truncated_to && !is_dynamic) {
        error_at(err, table->at, "AUTO PARTITION BY RANGE needs a unit of time");
        return error_hint(err, "Write RANGE (date_trunc(column, 'month')), for one.");
    }
    partitioning->automatic |= is_dynamic || partitioning->truncated_to;
    return true;
}

/* Expands each series, and leaves out what IF NOT EXISTS finds there already. */
static bool list_partitions(const struct planner *planner, const struct partition_key *key,
                            struct partition_defs *out, struct lade_error *err)
{
    const struct partitioning *partitioning = &key->table->partitioning;
    const bool is_list = partitioning->kind == PARTITION_LIST;

    for (size_t i = 0; i < partitioning->partitions.count; i++) {
        const struct partition_def *partition = &partitioning->partitions.items[i];

        if (is_list != (partition->values.count > 0))
            return error_at(err, partition->at, "the table is partitioned by %s",
                            is_list ? "LIST, so a partition takes VALUES IN (...)"
                                    : "RANGE, so a partition cannot take VALUES IN (...)");
        if (!partition->name && !series_expand(planner, key, partition, out, err))
            return false;
        if (partition->name &&
            (!partition->if_not_exists || partitions_find(out, partition->name) == NOT_FOUND))
            *LIST_PUSH(planner->arena, out) = *partition;
        if (out->count > MAX_PARTITIONS) {
            error_set(err, ERROR_LIMIT, "there are more partitions than the limit of %d",
                      MAX_PARTITIONS);
            error_hint(err, "Use wider ranges, or AUTO PARTITION.");
            return error_locate(err, partition->at);
        }
    }
    return true;
}

/* Equal names keep their order, so that the error points at the later one. */
static int compare_names(const void *a, const void *b)
{
    const struct partition_def *x = *(const struct partition_def *const *)a;
    const struct partition_def *y = *(const struct partition_def *const *)b;
    int order = strcasecmp(x->name, y->name);

    return order ? order : (x > y) - (x < y);
}

static bool check_names(struct arena *arena, const struct partition_defs *partitions,
                        struct lade_error *err)
{
    const struct partition_def **sorted =
        ARENA_ARRAY(arena, const struct partition_def *, partitions->count);

    for (size_t i = 0; i < partitions->count; i++)
        sorted[i] = &partitions->items[i];
    qsort(sorted, partitions->count, sizeof *sorted, compare_names);
    for (size_t i = 1; i < partitions->count; i++)
        if (strcasecmp(sorted[i - 1]->name, sorted[i]->name) == 0)
            return error_at(err, sorted[i]->at, "there are two partitions named \"%s\"",
                            sorted[i]->name);
    return true;
}

/* LESS THAN starts where the nearest range below it ends, among those written before it. */
static void find_lower(const struct partition_key *key, struct extents *extents)
{
    struct extent *last = &extents->items[extents->count - 1];

    for (const struct extent *other = extents->items; other < last; other++)
        if (edges_compare(key, other->upper, last->upper) < 0 &&
            edges_compare(key, other->upper, last->lower) > 0)
            last->lower = other->upper;
}

/* Adds the partition's extents, and writes its bounds again from them. */
static bool define_bounds(const struct planner *planner, const struct partition_key *key,
                          struct partition_def *partition, struct extents *extents,
                          struct lade_error *err)
{
    const size_t first = extents->count;

    if (!extents_add(planner, key, partition, extents, err))
        return false;
    if (partition->values.count) {
        partition->values.count = 0;
        for (size_t i = first; i < extents->count; i++)
            *LIST_PUSH(planner->arena, &partition->values) =
                edges_write(key, extents->items[i].lower, planner->arena);
        return true;
    }

    const struct extent *range = &extents->items[first];

    if (!partition->lower.count)
        find_lower(key, extents);
    if (edges_compare(key, range->lower, range->upper) >= 0)
        return error_at(err, partition->at, "the range of partition \"%s\" is empty",
                        partition->name);
    partition->lower = edges_write(key, range->lower, planner->arena);
    partition->upper = edges_write(key, range->upper, planner->arena);
    return true;
}

static bool check_overlaps(const struct partition_key *key, const struct extents *sorted,
                           struct lade_error *err)
{
    for (size_t i = 1; i < sorted->count; i++) {
        const struct extent *a = &sorted->items[i - 1], *b = &sorted->items[i];
        const struct partition_def *earlier = MIN(a->partition, b->partition);
        const struct partition_def *later = MAX(a->partition, b->partition);

        if (a->upper ? edges_compare(key, a->upper, b->lower) <= 0
                     : edges_compare(key, a->lower, b->lower) != 0)
            continue;
        if (earlier == later)
            return error_at(err, later->at, "partition \"%s\" lists a value twice", later->name);
        return error_at(err, later->at, "partition \"%s\" overlaps partition \"%s\"", later->name,
                        earlier->name);
    }
    return true;
}

static bool define_partitions(const struct planner *planner, struct table_def *table,
                              struct lade_error *err)
{
    const struct partition_key key = partition_key_of(table, planner->arena);
    struct partition_defs written = { 0 }, rising = { 0 };
    struct extents extents = { 0 };

    if (!list_partitions(planner, &key, &written, err) ||
        !check_names(planner->arena, &written, err))
        return false;
    for (size_t i = 0; i < written.count; i++)
        if (!define_bounds(planner, &key, &written.items[i], &extents, err))
            return false;
    extents_sort(&key, &extents);
    if (!check_overlaps(&key, &extents, err))
        return false;
    for (size_t i = 0; i < extents.count && extents.items[i].upper; i++)
        *LIST_PUSH(planner->arena, &rising) = *extents.items[i].partition;
    table->partitioning.partitions = rising.count ? rising : written;
    return true;
}

bool partitioning_define(const struct planner *planner, struct table_def *table,
                         struct lade_error *err)
{
    const size_t column_count = table->partitioning.columns.count;

    if (table->partitioning.kind == PARTITION_NONE)
        return true;
    if (column_count > MAX_PARTITION_COLUMNS) {
        error_set(err, ERROR_LIMIT, "there are more partition columns than the limit of %d",
                  MAX_PARTITION_COLUMNS);
        return error_locate(err, table->at);
    }
    for (size_t i = 0; i < column_count; i++)
        if (!define_column(planner, table, i, err))
            return false;
    return define_automatic(table, err) && define_partitions(planner, table, err);
}
