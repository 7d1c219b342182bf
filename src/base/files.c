#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/memory.h"

bool make_folders(const char *path, struct lade_error *err)
{
    char *prefix = memory_copy_string(path);
    bool ok = true;

    for (size_t end = 1; ok && path[end - 1]; end++) {
        if (path[end] != '/' && path[end] != '\0')
            continue;
        prefix[end] = '\0';
        if (mkdir(prefix, 0700) != 0 && errno != EEXIST)
            ok = error_errno(err, "cannot create the folder \"%s\"", prefix);
        prefix[end] = path[end];
    }
    free(prefix);
    return ok;
}

const char *path_within(struct arena *arena, const char *folder, const char *path)
{
    return path[0] == '/' ? arena_string(arena, path) : arena_printf(arena, "%s/%s", folder, path);
}

const char *path_resolve(struct arena *arena, const char *folder)
{
    char real[PATH_MAX];

    for (size_t length = strlen(folder); length; length--)
        if (folder[length - 1] == '/' &&
            realpath(arena_text(arena, (struct text){ folder, length }).bytes, real))
            return arena_printf(arena, "%s/%s", real[1] ? real : "", folder + length);
    return folder;
}

bool open_scratch_file(const char *folder, int *descriptor, struct lade_error *err)
{
    struct buffer path = { 0 };

    folder = folder ? folder : getenv("TMPDIR");
    folder = folder && *folder ? folder : "/var/tmp";
    buffer_printf(&path, "%s/lade-XXXXXX", folder);
    buffer_add_char(&path, '\0');
    *descriptor = mkostemp(path.bytes, O_CLOEXEC);
    bool ok = *descriptor >= 0 || error_errno(err, "cannot create a file in \"%s\"", folder);

    if (ok)
        unlink(path.bytes);
    buffer_free(&path);
    return ok;
}

bool read_to_end(FILE *file, size_t most, struct buffer *out)
{
    for (size_t got = 1; got && out->length <= most; out->length += got)
        got = fread(buffer_reserve(out, BUFSIZ), 1, BUFSIZ, file);
    return !ferror(file);
}

bool write_fully(int descriptor, struct text bytes)
{
    while (bytes.length) {
        ssize_t written = write(descriptor, bytes.bytes, bytes.length);

        if (written < 0 && errno != EINTR)
            return false;
        bytes = text_slice(bytes, (size_t)MAX(written, 0), bytes.length);
    }
    return true;
}

bool sync_new_file(int descriptor, const char *path)
{
    char *copy = memory_copy_string(path);
    int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool ok = folder >= 0 && fsync(descriptor) == 0 && fsync(folder) == 0;

    if (folder >= 0)
        close(folder);
    free(copy);
    return ok;
}

void allow_many_descriptors(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}
