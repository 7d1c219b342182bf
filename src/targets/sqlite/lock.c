#include "targets/sqlite/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/memory.h"

#define PAUSE_MICROS (10 * MICROS_PER_MILLI)

/* A file of its own, since closing a descriptor of the database would drop SQLite's locks. */
struct write_lock {
    struct buffer path;
    int file;
};

/* Each holder removes the file, so a lock on one that has lost its name is worth nothing. */
static bool try_to_take(struct write_lock *lock, bool *taken, struct lade_error *err)
{
    const char *path = buffer_string(&lock->path);
    struct stat held, named;

    lock->file = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0644);
    if (lock->file < 0)
        return error_errno(err, "cannot create the lock file \"%s\"", path);

    bool locked = flock(lock->file, LOCK_EX | LOCK_NB) == 0;
    bool ok = locked || errno == EWOULDBLOCK || error_errno(err, "cannot lock \"%s\"", path);

    *taken = locked && fstat(lock->file, &held) == 0 && stat(path, &named) == 0 &&
             held.st_ino == named.st_ino;
    if (!*taken)
        close(lock->file);
    return ok;
}

bool write_lock_take(const char *database, const struct cancel *cancel, struct write_lock **out,
                     struct lade_error *err)
{
    struct write_lock *lock = memory_new(sizeof *lock);
    int64_t since = clock_steady();
    bool taken = false;

    buffer_printf(&lock->path, "%s-lock", database);
    while (try_to_take(lock, &taken, err)) {
        if (taken) {
            *out = lock;
            return true;
        }
        if (!cancel_check_wait(cancel, since, "another load to the database", err))
            break;
        usleep(PAUSE_MICROS);
    }
    buffer_free(&lock->path);
    free(lock);
    return false;
}

void write_lock_release(struct write_lock *lock)
{
    if (!lock)
        return;
    unlink(buffer_string(&lock->path));
    close(lock->file);
    buffer_free(&lock->path);
    free(lock);
}
