/*
 * A supplier may put a new file in the old one's place between any two calls. So a file is first
 * renamed, then looked at under its new name, and put back if it is not the one that was read.
 */
#include "brokers/local_move.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/memory.h"
#include "brokers/local_file.h"
#include "brokers/methods.h"

#define COPIED_BYTES (256 * KiB)

static bool has_version(const char *path, const char *version)
{
    struct stat status;

    return stat(path, &status) == 0 && strcmp(local_version_of(&status).string, version) == 0;
}

static bool check_at_rest(const struct file_entry *file, struct lade_error *err)
{
    struct stat status;

    if (stat(file->url, &status) != 0)
        return errno == ENOENT ? error_file_gone(err, file->url)
                               : error_errno(err, "cannot read \"%s\"", file->url);
    if (local_touched_at(&status) != file->touched_at)
        return error_file_changed(err, file->url);
    return !local_file_is_being_written(file) || error_file_changed(err, file->url);
}

/* With errno set if it fails. */
static bool rename_if_absent(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return true;
    /* NFS has only links. */
    return errno == EINVAL && link(from, to) == 0 && unlink(from) == 0;
}

/* Returns false. */
static bool put_back(const char *path, const struct file_entry *file, struct lade_error *err)
{
    if (rename_if_absent(path, file->url))
        return error_file_changed(err, file->url);
    return error_errno(err,
                       "a newer \"%s\", which was not loaded, is now \"%s\" and cannot go back",
                       file->url, path);
}

/* The name is the same each time, so that the next run finds what a crash left under it. */
static const char *name_for_removal(struct arena *arena, const char *path)
{
    const char *name = strrchr(path, '/') + 1;

    return arena_printf(arena, "%.*s.lade-removing-%016" PRIx64, (int)(name - path), path,
                        (uint64_t)XXH3_64bits(name, strlen(name)));
}

static bool finish_removal(const char *doomed, const struct file_entry *file,
                           struct lade_error *err)
{
    if (has_version(doomed, file->version))
        return unlink(doomed) == 0 || errno == ENOENT ||
               error_errno(err, "cannot remove \"%s\"", doomed);
    /* Another run may have finished it. */
    return access(doomed, F_OK) != 0 || put_back(doomed, file, err);
}

static bool remove_by_way_of(const char *doomed, const struct file_entry *file,
                             struct lade_error *err)
{
    if (access(doomed, F_OK) == 0)
        return finish_removal(doomed, file, err);
    if (!check_at_rest(file, err))
        return false;
    if (rename(file->url, doomed) == 0)
        return finish_removal(doomed, file, err);
    return errno == ENOENT ? error_file_gone(err, file->url)
                           : error_errno(err, "cannot remove \"%s\"", file->url);
}

bool local_remove_version(struct broker *broker, const struct file_entry *file,
                          struct lade_error *err)
{
    struct arena arena = { 0 };
    const bool ok = remove_by_way_of(name_for_removal(&arena, file->url), file, err);

    (void)broker;
    arena_free(&arena);
    return ok;
}

static bool copy_version(const struct file_entry *file, const char *to, const struct cancel *cancel,
                         struct lade_error *err)
{
    char *bytes = memory_resize(NULL, COPIED_BYTES);
    struct output *copy = NULL;
    struct stream *original = NULL;
    struct stat status;
    bool ok =
        local_file_read(file, cancel, &original, err) && local_file_create(to, true, &copy, err);

    for (size_t got = COPIED_BYTES; ok && got == COPIED_BYTES;)
        ok = stream_fill(original, bytes, COPIED_BYTES, &got, err) &&
             copy->methods->write(copy, (struct text){ bytes, got }, err);
    ok = ok && copy->methods->commit(copy, err);
    /* As mv does, where the other file system can. */
    if (ok && stat(file->url, &status) == 0) {
        chmod(to, status.st_mode & ACCESSPERMS);
        utimensat(AT_FDCWD, to, (struct timespec[]){ status.st_atim, status.st_mtim }, 0);
    }
    output_close(copy);
    stream_close(original);
    free(bytes);
    return ok;
}

/* A symbolic link would lead elsewhere from another folder, so its file is copied. */
static bool needs_copy(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

bool local_move_version(struct broker *broker, const struct file_entry *file, const char *to,
                        struct lade_error *err)
{
    struct arena arena = { 0 };
    const char *doomed = name_for_removal(&arena, file->url);
    /* An earlier run has copied it, and died before it was removed. */
    const bool is_copied = access(doomed, F_OK) == 0;

    arena_free(&arena);
    if (is_copied)
        return local_remove_version(broker, file, err);
    if (!check_at_rest(file, err) || !local_make_parent(to, err))
        return false;
    if (!needs_copy(file->url)) {
        if (rename_if_absent(file->url, to))
            return has_version(to, file->version) || put_back(to, file, err);
        if (errno == EEXIST)
            return error_file_exists(err, to);
        if (errno != EXDEV)
            return error_errno(err, "cannot move \"%s\" to \"%s\"", file->url, to);
    }
    if (access(to, F_OK) == 0)
        return error_file_exists(err, to);
    if (!copy_version(file, to, broker->settings->cancel, err))
        return false;
    if (local_remove_version(broker, file, err) || err->code == ERROR_NOT_FOUND)
        return true;
    /* Or each run would add a copy. The file itself is still there. */
    if (has_version(file->url, file->version))
        unlink(to);
    return false;
}
