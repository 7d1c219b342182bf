#include "base/memory.h"

#include <stdio.h>
#include <string.h>

static void *or_exit(void *memory)
{
    if (!memory) {
        fputs("error: out of memory\n", stderr);
        _Exit(1);
    }
    return memory;
}

void *memory_new(size_t size)
{
    return or_exit(calloc(1, size ? size : 1));
}

void *memory_resize(void *memory, size_t size)
{
    return or_exit(realloc(memory, size ? size : 1));
}

void *memory_grow_list(void *items, size_t count, size_t item_size)
{
    return count & (count - 1) ? items : memory_resize(items, MAX(2 * count, 1) * item_size);
}

char *memory_copy_string(const char *string)
{
    return or_exit(strdup(string));
}

struct block *block_resize(struct block *block, size_t size)
{
    block = memory_resize(block, sizeof *block + size + BLOCK_PADDING);
    block->size = size;
    memset(block->bytes + size, 0, BLOCK_PADDING);
    return block;
}

struct block *block_new(size_t size)
{
    struct block *block = block_resize(NULL, size);

    atomic_init(&block->holders, 1);
    return block;
}

struct block *block_hold(struct block *block)
{
    atomic_fetch_add(&block->holders, 1);
    return block;
}

void block_release(struct block *block)
{
    if (block && atomic_fetch_sub(&block->holders, 1) == 1)
        free(block);
}
