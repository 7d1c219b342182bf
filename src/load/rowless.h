/*
 * A run under a label that reads no rows: a step of a job that deletes, asserts or passes SQL on,
 * or a load that failed before it started. The history and the client learn of it as of any load.
 */
#ifndef LADE_ROWLESS_H
#define LADE_ROWLESS_H
#include "load/load.h"

struct rowless_run {
    const char *kind; /* as SHOW LOAD has it */
    const char *database, *label, *user;
    const char *table; /* or NULL */
    const char *statement, *digest;
    const struct zone *zone;
    int64_t started_at;
};

struct rowless_work {
    /* It is called again if the target drops the transaction. */
    bool (*run)(void *context, struct txn *txn, bool *must_run_alone, struct lade_error *err);
    /* For work that has refused the transaction. A kill before its label commits repeats it. */
    bool (*run_alone)(void *context, struct target *target, struct lade_error *err);
    void *context;
};

/* Commits the work together with the label, so that it is done once. */
bool rowless_commit(const struct rowless_run *run, const struct rowless_work *work,
                    const struct load_settings *settings, struct lade_error *err);
/* For one that has ended and left nothing in a target. `failure` is NULL if it succeeded. */
void rowless_record(const struct rowless_run *run, const struct lade_error *failure,
                    const struct load_settings *settings);
/* The same, but only the client is told. */
void rowless_show(const struct rowless_run *run, const struct lade_error *failure,
                  const struct load_settings *settings);
/* Tells the client that it had finished before, with these counts. */
void rowless_show_skipped(const struct rowless_run *run, const struct row_counts *counts,
                          const struct load_settings *settings);
#endif
