/* A stream over a remote file, which threads fetch ahead of its reader into bounded memory. */
#ifndef LADE_WEB_READ_AHEAD_H
#define LADE_WEB_READ_AHEAD_H
#include "brokers/web/download.h"

struct remote_reader {
    struct broker *broker;
    const struct web_client *client;
    /* Completes the download. Several threads call it at once. */
    bool (*fetch)(struct broker *broker, struct download *download, struct lade_error *err);
    /* Then files have a size and a version. Without ranges, one download brings all the rest. */
    bool has_ranges;
};

/* The stream can seek if the file has a size and a version. */
bool read_ahead_open(const struct remote_reader *reader, const struct file_entry *file,
                     struct stream **out, struct lade_error *err);
#endif
