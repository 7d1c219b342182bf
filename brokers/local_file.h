/* Reading and writing one file of this machine. */
#ifndef LADE_LOCAL_FILE_H
#define LADE_LOCAL_FILE_H
#include <sys/stat.h>

#include "brokers/broker.h"

#define STANDARD_INPUT "/dev/stdin"

struct local_version {
    char string[64];
};

struct local_version local_version_of(const struct stat *status);
int64_t local_touched_at(const struct stat *status);
/* An entry without a version is read as a pipe. */
bool local_file_read(const struct file_entry *file, const struct cancel *cancel,
                     struct stream **out, struct lade_error *err);
/* Borrows the descriptor. The name is for messages. */
struct stream *local_pipe_read(int descriptor, const char *name, const struct cancel *cancel);
/* The path is absolute. Missing folders are made. */
bool local_file_create(const char *path, bool only_if_absent, struct output **out,
                       struct lade_error *err);
bool local_file_is_being_written(const struct file_entry *file);
/* Makes the folder that the path is in, and those above it. */
bool local_make_parent(const char *path, struct lade_error *err);
#endif
