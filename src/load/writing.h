/* The way of a load's rows into a table: the target's sink, and those in front of it. */
#ifndef LADE_LOAD_WRITING_H
#define LADE_LOAD_WRITING_H
#include "pipeline/spool.h"
#include "plan/load_plan.h"

struct table_write {
    struct txn *txn;
    const struct write_request *request;
    const struct clause_plan *clause; /* optional: for the partitions that it overwrites */
    const struct cancel *cancel;
    /* Optional: puts sinks of the caller's own in front. */
    void (*wrap)(void *context, struct sink **sink);
    void *context;
};

/* *out starts as NULL, and must be closed even after a failure. */
bool table_write_open(const struct table_write *write, struct sink **out, struct lade_error *err);
/* Opens the sink, drains the spool into it, and closes it. */
bool table_write_spool(const struct table_write *write, struct spool *spool,
                       struct lade_error *err);
#endif
