/* Memory that dies together. A zeroed arena is empty and ready. Not thread-safe. */
#ifndef LADE_ARENA_H
#define LADE_ARENA_H
#include <stdint.h>

#include "base/text.h"

struct arena {
    struct arena_page *pages;
    char *next, *end;
    size_t size; /* of all pages, for queues that are bounded in bytes */
};

/* Uninitialised, and aligned to 8. */
void *arena_alloc(struct arena *arena, size_t size);
void *arena_zeroed(struct arena *arena, size_t size);
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
/* The copies end in a NUL. */
struct text arena_text(struct arena *arena, struct text text);
const char *arena_string(struct arena *arena, const char *string); /* NULL stays NULL */
__attribute__((format(printf, 2, 3))) const char *arena_printf(struct arena *arena,
                                                               const char *format, ...);
const char *arena_digits(struct arena *arena, int64_t number);
/* Leaves the arena empty and ready. */
void arena_free(struct arena *arena);

#define ARENA_NEW(arena, type) ((type *)arena_zeroed(arena, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_zeroed(arena, (count) * sizeof(type)))

/*
 * A list is any struct with `items` and `count` that starts zeroed and grows only through this
 * macro, which yields the address of a new zeroed last item. Earlier items may move.
 */
#define LIST_PUSH(arena, list)                                                                     \
    ((list)->items = arena_grow_list(arena, (list)->items, (list)->count, sizeof *(list)->items),  \
     &(list)->items[(list)->count++])

void *arena_grow_list(struct arena *arena, void *items, size_t count, size_t item_size);
#endif
