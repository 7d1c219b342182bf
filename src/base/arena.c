#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/budget.h"
#include "base/memory.h"

#define SMALLEST_PAGE (4 * KiB)
#define LARGEST_PAGE (128 * KiB)

struct arena_page {
    struct arena_page *next;
    char bytes[];
};

static char *add_page(struct arena *arena, size_t size)
{
    struct arena_page *page = memory_resize(NULL, sizeof *page + size);

    page->next = arena->pages;
    arena->pages = page;
    arena->size += size;
    budget_count((int64_t)size);
    return page->bytes;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (!arena->next || size > (size_t)(arena->end - arena->next)) {
        size_t page_size = MIN(MAX(arena->size, SMALLEST_PAGE), LARGEST_PAGE);

        /* A page of its own, so that the rest of the current one is not wasted. */
        if (size > page_size / 2)
            return add_page(arena, size);
        arena->next = add_page(arena, page_size);
        arena->end = arena->next + page_size;
    }
    arena->next += size;
    return arena->next - size;
}

void *arena_zeroed(struct arena *arena, size_t size)
{
    return memset(arena_alloc(arena, size), 0, size);
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_alloc(arena, size);

    return size ? memcpy(copy, bytes, size) : copy;
}

struct text arena_text(struct arena *arena, struct text text)
{
    char *copy = arena_alloc(arena, text.length + 1);

    if (text.length)
        memcpy(copy, text.bytes, text.length);
    copy[text.length] = '\0';
    return (struct text){ copy, text.length };
}

const char *arena_string(struct arena *arena, const char *string)
{
    return string ? arena_text(arena, text_of(string)).bytes : NULL;
}

const char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);

    char *string = arena_alloc(arena, size);

    va_start(args, format);
    vsnprintf(string, size, format, args);
    va_end(args);
    return string;
}

void arena_free(struct arena *arena)
{
    for (struct arena_page *page = arena->pages, *next; page; page = next) {
        next = page->next;
        free(page);
    }
    if (arena->size)
        budget_count(-(int64_t)arena->size);
    *arena = (struct arena){ 0 };
}

/* Room doubles whenever the count reaches a power of two, so a list need not record it. */
void *arena_grow_list(struct arena *arena, void *items, size_t count, size_t item_size)
{
    if ((count & (count - 1)) == 0) {
        void *larger = arena_alloc(arena, MAX(2 * count, 1) * item_size);

        items = count ? memcpy(larger, items, count * item_size) : larger;
    }
    memset((char *)items + count * item_size, 0, item_size);
    return items;
}

const char *arena_digits(struct arena *arena, int64_t number)
{
    return arena_printf(arena, "%lld", (long long)number);
}
