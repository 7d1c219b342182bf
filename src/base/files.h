/* Paths and folders on the local disk. */
#ifndef LADE_FILES_H
#define LADE_FILES_H
#include "base/arena.h"
#include "base/error.h"

/* Makes the folder and its parents, for their owner alone, unless they exist. */
bool make_folders(const char *path, struct lade_error *err);
/* `path` if it is absolute, else `path` within `folder`. */
const char *path_within(struct arena *arena, const char *folder, const char *path);
#endif
