/*
 * An INSERT from S3(), HDFS() or LOCAL() that takes each file once. The files that its table's
 * ledger lacks are listed, and then loaded in batches, whose entries commit with their rows.
 */
#ifndef LADE_ARRIVALS_H
#define LADE_ARRIVALS_H
#include "load/load.h"

struct arrival_request {
    const struct statement *insert;
    const struct ast_from *call; /* its only function that reads files */
    const char *label_stem;      /* of this reader's loads, and of no others */
    const char *start_after;     /* optional: a key; it and all before it are passed over */
    size_t most_files;           /* of a batch. One file is taken whatever its size */
    uint64_t most_bytes;
};

/* Some files that were loaded. The strings are in the planner's arena. */
struct arrival_tally {
    uint64_t files, bytes, rows;  /* the rows were read */
    const char *last_key, *label; /* of the latest batch, or NULL */
    int64_t loaded_at;
};

struct arrivals {
    const struct arrival_request *request;
    struct file_set files;
    struct feed *listing;
    size_t taken;           /* of its files */
    uint64_t waiting_bytes; /* of the others */
    size_t unfinished;      /* files that are still being written, and were left out */
    const char *newest_key; /* of all that match, or NULL */
    struct names warnings;
};

/* All that the reader has loaded, by the ledger. */
bool arrivals_recall(const struct planner *planner, const struct arrival_request *request,
                     struct arrival_tally *out, struct lade_error *err);
/* They borrow from the planner, and must not move. End them with arrivals_close(), also on failure.
 */
bool arrivals_list(const struct planner *planner, const struct arrival_request *request,
                   struct arrivals *out, struct lade_error *err);
bool arrivals_remain(const struct arrivals *arrivals);
/* Loads the next batch. It tallies no files if another load has taken some of them meanwhile. */
bool arrivals_load(struct arrivals *arrivals, const struct planner *planner,
                   const struct load_settings *settings, struct arrival_tally *out,
                   struct lade_error *err);
void arrivals_close(struct arrivals *arrivals);
#endif
