/* The one path for every row: from a feed, through the workers, to a sink in source order. */
#ifndef LADE_PIPELINE_H
#define LADE_PIPELINE_H
#include "pipeline/account.h"

struct pipeline {
    const struct clause_plan *clause;
    const struct load_options *options;
    struct feed *feed;
    struct sink *sink; /* of clause->write */
    struct account *account;
    unsigned threads;
    /* Called between batches, and now and then while none comes. Failing ends the run. */
    bool (*pulse)(void *context, struct lade_error *err);
    void *context;
};

/* Writes on the caller's thread, and finishes the sink. */
bool pipeline_run(const struct pipeline *pipeline, struct lade_error *err);
#endif
