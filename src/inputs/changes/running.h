/*
 * A capture while it runs, for the files of this folder.
 *
 * It runs in *passes*. A pass plans the tables as the source has them now, copies those that are
 * *stale*, and follows the log until something changes that the plan rests on. Then the next
 * begins.
 */
#ifndef LADE_CAPTURE_RUNNING_H
#define LADE_CAPTURE_RUNNING_H
#include "inputs/changes/gatherer.h"
#include "inputs/changes/options.h"
#include "inputs/changes/state.h"

struct followed_table {
    const char *name;
    const char *version; /* a hash of what is read of the source's */
    const char *stamp;   /* a hash of which loads have synced its copy last */
    bool is_stale;
};

/* It is zeroed at the start of each. The arrays have an item for each name. */
struct pass {
    struct arena arena;
    struct planner planner;
    struct subscription subscription;
    struct table_versions versions; /* that were found first */
    struct names names;
    struct log_traits *traits;
    struct followed_table *tables;
    struct log_table *logged;
    struct change_rule *rules;
    void *plans; /* the kind's */
    struct gatherer *gatherer;
    bool has_snapshot;
    int64_t held_since; /* when a copy began that holds up the log; or 0 */
};

struct capture {
    struct arena arena;
    const struct planner *planner;
    const struct capture_spec *spec;
    const struct capture_client *client;
    const struct capture_kind *kind;
    struct capture_options options;
    struct target *source, *target;
    const char *stem; /* of its labels */
    struct capture_state state;
    struct pass pass;
    struct names warned;
    char refused[512];    /* names the first row of the batch that has just failed, or is empty */
    int64_t reported_at;  /* on the steady clock */
    int64_t behind_since; /* the source's time of the batch that is being written, or 0 */
    bool has_followed;    /* the log, in this run */
    bool has_just_copied; /* in the pass before */
    bool has_just_failed; /* to write changes, and has committed none since */
    bool has_failed_to_plan; /* in the latest pass */
};

/* One commit, and the input_data of its load. */
struct capture_batch {
    struct capture *capture;
    struct planner planner; /* with an arena of its own */
    const char *position;
    const struct change_set *set; /* optional */
    enum { STALE_NONE, STALE_COPIED, STALE_TAKEN_AS_THEY_ARE } stale;
    void *plans;               /* the kind's */
    struct capture_state next; /* which commits with it */
    size_t failed_table;       /* or NOT_FOUND */
};

/* What differs between a mirror and a stream. */
struct capture_kind {
    /* Gives the pass its names, from its versions. */
    bool (*choose)(struct capture *capture, struct lade_error *err);
    /* Whether a change of that column matters; for NULL, of that table. */
    bool (*reads)(const struct capture *capture, const char *table, const char *column);
    /* Gives each table its scan, its rule and its stamp. It may find that some are stale. */
    bool (*plan)(struct capture *capture, struct lade_error *err);
    /* Optional, once some are stale: marks those that must be copied with them. */
    bool (*spread_staleness)(struct capture *capture, struct lade_error *err);
    /* *out stays NULL if the batch has nothing to write. */
    bool (*plan_batch)(struct capture_batch *batch, struct load_plan **out, struct lade_error *err);
};

extern const struct capture_kind mirror_kind, stream_kind;

/* capture.c: it must be closed even after a failure. The client is optional. */
bool capture_open(struct capture *capture, const struct planner *planner,
                  const struct capture_spec *spec, const struct capture_client *client,
                  struct lade_error *err);
/* Returns `ok`. */
bool capture_close(struct capture *capture, bool ok);
/* Takes the tables as they are, without their rows, and commits the position of that offset. */
bool capture_start_in_log(struct capture *capture, const char *offset, struct lade_error *err);
/* Whether a start without a position copies the tables. */
bool capture_starts_with_copy(const struct capture *capture);

/* pass.c: ends the pass before, and reads the state. */
bool pass_begin(struct capture *capture, struct lade_error *err);
/* Chooses and checks the tables. */
bool pass_check(struct capture *capture, struct lade_error *err);
/* The same, and plans them. It changes nothing but the names of copies' columns. */
bool pass_plan(struct capture *capture, struct lade_error *err);
/* Whether the source's tables are no longer as the pass has found them. */
bool pass_is_outdated(struct capture *capture, bool *out, struct lade_error *err);
void pass_end(struct capture *capture);
/* What the state has for a table that is not stale. */
const char *followed_table_print(const struct followed_table *table, struct arena *arena);

/* subscription.c: `is_new` is as for a log's subscribe(). */
bool subscription_make(struct capture *capture, bool is_new, struct lade_error *err);
/* With the state, and also one that only the home knows of. */
bool subscription_remove(struct capture *capture, bool *was_there, struct lade_error *err);
/* After a failure: removes one from which nothing has been committed. */
void subscription_abandon(struct capture *capture);

/* batch.c: `batch` needs only its capture, position, set and stale. */
bool batch_commit(struct capture_batch *batch, struct lade_error *err);
/* For the input of its load. `rows` are those that it has read. */
bool batch_can_read_again(const struct load *load);
bool batch_claim(const struct load_plan *plan, struct txn *txn, struct lade_error *err);
bool batch_record(const struct load_plan *plan, struct txn *txn, const struct label_record *label,
                  uint64_t rows, struct lade_error *err);
/* Of a load that has a batch. */
struct capture_batch *batch_of(const struct load_plan *plan);
void batch_attach(struct capture_batch *batch, struct load_plan *plan);

/* report.c: each warning is given once. */
PRINTF_LIKE(2) void capture_warn(struct capture *capture, const char *format, ...);
void capture_warn_of_all(struct capture *capture, const struct names *warnings);
/* Tells the client how it stands, if that is due. */
bool capture_report(struct capture *capture, const char *activity, struct lade_error *err);
/* As far as the state and the source tell. It is filled in even after a failure. */
bool capture_describe(struct capture *capture, struct arena *arena, struct capture_status *out,
                      struct lade_error *err);
/* Says how to have all tables copied anew. Returns false. */
bool capture_hint_recopy(const struct capture *capture, struct lade_error *err);
#endif
