/* Which partition each row is in. Those that rows make for themselves are found in no other way. */
#ifndef LADE_TABLE_CENSUS_H
#define LADE_TABLE_CENSUS_H
#include "catalog/table/bounds.h"
#include "catalog/table/partitioning.h"

/* The partitions that a table declares. Immutable. */
struct partition_map {
    struct partition_key key;
    struct scan_request scan; /* of the key's columns */
    /* To Doris, a table without partitions is one partition of its own name. */
    struct partition_defs declared;
    struct extents extents; /* in rising order */
};

bool partition_map_make(const struct planner *planner, const struct table_def *table,
                        const struct partition_map **out, struct lade_error *err);

/* A period of an automatic RANGE, or a value of an automatic LIST. */
struct found_partition {
    const struct edge *start;
    uint64_t rows;
};

struct census {
    struct arena arena;
    const struct partition_map *map;
    uint64_t *declared_rows; /* for each declared partition */
    struct {
        struct found_partition *items; /* in rising order */
        size_t count;
    } found;
};

struct census census_start(const struct partition_map *map);
/* Here and below, `columns` are those of the map's scan. */
bool census_add(struct census *census, const struct column *columns, size_t rows,
                struct lade_error *err);
/* Whether each row is in a partition that has been given rows. */
void census_test(const struct census *census, const struct column *columns, size_t rows, bool *hit);
/* Only a period has a name. */
struct partition_def census_describe(struct census *census, const struct found_partition *found);
void census_free(struct census *census);
#endif
