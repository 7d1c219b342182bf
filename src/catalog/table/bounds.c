#include "catalog/table/bounds.h"

#include "catalog/table/columns.h"

struct partition_key partition_key_of(const struct table_def *table, struct arena *arena)
{
    const struct names *names = &table->partitioning.columns;
    struct partition_key key = { table, names->count, ARENA_ARRAY(arena, size_t, names->count) };

    for (size_t i = 0; i < key.count; i++)
        key.columns[i] = table_find_column(table, names->items[i]);
    return key;
}

bool edges_read(const struct planner *planner, const struct partition_key *key,
                const struct bounds *bounds, struct location at, const struct edge **out,
                struct lade_error *err)
{
    struct edge *edges = ARENA_ARRAY(planner->arena, struct edge, key->count);
    bool is_list = key->table->partitioning.kind == PARTITION_LIST;

    *out = edges;
    if (bounds->count > key->count || (is_list && bounds->count < key->count))
        return error_at(err, at, "a bound has %zu value%s, but the table is partitioned by %zu",
                        bounds->count, plural(bounds->count), key->count);
    for (size_t i = 0; i < bounds->count; i++) {
        const struct bound *bound = &bounds->items[i];

        edges[i].is_greatest = bound->kind == BOUND_MAXVALUE;
        if (is_list && edges[i].is_greatest)
            return error_at(err, at, "MAXVALUE cannot be in the list of a partition");
        if (bound->kind == BOUND_TEXT &&
            !column_read_constant(planner, key_column(key, i), "bound", bound->text, at,
                                  &edges[i].value, err))
            return false;
    }
    return true;
}

struct bounds edges_write(const struct partition_key *key, const struct edge *edges,
                          struct arena *arena)
{
    struct bounds bounds = { 0 };

    for (size_t i = 0; i < key->count; i++) {
        struct bound *bound = LIST_PUSH(arena, &bounds);
        struct buffer text = { 0 };

        if (edges[i].value.valid) {
            value_print(&text, key_column(key, i)->type, &edges[i].value);
            *bound = (struct bound){ BOUND_TEXT, buffer_finish(&text, arena) };
        } else {
            bound->kind = edges[i].is_greatest ? BOUND_MAXVALUE : BOUND_NULL;
        }
    }
    return bounds;
}

int edges_compare(const struct partition_key *key, const struct edge *a, const struct edge *b)
{
    for (size_t i = 0; i < key->count; i++) {
        if (a[i].is_greatest || b[i].is_greatest)
            return a[i].is_greatest - b[i].is_greatest;

        int order = value_compare(key_column(key, i)->type, &a[i].value, &b[i].value);

        if (order)
            return order;
    }
    return 0;
}

bool extents_add(const struct planner *planner, const struct partition_key *key,
                 const struct partition_def *partition, struct extents *extents,
                 struct lade_error *err)
{
    const bool is_list = partition->values.count > 0;

    for (size_t i = 0; i < (is_list ? partition->values.count : 1); i++) {
        const struct bounds *lower = is_list ? &partition->values.items[i] : &partition->lower;
        struct extent *extent = LIST_PUSH(planner->arena, extents);

        extent->partition = partition;
        if (!edges_read(planner, key, lower, partition->at, &extent->lower, err) ||
            (!is_list &&
             !edges_read(planner, key, &partition->upper, partition->at, &extent->upper, err)))
            return false;
    }
    return true;
}

static int compare_extents(const void *a, const void *b, void *key)
{
    return edges_compare(key, ((const struct extent *)a)->lower, ((const struct extent *)b)->lower);
}

void extents_sort(const struct partition_key *key, struct extents *extents)
{
    struct partition_key context = *key;

    if (extents->count)
        qsort_r(extents->items, extents->count, sizeof *extents->items, compare_extents, &context);
}

const struct extent *extents_find(const struct partition_key *key, const struct extents *sorted,
                                  const struct edge *row)
{
    size_t low = 0, high = sorted->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct extent *extent = &sorted->items[middle];
        int order = edges_compare(key, row, extent->lower);

        if (order < 0)
            high = middle;
        else if (order == 0 || (extent->upper && edges_compare(key, row, extent->upper) < 0))
            return extent;
        else
            low = middle + 1;
    }
    return NULL;
}
