/* What a table map means for the followed tables. One that is repeated is known by its bytes. */
#ifndef LADE_BINLOG_BINDING_H
#define LADE_BINLOG_BINDING_H
#include "targets/mysql/binlog/event.h"
#include "targets/mysql/binlog/followed.h"
#include "targets/mysql/binlog/table_map.h"

struct bound_cascade {
    const struct cascade *cascade;
    size_t column; /* in the map; NOT_FOUND for a delete, or if the map does not tell */
    const char *reason;
};

struct binding {
    uint64_t id;
    struct text bytes;
    struct table_map map; /* the labels of columns that are read are in UTF-8 */
    bool is_readable;     /* the map has its columns, so rows can be split */
    size_t table;         /* among the followed ones, or NOT_FOUND */
    const char *misfit;   /* why its rows cannot be taken for that table's, or NULL */
    size_t *places;       /* in the map, of each column that is read */
    struct {
        struct bound_cascade *items;
        size_t count;
    } cascades; /* those of which it is the parent */
    struct binding *next;
};

/* It starts zeroed. */
struct bindings {
    struct arena arena;
    struct binding *buckets[256];
};

/* False if the table map is damaged. */
bool bindings_add(struct bindings *bindings, const struct followed *followed,
                  const struct event *table_map);
/* The latest with that id, or NULL. */
const struct binding *bindings_find(const struct bindings *bindings, uint64_t id);
/* Between transactions: forgets them all if they have grown large. */
void bindings_trim(struct bindings *bindings);
void bindings_free(struct bindings *bindings);
#endif
