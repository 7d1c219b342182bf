#include "catalog/table/census.h"

#include "catalog/table/series.h"

#define MAX_FOUND_PARTITIONS 100000

bool partition_map_make(const struct planner *planner, const struct table_def *table,
                        const struct partition_map **out, struct lade_error *err)
{
    struct partition_map *map = ARENA_NEW(planner->arena, struct partition_map);

    *out = map;
    map->key = partition_key_of(table, planner->arena);
    map->scan = (struct scan_request){ table, map->key.columns, .column_count = map->key.count };
    map->declared = table->partitioning.partitions;
    if (table->partitioning.kind == PARTITION_NONE)
        LIST_PUSH(planner->arena, &map->declared)->name = table->name;
    for (size_t i = 0; i < map->declared.count; i++)
        if (!extents_add(planner, &map->key, &map->declared.items[i], &map->extents, err))
            return false;
    extents_sort(&map->key, &map->extents);
    return true;
}

struct census census_start(const struct partition_map *map)
{
    struct census census = { .map = map };

    census.declared_rows = ARENA_ARRAY(&census.arena, uint64_t, map->declared.count);
    return census;
}

/* The count of the row's partition. If it has none yet, `start` and *place are for a new one. */
static uint64_t *find_count(const struct census *census, const struct column *columns, size_t row,
                            struct edge *start, size_t *place)
{
    const struct partition_map *map = census->map;

    for (size_t i = 0; i < map->key.count; i++)
        start[i] = (struct edge){ .value = column_get(&columns[i], row) };

    const struct extent *extent = extents_find(&map->key, &map->extents, start);

    if (extent)
        return &census->declared_rows[extent->partition - map->declared.items];
    series_start_period(&map->key, &start->value);
    *place = 0;
    for (size_t end = census->found.count; *place < end;) {
        size_t middle = *place + (end - *place) / 2;
        int order = edges_compare(&map->key, start, census->found.items[middle].start);

        if (order == 0)
            return &census->found.items[middle].rows;
        if (order < 0)
            end = middle;
        else
            *place = middle + 1;
    }
    return NULL;
}

static bool add_found(struct census *census, const struct edge *start, size_t place,
                      struct lade_error *err)
{
    const struct partition_key *key = &census->map->key;
    struct edge *kept = ARENA_ARRAY(&census->arena, struct edge, key->count);

    if (census->found.count == MAX_FOUND_PARTITIONS) {
        error_set(err, ERROR_LIMIT, "the rows make more partitions of \"%s\" than the limit of %d",
                  key->table->name, MAX_FOUND_PARTITIONS);
        return error_hint(err, "Partition the table by something coarser.");
    }
    for (size_t i = 0; i < key->count; i++)
        kept[i].value = value_copy(key_column(key, i)->type, &start[i].value, &census->arena);

    struct found_partition *last = LIST_PUSH(&census->arena, &census->found);
    struct found_partition *fresh = &census->found.items[place];

    memmove(fresh + 1, fresh, (size_t)(last - fresh) * sizeof *fresh);
    *fresh = (struct found_partition){ kept, 1 };
    return true;
}

bool census_add(struct census *census, const struct column *columns, size_t rows,
                struct lade_error *err)
{
    struct edge start[MAX_PARTITION_COLUMNS];

    for (size_t row = 0, place; row < rows; row++) {
        uint64_t *count = find_count(census, columns, row, start, &place);

        if (count)
            ++*count;
        else if (!add_found(census, start, place, err))
            return false;
    }
    return true;
}

void census_test(const struct census *census, const struct column *columns, size_t rows, bool *hit)
{
    struct edge start[MAX_PARTITION_COLUMNS];

    for (size_t row = 0, place; row < rows; row++) {
        const uint64_t *count = find_count(census, columns, row, start, &place);

        hit[row] = count && *count;
    }
}

struct partition_def census_describe(struct census *census, const struct found_partition *found)
{
    const struct partition_key *key = &census->map->key;
    struct partition_def partition = { 0 };

    if (!series_describe_period(key, &found->start->value, &census->arena, &partition))
        *LIST_PUSH(&census->arena, &partition.values) =
            edges_write(key, found->start, &census->arena);
    return partition;
}

void census_free(struct census *census)
{
    arena_free(&census->arena);
}
