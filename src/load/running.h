/* A load while it runs, for the files that share it and for its input. */
#ifndef LADE_RUNNING_H
#define LADE_RUNNING_H
#include "ddl/alter.h"
#include "home/history.h"
#include "load/commit.h"
#include "load/load.h"
#include "load/rejects.h"
#include "pipeline/spool.h"

struct load {
    struct arena arena;
    const struct load_plan *plan;
    const struct load_settings *settings;
    struct home *home;
    struct target *target;
    struct cancel cancel;
    const struct cancel *heeded_before; /* by the home */
    _Atomic int64_t *shown_deadline;    /* NULL unless it is this load's */
    int64_t clock_at_start;
    struct history_entry entry;
    struct lease *lease;  /* NULL in a dry run, and if it is unlisted */
    struct feed **feeds;  /* one for each clause */
    uint64_t total_bytes; /* of their files; 0 if unknown */
    void *input_state;    /* of the current try, for the methods of its input */
    const char *table;    /* at hand, if it reconciles several */
    struct warnings input_warnings;
    struct account account;
    struct reject_log rejects;
    struct load_summary summary;
    struct alter_outcome altered; /* by the latest try */
    bool has_committed_ddl;       /* its tables were created and altered before its transaction */
    bool retry_ungrouped;         /* a commit that it shared has failed */
};

/* The commit of a load. Its rows come from the spool if it has one, else from the feeds. */
struct load_commit {
    struct commit base;
    struct load *load;
    struct spool *spool;
};

/* attempt.c: makes the entry of a new attempt. */
void load_describe_attempt(struct load *load);
/* Enters the load in the history and takes its lease, unless it is a dry run or unlisted. */
bool load_start_attempt(struct load *load, struct lade_error *err);
/* Gives the history an entry's outcome, and prunes it. */
bool load_conclude_in_home(struct home *home, const struct history_entry *entry,
                           struct lade_error *err);
/* Gives the history the outcome so far. */
bool load_enter_outcome(struct load *load, struct lade_error *err);
/* Writes the report, and tells the history and the client. Returns `ok`. */
bool load_end_attempt(struct load *load, bool ok, struct lade_error *err);

/* progress.c: tells the client, and other processes. `phase` is NULL while rows flow. */
void load_show_progress(struct load *load, const char *phase);
/* The same, for the table of that clause from now on. */
void load_show_table(struct load *load, size_t clause, const char *phase);
/* For cancel.on_wait. */
void load_show_wait(void *load, const char *holder);

/*
 * tables.c: where DDL commits by itself, creates and alters the tables in a transaction that has no
 * label. The steps below then pass over that.
 */
bool load_commit_ddl(struct load *load, struct lade_error *err);
/* Gives altered tables their new indexes, after the rows; unless DDL commits by itself. */
bool load_add_indexes(struct load *load, struct txn *txn, struct lade_error *err);
/* Where it does, this adds them once the load has committed. */
void load_commit_indexes(struct load *load);
/* What a load does to its tables before their rows, in this order. */
bool load_create_tables(struct load *load, struct txn *txn, struct lade_error *err);
/* Whether that leaves its key and indexes to index_table(). */
bool load_creates_bare_table(const struct load *load, const struct txn *txn,
                             const struct clause_plan *clause);
/* Fails if one is no longer as the plan found it. */
bool load_hold_tables(struct load *load, struct txn *txn, struct lade_error *err);
bool load_alter_tables(struct load *load, struct txn *txn, struct lade_error *err);
/* Removes the rows that it overwrites. */
bool load_clear_tables(struct load *load, struct txn *txn, struct lade_error *err);

/* transaction.c: from the open feeds to the commit. It sets summary.found_nothing, if so. */
bool load_commit_alone(struct load *load, struct lade_error *err);
/* Takes the rows of a clause from its feed to the sink, and finishes that. */
bool load_run_pipeline(struct load *load, size_t clause, struct sink *sink, struct lade_error *err);
/* Fails if too many of the rows so far were filtered. */
bool load_check_quality(const struct load *load, struct lade_error *err);
/* Checks the rows of a load with one clause, and puts them in a spool. */
bool load_fill_spool(struct load *load, struct spool *spool, struct lade_error *err);
/* For commit_run(). `spool` is optional. */
struct load_commit load_commit_of(struct load *load, struct spool *spool);
/* After a commit that failed: whether it happened all the same. */
bool load_settle_doubt(struct load *load);

/* reconcile.c: in place of load_alter_tables() and all that follows it. */
bool load_reconcile(struct load *load, struct txn *txn, struct lade_error *err);

/* changes.c: writes the clauses of changes, after any others. */
bool load_apply_changes(struct load *load, struct txn *txn, struct lade_error *err);

/* grouped.c: like load_commit_alone(). It may fail only to set `retry_ungrouped`. */
bool load_commit_grouped(struct load *load, struct lade_error *err);
/* two_phase.c */
bool load_prepare(struct load *load, struct lade_error *err);
#endif
