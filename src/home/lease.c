#include "home/lease.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"

struct page {
    atomic_bool is_cancelled;
    struct activity activity;
    _Atomic int64_t deadline;
    _Atomic enum lade_code verdict;
};

struct path {
    char string[PATH_MAX];
};

struct lease {
    int descriptor;
    struct page *page;
    struct path path;
};

static struct path path_of(const struct home *home, const char *name)
{
    struct path path = { "" };

    snprintf(path.string, sizeof path.string, "%s/leases/%s", home_folder(home), name);
    return path;
}

/* Takes over the descriptor, even when it fails. */
static bool map_page(struct path path, int descriptor, bool is_ready, struct lease **out,
                     struct lade_error *err)
{
    struct lease *lease = memory_new(sizeof *lease);
    void *page =
        is_ready && descriptor >= 0
            ? mmap(NULL, sizeof *lease->page, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)
            : MAP_FAILED;

    *lease = (struct lease){ descriptor, page == MAP_FAILED ? NULL : page, path };
    if (!lease->page) {
        error_errno(err, "cannot take the lease \"%s\"", path.string);
        lease_release(lease);
        return false;
    }
    lease->page->activity.process = getpid();
    lease->page->activity.progressed_at = clock_now();
    *out = lease;
    return true;
}

bool lease_take(const struct home *home, const char *name, struct lease **out,
                struct lade_error *err)
{
    static const struct page blank;
    struct path path = path_of(home, name);
    int descriptor = open(path.string, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    /* Written first, since a full disk would otherwise show as a fault of the memory. */
    return map_page(path, descriptor,
                    descriptor != -1 && flock(descriptor, LOCK_EX) == 0 &&
                        write(descriptor, &blank, sizeof blank) == sizeof blank,
                    out, err);
}

static bool is_same_file(const struct stat *a, const char *path)
{
    struct stat b;

    return stat(path, &b) == 0 && a->st_dev == b.st_dev && a->st_ino == b.st_ino;
}

bool lease_inherit(const struct home *home, const char *name, int descriptor, struct lease **out,
                   struct lade_error *err)
{
    struct path path = path_of(home, name);
    struct stat status;

    if (fstat(descriptor, &status) != 0 || !is_same_file(&status, path.string))
        return error_set(err, ERROR_REFUSED, "this process was not given the lease \"%s\"", name);
    return map_page(path, descriptor, fcntl(descriptor, F_SETFD, FD_CLOEXEC) == 0, out, err);
}

int lease_descriptor(const struct lease *lease)
{
    return lease->descriptor;
}

struct activity *lease_activity(struct lease *lease)
{
    return &lease->page->activity;
}

const atomic_bool *lease_cancellation(const struct lease *lease)
{
    return &lease->page->is_cancelled;
}

_Atomic int64_t *lease_deadline(struct lease *lease)
{
    return &lease->page->deadline;
}

/* It opens the file anew, since a mapping of the holder's descriptor would keep the lock. */
bool lease_open_view(const struct lease *lease, struct lease **out, struct lade_error *err)
{
    return map_page(lease->path, open(lease->path.string, O_RDWR | O_CLOEXEC), true, out, err);
}

bool lease_check(const struct lease *view, struct lade_error *err)
{
    const struct cancel holder = { .deadline = view->page->deadline,
                                   .from_outside = &view->page->is_cancelled };

    return cancel_check(&holder, err);
}

void lease_set_verdict(struct lease *view, enum lade_code verdict)
{
    view->page->verdict = verdict;
}

enum lade_code lease_verdict(const struct home *home, const char *name)
{
    int descriptor = open(path_of(home, name).string, O_RDONLY | O_CLOEXEC);
    enum lade_code verdict;

    if (descriptor < 0)
        return 0;
    if (pread(descriptor, &verdict, sizeof verdict, offsetof(struct page, verdict)) !=
        sizeof verdict)
        verdict = 0;
    close(descriptor);
    return verdict;
}

void lease_hand_over(struct lease *lease)
{
    if (lease->page)
        munmap(lease->page, sizeof *lease->page);
    if (lease->descriptor >= 0)
        close(lease->descriptor);
    free(lease);
}

void lease_release(struct lease *lease)
{
    if (!lease)
        return;
    if (lease->descriptor >= 0)
        unlink(lease->path.string);
    lease_hand_over(lease);
}

/* In doubt it is held, since to settle a load that is alive would be the greater harm. */
bool lease_is_held(const struct home *home, const char *name, struct activity *out)
{
    int descriptor = open(path_of(home, name).string, O_RDONLY | O_CLOEXEC);
    bool is_held = descriptor < 0 ? errno != ENOENT : flock(descriptor, LOCK_SH | LOCK_NB) != 0;

    if (out && is_held &&
        pread(descriptor, out, sizeof *out, offsetof(struct page, activity)) == sizeof *out) {
        out->phase[sizeof out->phase - 1] = out->file[sizeof out->file - 1] = '\0';
        out->waits_for[sizeof out->waits_for - 1] = '\0';
    } else if (out) {
        *out = (struct activity){ 0 };
    }
    if (descriptor >= 0)
        close(descriptor);
    return is_held;
}

bool lease_cancel(const struct home *home, const char *name, struct lade_error *err)
{
    struct path path = path_of(home, name);
    int descriptor = open(path.string, O_WRONLY | O_CLOEXEC);
    bool ok = (descriptor < 0 ? errno == ENOENT : write(descriptor, "\1", 1) == 1) ||
              error_errno(err, "cannot write to \"%s\"", path.string);

    if (descriptor >= 0)
        close(descriptor);
    return ok;
}

/* The number alone might be that of a process in another container. */
static bool has_open(int64_t process, const char *path)
{
    struct path pattern = { "" };
    struct stat lease;
    glob_t links = { 0 };
    bool found = false;

    snprintf(pattern.string, sizeof pattern.string, "/proc/%" PRId64 "/fd/*", process);
    if (stat(path, &lease) == 0 && glob(pattern.string, GLOB_NOSORT, NULL, &links) == 0)
        for (size_t i = 0; i < links.gl_pathc; i++)
            found |= is_same_file(&lease, links.gl_pathv[i]);
    globfree(&links);
    return found;
}

bool lease_break(const struct home *home, const char *name, struct lade_error *err)
{
    struct activity holder;

    if (!lease_is_held(home, name, &holder))
        return true;
    if (holder.process == getpid())
        return error_set(err, ERROR_REFUSED,
                         "it runs in the server itself, which FORCE would kill");
    if (has_open(holder.process, path_of(home, name).string))
        return kill((pid_t)holder.process, SIGKILL) == 0 || errno == ESRCH ||
               error_errno(err, "cannot end process %" PRId64, holder.process);
    if (!lease_is_held(home, name, NULL))
        return true;
    error_set(err, ERROR_REFUSED, "its process, %" PRId64 ", is out of reach", holder.process);
    return error_hint(err, "Run this as the user, and in the container, that it belongs to.");
}

void lease_remove(const struct home *home, const char *name)
{
    unlink(path_of(home, name).string);
}
