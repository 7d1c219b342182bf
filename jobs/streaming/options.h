/* The PROPERTIES of a streaming job. */
#ifndef LADE_STREAMING_OPTIONS_H
#define LADE_STREAMING_OPTIONS_H
#include "home/streaming_jobs.h"

/* Before the name of a variable. */
#define VARIABLE_PREFIX "session."

struct streaming_options {
    int64_t max_interval; /* in seconds */
    /* The rest are for files. */
    int64_t batch_files, batch_bytes;
    bool is_one_time;
};

/* It also refuses those that are unknown, or are not for the job's kind. */
bool streaming_read_options(const struct streaming_job *job, struct streaming_options *out,
                            struct lade_error *err);
/* Between a file's key and Doris's offset for it. NULL is printed as NULL. */
bool file_offset_parse(const struct property *offset, struct arena *arena, const char **key,
                       struct lade_error *err);
const char *file_offset_print(const char *key, struct arena *arena);
#endif
