/* One labelled run of a plan: all of its rows and its label commit together, or nothing does. */
#ifndef LADE_LOAD_H
#define LADE_LOAD_H
#include "home/queue.h"
#include "load/input.h"
#include "pipeline/account.h"

/* A load that allows no filtered row reads on to report more of them, but only so far. */
#define REJECTS_OF_A_LOST_LOAD 10000

struct load_progress {
    const char *label;
    const char *activity;        /* such as "waiting for the target"; NULL while rows flow */
    uint64_t bytes, total_bytes; /* the total is 0 if unknown */
    uint64_t rows;
    const char *table; /* at hand, if a load reconciles several; else NULL */
    size_t tables_begun, table_count;
    int64_t elapsed; /* in microseconds */
};

struct load_summary {
    const struct load_plan *plan;
    const struct account *account;
    const struct history_entry *entry; /* of one that started */
    const struct lade_error *failure;  /* NULL if it finished */
    bool is_dry_run;
    bool skipped;       /* it had finished before; only the account's totals are known */
    bool is_queued;     /* it has not started */
    bool is_prepared;   /* its rows wait for a commit */
    bool is_in_doubt;   /* it failed, and nobody knows yet whether its commit happened */
    bool found_nothing; /* it takes only new files, and none had come */
    bool is_split;      /* each file was a load of its own, and so counts only there */
    bool is_rowless;    /* see rowless.h. Its plan has no clauses */
    bool read_all;      /* false if a failure left input unread, and so uncounted */
    uint64_t bytes;     /* read from the brokers */
    int64_t started_at, elapsed;
    const char *report; /* its path, or NULL if there is none */
    struct names warnings;
};

struct load_settings {
    struct catalog *catalog;
    unsigned threads;
    bool skip_loaded; /* a label that finished under the same statement is no error */
    const struct kept_script *queue_as; /* if set, the load is only queued */
    int64_t task;                       /* of the queue, or 0 */
    const char *job;    /* the streaming job or Routine Load that runs it, or NULL */
    bool only_prepares; /* the first of two phases */
    const struct cancel *cancel;
    /* Called on the caller's thread. What they are shown lasts only for the call. */
    void (*on_progress)(void *context, const struct load_progress *progress);
    void (*on_end)(void *context, const struct load_summary *summary);
    /* For a file that fails, where each file is a load of its own. */
    void (*on_failure)(void *context, const struct lade_error *failure);
    void *context;
};

/* on_end() is called for every load that started, whatever its end. */
bool load_run(const struct load_plan *plan, const struct load_settings *settings,
              struct lade_error *err);

/* The same in steps, for a load that holds its label while its input arrives. */
bool load_begin(const struct load_plan *plan, const struct load_settings *settings,
                struct load **out, struct lade_error *err);
void load_show_arrival(struct load *load, uint64_t bytes);
/* Any thread may ask it whether the load should stop. */
const struct cancel *load_cancellation(const struct load *load);
/* Runs the load, unless *err says why its input did not all come. Then it frees it. */
bool load_end(struct load *load, bool is_whole, struct lade_error *err);
#endif
