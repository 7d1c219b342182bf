/* Some messages of one partition, end to end, as a source of rows. No record spans two of them. */
#ifndef LADE_MESSAGE_RUN_H
#define LADE_MESSAGE_RUN_H
#include "feed/feed.h"

/* Where a message lies in its run's text. A line end follows it, unless it has its own. */
struct message_mark {
    int64_t offset;
    uint32_t start, end;
};

/* In a file: its marks, and then its text. */
struct message_run {
    int32_t partition;
    uint64_t position;
    size_t count, text_bytes;
};

/* Borrows its arguments. */
struct source *message_run_open(int file, const struct message_run *run, const struct input *input,
                                const struct fields *fields);
#endif
