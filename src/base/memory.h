/*
 * Allocation that cannot fail. Without memory the process ends, which costs nothing but time: an
 * open transaction rolls back as after any crash.
 */
#ifndef LADE_MEMORY_H
#define LADE_MEMORY_H
#include <stdatomic.h>
#include <stdlib.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define KiB ((size_t)1 << 10)
#define MiB ((size_t)1 << 20)

/* Zeroed; the caller ends it with free(). */
void *memory_new(size_t size);
void *memory_resize(void *memory, size_t size);
char *memory_copy_string(const char *string);

/* Like LIST_PUSH, but leaves no outgrown copies of a long list. Fill the item; free() the items. */
#define HEAP_LIST_PUSH(list)                                                                       \
    ((list)->items = memory_grow_list((list)->items, (list)->count, sizeof *(list)->items),        \
     &(list)->items[(list)->count++])
void *memory_grow_list(void *items, size_t count, size_t item_size);

/* Vector code may read this far past the end of a block. */
#define BLOCK_PADDING 64

/* A read buffer, shared by the batches whose text points into it. Holders may be on any thread. */
struct block {
    atomic_size_t holders;
    size_t size;
    char bytes[];
};

/* The caller is the first holder. Only the padding is zeroed. */
struct block *block_new(size_t size);
/* Only for a block with one holder. It may move. */
struct block *block_resize(struct block *block, size_t size);
struct block *block_hold(struct block *block);
/* Accepts NULL, like every function that ends something. */
void block_release(struct block *block);
#endif
