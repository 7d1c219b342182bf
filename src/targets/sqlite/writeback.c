#include "targets/sqlite/writeback.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <unistd.h>

#include "base/memory.h"

#define RUN_BYTES ((off64_t)(4 * MiB))

/* The log has a header of this size before each page. */
#define LONGEST_GAP 24

/* Transfers that follow on each other. Scattered ones are left alone: they may well be redone. */
struct write_span {
    int file;
    off64_t start, end;
};

static _Thread_local enum writeback_stage stage;
static _Thread_local struct write_span writes, reads;

/* Whether the run is now long enough to act on. The next transfer then starts another. */
static bool extend(struct write_span *run, int file, off64_t offset, ssize_t size)
{
    if (file != run->file || offset < run->end || offset > run->end + LONGEST_GAP)
        run->start = offset;
    else if (run->end - run->start >= RUN_BYTES)
        run->start = run->end;
    run->file = file;
    run->end = offset + size;
    return run->end - run->start >= RUN_BYTES;
}

static ssize_t write_and_hasten(int file, const void *bytes, size_t size, off64_t offset)
{
    ssize_t written = pwrite64(file, bytes, size, offset);

    /* It neither waits nor consumes an error, which the sync that follows will report. */
    if (stage != WRITEBACK_OFF && written > 0 && extend(&writes, file, offset, written))
        sync_file_range(file, writes.start, writes.end - writes.start, SYNC_FILE_RANGE_WRITE);
    return written;
}

static ssize_t read_and_forget(int file, void *bytes, size_t size, off64_t offset)
{
    ssize_t got = pread64(file, bytes, size, offset);

    if (stage == WRITEBACK_CHECKPOINT && got > 0 && extend(&reads, file, offset, got))
        posix_fadvise64(file, reads.start, reads.end - reads.start, POSIX_FADV_DONTNEED);
    return got;
}

void writeback_install(void)
{
    sqlite3_vfs *vfs = sqlite3_vfs_find(NULL);

    vfs->xSetSystemCall(vfs, "pwrite64", (sqlite3_syscall_ptr)write_and_hasten);
    vfs->xSetSystemCall(vfs, "pread64", (sqlite3_syscall_ptr)read_and_forget);
}

void writeback_enter(enum writeback_stage next)
{
    stage = next;
}
