/* Paths and folders on the local disk. */
#ifndef LADE_FILES_H
#define LADE_FILES_H
#include <stdio.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

/* Makes the folder and its parents, for their owner alone, unless they exist. */
bool make_folders(const char *path, struct lade_error *err);
/* `path` if it is absolute, else `path` within `folder`. */
const char *path_within(struct arena *arena, const char *folder, const char *path);
/* An absolute folder without links, as far as it exists. It ends in a slash, as it must at first.
 */
const char *path_resolve(struct arena *arena, const char *folder);
/* Opens a file with no name, for reading and writing. NULL is the system's folder for large ones.
 */
bool open_scratch_file(const char *folder, int *descriptor, struct lade_error *err);
/* Adds what is left, or stops once the buffer is longer than `most`. False with errno set. */
bool read_to_end(FILE *file, size_t most, struct buffer *out);
/* All of it; false with errno set. */
bool write_fully(int descriptor, struct text bytes);
/* Makes a new file, and its name, durable. False with errno set. */
bool sync_new_file(int descriptor, const char *path);
/* Raises the soft limit on open files to the hard one. */
void allow_many_descriptors(void);
#endif
