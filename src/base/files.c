#include "base/files.h"

#include <errno.h>
#include <sys/stat.h>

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
