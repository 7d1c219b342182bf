#include "targets/sqlite/writeback.h"

#include <dirent.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/memory.h"

#define SPAN_BYTES ((off64_t)(4 * MiB))
#define WAL_FRAME_HEADER_SIZE 24 /* which a checkpoint skips between two pages */
#define DESCRIPTORS "/proc/self/fd"

/* Consecutive writes or reads. Scattered ones get no hint, since they may well be repeated. */
struct span {
    off64_t start, end;
};

/* A database or its WAL. The real VFS's file follows it in memory. */
struct shim_file {
    sqlite3_file base;
    const char *path;                 /* SQLite keeps it until the file is closed */
    const struct shim_file *database; /* only for a WAL */
    bool in_checkpoint;               /* only for a database */
    int descriptor;                   /* where it was last found; borrowed, so never closed */
    struct span writes, reads;
};

static sqlite3_vfs *real_vfs;

static sqlite3_file *real(sqlite3_file *file)
{
    return (sqlite3_file *)((struct shim_file *)file + 1);
}

/* Whether the span is now long enough for a hint. The next call then starts another. */
static bool extend(struct span *span, off64_t offset, int size)
{
    if (offset < span->end || offset > span->end + WAL_FRAME_HEADER_SIZE)
        span->start = offset;
    else if (span->end - span->start >= SPAN_BYTES)
        span->start = span->end;
    span->end = offset + size;
    return span->end - span->start >= SPAN_BYTES;
}

static bool refers_to(int descriptor, const struct stat *file)
{
    char link[sizeof DESCRIPTORS "/-2147483648"];
    struct stat found;

    snprintf(link, sizeof link, DESCRIPTORS "/%d", descriptor);
    return stat(link, &found) == 0 && found.st_dev == file->st_dev && found.st_ino == file->st_ino;
}

/*
 * A hint needs a descriptor, and SQLite does not give out its own. Nor may we open a second one:
 * closing it would drop every POSIX lock that the process holds on the database. So we look for one
 * that is open already. Should another thread close it meanwhile, a hint goes astray, harmlessly.
 */
static bool borrow_descriptor(struct shim_file *file)
{
    struct stat wanted;
    bool found = false;

    if (stat(file->path, &wanted) != 0)
        return false;
    if (refers_to(file->descriptor, &wanted))
        return true;

    DIR *folder = opendir(DESCRIPTORS);

    if (!folder)
        return false;
    for (const struct dirent *entry; !found && (entry = readdir(folder));) {
        file->descriptor = atoi(entry->d_name);
        found = refers_to(file->descriptor, &wanted);
    }
    closedir(folder);
    return found;
}

static int shim_write(sqlite3_file *base, const void *bytes, int size, sqlite3_int64 offset)
{
    struct shim_file *file = (struct shim_file *)base;
    struct span *span = &file->writes;
    int code = real(base)->pMethods->xWrite(real(base), bytes, size, offset);

    if (code != SQLITE_OK)
        return code;
    /* This neither waits nor consumes an error, which SQLite's own sync will report. */
    if (extend(span, offset, size) && borrow_descriptor(file))
        sync_file_range(file->descriptor, span->start, span->end - span->start,
                        SYNC_FILE_RANGE_WRITE);
    return SQLITE_OK;
}

/* What a checkpoint has read of the WAL leaves the kernel's cache, to make room for its copy. */
static int shim_read(sqlite3_file *base, void *bytes, int size, sqlite3_int64 offset)
{
    struct shim_file *file = (struct shim_file *)base;
    struct span *span = &file->reads;
    int code = real(base)->pMethods->xRead(real(base), bytes, size, offset);

    if (code != SQLITE_OK || !file->database || !file->database->in_checkpoint)
        return code;
    if (extend(span, offset, size) && borrow_descriptor(file))
        posix_fadvise64(file->descriptor, span->start, span->end - span->start,
                        POSIX_FADV_DONTNEED);
    return SQLITE_OK;
}

static int shim_control(sqlite3_file *file, int operation, void *argument)
{
    if (operation == SQLITE_FCNTL_CKPT_START || operation == SQLITE_FCNTL_CKPT_DONE)
        ((struct shim_file *)file)->in_checkpoint = operation == SQLITE_FCNTL_CKPT_START;
    return real(file)->pMethods->xFileControl(real(file), operation, argument);
}

/* Defines shim_METHOD, which only calls the real VFS. */
#define PASS_ON(method, parameters, ...)                                                           \
    static int shim_##method parameters                                                            \
    {                                                                                              \
        return real(file)->pMethods->method(real(file), ##__VA_ARGS__);                            \
    }

// clang-format off
PASS_ON(xClose, (sqlite3_file *file))
PASS_ON(xTruncate, (sqlite3_file *file, sqlite3_int64 size), size)
PASS_ON(xSync, (sqlite3_file *file, int flags), flags)
PASS_ON(xFileSize, (sqlite3_file *file, sqlite3_int64 *size), size)
PASS_ON(xLock, (sqlite3_file *file, int level), level)
PASS_ON(xUnlock, (sqlite3_file *file, int level), level)
PASS_ON(xCheckReservedLock, (sqlite3_file *file, int *is_held), is_held)
PASS_ON(xSectorSize, (sqlite3_file *file))
PASS_ON(xDeviceCharacteristics, (sqlite3_file *file))
PASS_ON(xShmMap, (sqlite3_file *file, int region, int size, int grows, volatile void **out),
        region, size, grows, out)
PASS_ON(xShmLock, (sqlite3_file *file, int first, int count, int flags), first, count, flags)
PASS_ON(xShmUnmap, (sqlite3_file *file, int deletes), deletes)
PASS_ON(xFetch, (sqlite3_file *file, sqlite3_int64 offset, int size, void **out), offset, size, out)
PASS_ON(xUnfetch, (sqlite3_file *file, sqlite3_int64 offset, void *page), offset, page)
// clang-format on

static void shim_barrier(sqlite3_file *file)
{
    real(file)->pMethods->xShmBarrier(real(file));
}

static const sqlite3_io_methods shim_methods = {
    .iVersion = 3,
    .xClose = shim_xClose,
    .xRead = shim_read,
    .xWrite = shim_write,
    .xTruncate = shim_xTruncate,
    .xSync = shim_xSync,
    .xFileSize = shim_xFileSize,
    .xLock = shim_xLock,
    .xUnlock = shim_xUnlock,
    .xCheckReservedLock = shim_xCheckReservedLock,
    .xFileControl = shim_control,
    .xSectorSize = shim_xSectorSize,
    .xDeviceCharacteristics = shim_xDeviceCharacteristics,
    .xShmMap = shim_xShmMap,
    .xShmLock = shim_xShmLock,
    .xShmBarrier = shim_barrier,
    .xShmUnmap = shim_xShmUnmap,
    .xFetch = shim_xFetch,
    .xUnfetch = shim_xUnfetch,
};

static int shim_open(sqlite3_vfs *vfs, const char *path, sqlite3_file *base, int flags,
                     int *granted)
{
    struct shim_file *file = (struct shim_file *)base;

    (void)vfs;
    /* Temporary files and journals get no shim: they had better stay in memory. */
    if (!path || !(flags & (SQLITE_OPEN_MAIN_DB | SQLITE_OPEN_WAL)))
        return real_vfs->xOpen(real_vfs, path, base, flags, granted);
    *file = (struct shim_file){ .path = path, .descriptor = -1 };
    if (flags & SQLITE_OPEN_WAL)
        file->database = (const struct shim_file *)sqlite3_database_file_object(path);

    int code = real_vfs->xOpen(real_vfs, path, real(base), flags, granted);

    /* SQLite closes a file that has methods, even if it failed to open. */
    base->pMethods = real(base)->pMethods ? &shim_methods : NULL;
    return code;
}

void writeback_install(void)
{
    static sqlite3_vfs shim;

    real_vfs = sqlite3_vfs_find(NULL);
    shim = *real_vfs;
    shim.zName = "lade_writeback";
    shim.szOsFile += (int)sizeof(struct shim_file);
    shim.xOpen = shim_open;
    sqlite3_vfs_register(&shim, true);
}
