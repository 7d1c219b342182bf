#include "targets/sqlite/writeback.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include "base/memory.h"

#define RUN_BYTES ((off64_t)(4 * MiB))

/* Writes that follow on each other. Scattered ones are left alone, as they may well be redone. */
static _Thread_local struct {
    bool hastened;
    int file;
    off64_t start, end;
} run;

static ssize_t write_and_hasten(int file, const void *bytes, size_t size, off64_t offset)
{
    ssize_t written = pwrite64(file, bytes, size, offset);

    if (!run.hastened || written <= 0)
        return written;
    if (file != run.file || offset != run.end)
        run.start = offset;
    run.file = file;
    run.end = offset + written;
    if (run.end - run.start >= RUN_BYTES) {
        /* It neither waits nor consumes an error, which the sync that follows will report. */
        sync_file_range(file, run.start, run.end - run.start, SYNC_FILE_RANGE_WRITE);
        run.start = run.end;
    }
    return written;
}

void writeback_install(void)
{
    sqlite3_vfs *vfs = sqlite3_vfs_find(NULL);

    vfs->xSetSystemCall(vfs, "pwrite64", (sqlite3_syscall_ptr)write_and_hasten);
}

void writeback_hasten(bool on)
{
    run.hastened = on;
}
