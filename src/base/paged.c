#include "base/paged.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"
#include "base/memory.h"
#include "base/scratch.h"

#define LEAST_MAPPED_BYTES MiB
#define ITEMS_BETWEEN_RESTS 2048

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct paged *mapped;

/* The room is taken at once, since a write to a mapping has no way to fail. */
static bool map_scratch(size_t size, void **out, struct lade_error *err)
{
    int file;

    if (!open_scratch_file(NULL, &file, err))
        return false;
    errno = posix_fallocate(file, 0, (off_t)size);
    *out = errno ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    bool ok = *out != MAP_FAILED || error_scratch(err);

    close(file);
    return ok;
}

bool paged_open(size_t size, struct paged **out, struct lade_error *err)
{
    void *bytes = size < LEAST_MAPPED_BYTES ? memory_new(size) : NULL;

    if (!bytes && !map_scratch(size, &bytes, err))
        return false;
    *out = memory_new(sizeof **out);
    **out = (struct paged){ bytes, .size = size };
    if (size < LEAST_MAPPED_BYTES)
        return true;
    pthread_mutex_lock(&lock);
    (*out)->next = mapped;
    mapped = *out;
    pthread_mutex_unlock(&lock);
    return true;
}

void paged_pass(size_t items)
{
    static _Thread_local size_t since_rest;

    if ((since_rest += items) < ITEMS_BETWEEN_RESTS)
        return;
    since_rest = 0;
    pthread_mutex_lock(&lock);
    for (const struct paged *region = mapped; region; region = region->next)
        madvise(region->bytes, region->size, MADV_DONTNEED);
    pthread_mutex_unlock(&lock);
}

static void unmap(struct paged *region)
{
    struct paged **link = &mapped;

    pthread_mutex_lock(&lock);
    while (*link != region)
        link = &(*link)->next;
    *link = region->next;
    pthread_mutex_unlock(&lock);
    munmap(region->bytes, region->size);
}

void paged_close(struct paged *region)
{
    if (region && region->size < LEAST_MAPPED_BYTES)
        free(region->bytes);
    else if (region)
        unmap(region);
    free(region);
}
