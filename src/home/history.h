/*
 * Every load that was queued or started. A running one holds a lease named after its attempt. Only
 * the target knows how an orphan ended: a load that runs by the history, but whose lease is free.
 */
#ifndef LADE_HISTORY_H
#define LADE_HISTORY_H
#include "base/counts.h"
#include "home/lease.h"
#include "home/rights.h"

enum load_state { LOAD_PENDING, LOAD_LOADING, LOAD_PREPARED, LOAD_FINISHED, LOAD_CANCELLED };

/* How the error starts of a load that "expect_new_within" has failed. */
#define SILENT_FEED_CAUSE "no new file has come"

/* Times are 0 until they have come. */
struct history_entry {
    int64_t id, task; /* the task is 0 for a load that the queue does not run */
    const char *database, *label, *attempt, *user;
    const char *kind;      /* as SHOW LOAD has it */
    const char *statement; /* without secrets */
    const char *comment, *terms, *zone;
    enum load_state state;
    int64_t created_at, started_at, ended_at;
    struct row_counts counts;
    uint64_t files, bytes;
    const char *error_type, *error;
    const char *table; /* the first */
    /* The rest are for a Stream Load, whose attempt is named by the digits of its TxnId. */
    const char *client;    /* its address */
    const char *error_key; /* whoever knows it may read the rejects */
    int64_t expires_at;    /* when it is aborted, if it is still only prepared */

    const char *job; /* the job or Routine Load that runs it, or NULL. A task gives its own */
    int64_t step;    /* of its job's run, or 0 */
    /* NULL unless it has several. It is a JSON object, with [loaded, filtered] for each. */
    const char *tables;
    const char
        *word;      /* only read: queued, running, prepared, finished, failed, cancelled, undone */
    bool is_veiled; /* only read: its error and warnings are not for whoever looks */
};

struct history_entries {
    struct history_entry *items;
    size_t count;
};

const char *load_state_name(enum load_state state);
/* What SHOW LOAD calls a failure of this kind. */
const char *load_error_type(const struct lade_error *failure);
/* Sets the state, time and error of one that ends now. `failure` is NULL if it has finished. */
void history_set_outcome(struct history_entry *entry, const struct lade_error *failure);
/* The load's file in reports/ that ends so. */
const char *history_file(const struct home *home, const struct history_entry *entry,
                         const char *suffix, struct arena *arena);
#define REPORT_SUFFIX ".json"
#define REJECTS_SUFFIX ".rejects"
#define SPARK_LOG_SUFFIX ".spark.log"
#define ROWS_SUFFIX ".rows" /* while it is prepared */

/* Both set the id, and fail with ERROR_LABEL_USED while another load under the label is open. */
bool history_queue(struct home *home, struct history_entry *entry, struct lade_error *err);
/* It takes over the entry that waits for the same task and label. A Stream Load gets its attempt.
 */
bool history_start(struct home *home, struct history_entry *entry, struct arena *lasting,
                   struct lease **out, struct lade_error *err);
/* Gives the attempt the entry's state, counts and error, unless it has ended already. */
bool history_conclude(struct home *home, const struct history_entry *entry, struct lade_error *err);
/* The same for an orphan, whose rows it removes if it died while it was being prepared. */
bool history_conclude_orphan(struct home *home, const struct history_entry *entry,
                             struct lade_error *err);
/* The same for one that is prepared. */
bool history_decide(struct home *home, const struct history_entry *entry, struct lade_error *err);
/* Gives a prepared load its whole timeout again, from now. */
bool history_restart_timeout(struct home *home, const struct history_entry *entry,
                             struct lade_error *err);
/* For a load that turned out to have nothing to do. */
bool history_discard(struct home *home, const struct history_entry *entry, struct lade_error *err);
bool history_mark_undone(struct home *home, const char *database, const char *label,
                         struct lade_error *err);
/* Removes loads that have ended, with their files: those under the label, or all for NULL. */
bool history_forget(struct home *home, const char *database, const char *label,
                    struct lade_error *err);
/* The same for some of those that ended longer ago than `kept`. */
bool history_prune(struct home *home, int64_t now, int64_t kept, struct lade_error *err);

/* Members that are NULL or 0 do not narrow the search. */
struct history_search {
    const char *database, *label;
    int64_t id, task;
    enum { ALL_LOADS, NEWEST_LOADS, OPEN_LOADS, ENDED_LOADS, TROUBLED_LOADS } among;
    int64_t ended_after;
    int64_t after_id;
    int64_t limit;
    const char *transaction; /* the attempt of a Stream Load */
    const char *state, *label_part, *table;
    const char *ids;             /* digits, with commas between them */
    const struct rights *rights; /* of whoever looks; loads that they may not see are left out */
};

/* Whether its error and warnings can quote only what the user may read. */
bool history_may_quote(const struct rights *rights, const struct history_entry *entry,
                       struct arena *arena);
/* The newest, ended and troubled loads come latest first, and the others by id. */
bool history_list(struct home *home, const struct history_search *search, struct arena *arena,
                  struct history_entries *out, struct lade_error *err);
/* Appends the tables of the job's latest loads, in order. */
bool history_list_job_tables(struct home *home, const char *job, const char *database,
                             struct arena *arena, struct names *out, struct lade_error *err);
#endif
