#include "brokers/local_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "brokers/methods.h"

struct local_stream {
    struct stream base;
    int descriptor;
    bool is_borrowed;
    const struct cancel *cancel;
    struct local_version version;
    struct stat seen; /* at the latest check */
    uint64_t position;
    char path[];
};

struct local_output {
    struct output base;
    struct arena arena;
    const char *path, *folder, *temporary;
    int descriptor;
    bool only_if_absent;
};

struct local_version local_version_of(const struct stat *status)
{
    struct local_version version;

    snprintf(version.string, sizeof version.string, "%jd@%jd.%09ld", (intmax_t)status->st_size,
             (intmax_t)status->st_mtim.tv_sec, status->st_mtim.tv_nsec);
    return version;
}

int64_t local_touched_at(const struct stat *status)
{
    return status->st_ctim.tv_sec * MICROS_PER_SECOND + status->st_ctim.tv_nsec / 1000;
}

static bool exists_with(struct text stem, const char *suffix)
{
    char path[PATH_MAX + 16];

    snprintf(path, sizeof path, "%.*s%s", TEXT_ARG(stem), suffix);
    return access(path, F_OK) == 0;
}

/*
 * Closing any descriptor of a file drops all of the process's locks on it, and SQLite counts on
 * those. So a database that may be open is told by its neighbours, without opening it.
 */
static bool check_not_database(const char *path, struct lade_error *err)
{
    char resolved[PATH_MAX];
    bool is_link = readlink(path, resolved, sizeof resolved) > 0;
    struct text stem = text_of(is_link && realpath(path, resolved) ? resolved : path);

    if (text_ends_with(stem, TEXT("-wal")) || text_ends_with(stem, TEXT("-shm")))
        stem.length -= strlen("-wal");
    if (!(exists_with(stem, "-wal") || exists_with(stem, "-journal")) || !exists_with(stem, ""))
        return true;
    error_set(err, ERROR_REFUSED, "\"%s\" is part of a SQLite database that is in use", path);
    return error_hint(err, "Keep databases apart from data files, or narrow the pattern.");
}

static bool is_at_its_path(const struct local_stream *self)
{
    struct stat named;

    return stat(self->path, &named) == 0 && named.st_dev == self->seen.st_dev &&
           named.st_ino == self->seen.st_ino;
}

/*
 * A writer such as cp -p sets the time of modification back, but not the time of change. That one
 * also moves when the file is renamed, linked or given other rights, which does no harm.
 */
static bool was_rewritten(const struct local_stream *self, const struct stat *now)
{
    const struct stat *seen = &self->seen;

    if (now->st_ctim.tv_sec == seen->st_ctim.tv_sec &&
        now->st_ctim.tv_nsec == seen->st_ctim.tv_nsec)
        return false;
    return now->st_nlink == seen->st_nlink && now->st_mode == seen->st_mode &&
           now->st_uid == seen->st_uid && now->st_gid == seen->st_gid && is_at_its_path(self);
}

static bool check_unchanged(struct local_stream *self, bool is_at_end, struct lade_error *err)
{
    struct stat now;

    if (fstat(self->descriptor, &now) != 0)
        return error_errno(err, "cannot read \"%s\"", self->path);
    /* A network's file system may give an old size. The kernel's own files have no true one. */
    bool is_short = is_at_end && self->position < (uint64_t)now.st_size && now.st_blocks;

    if (is_short || strcmp(local_version_of(&now).string, self->version.string) != 0 ||
        was_rewritten(self, &now))
        return error_file_changed(err, self->path);
    self->seen = now;
    return true;
}

static bool read_file(struct stream *stream, void *bytes, size_t capacity, size_t *got,
                      struct lade_error *err)
{
    struct local_stream *self = (struct local_stream *)stream;
    ssize_t count;

    do
        count = read(self->descriptor, bytes, capacity);
    while (count < 0 && errno == EINTR);
    if (count < 0)
        return error_errno(err, "cannot read \"%s\"", self->path);
    *got = (size_t)count;
    self->position += *got;
    /* After every read, since the reader of an archive may never come to the end. */
    return check_unchanged(self, !count, err) && cancel_check(self->cancel, err);
}

static bool read_pipe(struct stream *stream, void *bytes, size_t capacity, size_t *got,
                      struct lade_error *err)
{
    struct local_stream *self = (struct local_stream *)stream;

    while (cancel_check(self->cancel, err)) {
        int ready = poll(&(struct pollfd){ self->descriptor, POLLIN, 0 }, 1, CANCEL_POLL_MILLIS);
        ssize_t count = ready > 0 ? read(self->descriptor, bytes, capacity) : -1;

        if (count >= 0) {
            *got = (size_t)count;
            return true;
        }
        if (ready && errno != EINTR && errno != EAGAIN)
            return error_errno(err, "cannot read \"%s\"", self->path);
    }
    return false;
}

static bool seek_file(struct stream *stream, uint64_t offset, struct lade_error *err)
{
    struct local_stream *self = (struct local_stream *)stream;

    self->position = offset;
    return lseek(self->descriptor, (off_t)offset, SEEK_SET) >= 0 ||
           error_errno(err, "cannot seek in \"%s\"", self->path);
}

static void close_stream(struct stream *stream)
{
    struct local_stream *self = (struct local_stream *)stream;

    if (!self->is_borrowed)
        close(self->descriptor);
    free(self);
}

struct stream *local_pipe_read(int descriptor, const char *name, const struct cancel *cancel)
{
    static const struct stream_methods methods = { read_pipe, NULL, close_stream };
    size_t name_size = strlen(name) + 1;
    struct local_stream *self = memory_new(sizeof *self + name_size);

    self->base.methods = &methods;
    self->descriptor = descriptor;
    self->is_borrowed = true;
    self->cancel = cancel;
    memcpy(self->path, name, name_size);
    return &self->base;
}

bool local_file_read(const struct file_entry *file, const struct cancel *cancel,
                     struct stream **out, struct lade_error *err)
{
    static const struct stream_methods file_methods = { read_file, seek_file, close_stream };

    if (strcmp(file->url, STANDARD_INPUT) == 0) {
        *out = local_pipe_read(STDIN_FILENO, file->url, cancel);
        return true;
    }
    if (!check_not_database(file->url, err))
        return false;
    /* Without O_NONBLOCK, opening a FIFO would wait for a writer and miss a cancellation. */
    int descriptor = open(file->url, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

    if (descriptor < 0)
        return error_errno(err, "cannot open \"%s\"", file->url);
    struct local_stream *self =
        (struct local_stream *)local_pipe_read(descriptor, file->url, cancel);

    self->is_borrowed = false;
    if (file->version) {
        self->base.methods = &file_methods;
        snprintf(self->version.string, sizeof self->version.string, "%s", file->version);
    }
    if (fstat(descriptor, &self->seen) != 0) {
        error_errno(err, "cannot read \"%s\"", file->url);
        close_stream(&self->base);
        return false;
    }
    *out = &self->base;
    return true;
}

static bool write_output(struct output *output, struct text bytes, struct lade_error *err)
{
    struct local_output *self = (struct local_output *)output;

    while (bytes.length) {
        ssize_t count = write(self->descriptor, bytes.bytes, bytes.length);

        if (count >= 0)
            bytes = text_slice(bytes, (size_t)count, bytes.length);
        else if (errno != EINTR)
            return error_errno(err, "cannot write \"%s\"", self->path);
    }
    return true;
}

static bool sync_folder(const char *folder, struct lade_error *err)
{
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool ok = (descriptor >= 0 && fsync(descriptor) == 0) ||
              error_errno(err, "cannot write the folder \"%s\" to disk", folder);

    if (descriptor >= 0)
        close(descriptor);
    return ok;
}

static int take_final_name(const struct local_output *self)
{
    if (!self->only_if_absent)
        return rename(self->temporary, self->path);
    if (renameat2(AT_FDCWD, self->temporary, AT_FDCWD, self->path, RENAME_NOREPLACE) == 0)
        return 0;
    return errno == EINVAL ? link(self->temporary, self->path) : -1; /* NFS has only links */
}

static bool commit_output(struct output *output, struct lade_error *err)
{
    struct local_output *self = (struct local_output *)output;

    if (fsync(self->descriptor) == 0 && take_final_name(self) == 0)
        return sync_folder(self->folder, err);
    return errno == EEXIST ? error_file_exists(err, self->path)
                           : error_errno(err, "cannot write \"%s\"", self->path);
}

static void close_output(struct output *output)
{
    struct local_output *self = (struct local_output *)output;

    if (self->descriptor >= 0) {
        close(self->descriptor);
        unlink(self->temporary);
    }
    arena_free(&self->arena);
    free(self);
}

static const char *parent_of(struct arena *arena, const char *path)
{
    size_t length = (size_t)(strrchr(path, '/') - path);

    return arena_text(arena, (struct text){ path, MAX(length, 1) }).bytes;
}

static bool make_folder(struct arena *arena, const char *folder, struct lade_error *err)
{
    if (access(folder, F_OK) == 0 || errno != ENOENT)
        return true;
    const char *parent = parent_of(arena, folder);

    if (!make_folder(arena, parent, err))
        return false;
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return error_errno(err, "cannot create the folder \"%s\"", folder);
    return sync_folder(parent, err);
}

bool local_make_parent(const char *path, struct lade_error *err)
{
    struct arena arena = { 0 };
    const bool ok = make_folder(&arena, parent_of(&arena, path), err);

    arena_free(&arena);
    return ok;
}

static bool open_temporary(struct local_output *self, struct lade_error *err)
{
    /* The dot hides it from wildcards. */
    do {
        self->temporary =
            arena_printf(&self->arena, "%s/.lade-%d-%" PRId64, self->folder, getpid(), clock_now());
        self->descriptor = open(self->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (self->descriptor < 0 && errno == EEXIST);
    return self->descriptor >= 0 || error_errno(err, "cannot create \"%s\"", self->path);
}

bool local_file_create(const char *path, bool only_if_absent, struct output **out,
                       struct lade_error *err)
{
    static const struct output_methods methods = { write_output, commit_output, close_output };
    struct stat status;

    if (text_ends_with(text_of(path), TEXT("/")) ||
        (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return error_set(err, ERROR_REFUSED, "cannot write \"%s\", which is not a file", path);
    if (!check_not_database(path, err))
        return false;
    struct local_output *self = memory_new(sizeof *self);

    self->base.methods = &methods;
    self->descriptor = -1;
    self->only_if_absent = only_if_absent;
    self->path = arena_string(&self->arena, path);
    self->folder = parent_of(&self->arena, path);
    if (!local_make_parent(path, err) || !open_temporary(self, err)) {
        close_output(&self->base);
        return false;
    }
    *out = &self->base;
    return true;
}

static bool is_remote(const struct statfs *system)
{
    uint32_t type = (uint32_t)system->f_type;

    return type == NFS_SUPER_MAGIC || type == CIFS_SUPER_MAGIC || type == SMB2_SUPER_MAGIC;
}

bool local_file_is_being_written(const struct file_entry *file)
{
    struct lade_error met_again_when_read;
    struct stat status;

    if (stat(file->url, &status) != 0 ||
        strcmp(local_version_of(&status).string, file->version) != 0)
        return true;
    if (!check_not_database(file->url, &met_again_when_read))
        return false;
    /*
     * Linux refuses a read lease while anyone has the file open for writing. Only the file's owner
     * may ask. A writer that comes meanwhile raises a signal, which must be a harmless one.
     */
    int descriptor = open(file->url, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct statfs system;

    if (descriptor < 0)
        return false;
    /* A network's file system refuses leases for reasons of its own. */
    bool is_open = fstatfs(descriptor, &system) == 0 && !is_remote(&system) &&
                   fcntl(descriptor, F_SETSIG, SIGURG) == 0 &&
                   fcntl(descriptor, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;

    close(descriptor);
    return is_open;
}
