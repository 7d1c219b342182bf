/*
 * Change capture: follows the log of one database into another, exactly once. A *mirror* keeps
 * whole tables equal to their sources. A *stream* passes one table's changes through an INSERT.
 *
 * All that a capture remembers is in its target, and commits with the rows. It is found there by
 * the names of the capture and of the source, so a capture goes on even with a new home.
 */
#ifndef LADE_CAPTURE_H
#define LADE_CAPTURE_H
#include "load/load.h"

/* The table function of a stream. */
#define STREAM_FUNCTION "cdc_stream"

struct capture_spec {
    const char *name;     /* of its job; NULL for that of "lade sync --follow" */
    const char *source;   /* the name of a database in the planner's catalog */
    const char *database; /* of the target */
    /*
     * Doris's properties of the source and of the target, or the arguments of cdc_stream(), but
     * for those that say where the source is and how to log in. Unknown ones are refused.
     */
    struct properties properties;
    const struct statement *insert; /* of a stream; NULL for a mirror */
    int64_t max_interval;  /* the seconds between two commits of an idle source, or of a stream */
    const char *statement; /* for the history, without secrets */
    bool must_exist;       /* this process has run it, so without a state it has been dropped */
};

/* A number is -1, and a string NULL, if it is not known. */
struct capture_status {
    const char *position, *end; /* in the log: the committed one and the newest, as JSON */
    int64_t lag_bytes, lag_seconds;
    int64_t kept_bytes;     /* of the log that the source keeps */
    int64_t source_time;    /* of the latest transaction that was applied; 0 for none */
    int64_t committed_at;   /* the latest batch; 0 for none */
    int64_t batches, rows;  /* since it was created. Rows were copied, or changed by the log */
    int64_t bytes, altered; /* of those changes; and values */
    const char *activity;   /* such as 'copying "orders"'; NULL while it follows the log */
};

struct capture_client {
    /* For its loads. Only those that copy tables, or belong to a stream, are shown. */
    const struct load_settings *loads;
    /* On the caller's thread, and about once a second. A failure ends the run. */
    bool (*on_status)(void *context, const struct capture_status *status, struct lade_error *err);
    void (*on_warning)(void *context, const char *warning);
    void *context;
};

/*
 * Checks the source, and plans the tables. For an "offset" in the log it also subscribes, and
 * stores the position. After a failure, and in a dry run, nothing is left behind.
 */
bool capture_create(const struct planner *planner, const struct capture_spec *spec,
                    const struct capture_client *client, struct lade_error *err);
/* Only the checks and plans of that, which change nothing. */
bool capture_check(const struct planner *planner, const struct capture_spec *spec,
                   const struct capture_client *client, struct lade_error *err);
/*
 * Goes on from the stored position until it fails, or planner->cancel stops it. It may be called
 * again after a failure that is transient. It succeeds only for the "offset" "snapshot".
 */
bool capture_run(const struct planner *planner, const struct capture_spec *spec,
                 const struct capture_client *client, struct lade_error *err);
/* For one that does not run. The strings are in the planner's arena. */
bool capture_measure(const struct planner *planner, const struct capture_spec *spec,
                     struct capture_status *out, struct lade_error *err);
/* Has these tables of the source copied anew. With "*" it is all, and the log starts afresh. */
bool capture_recopy(const struct planner *planner, const struct capture_spec *spec,
                    const struct names *tables, struct lade_error *err);
/* Moves one that does not run to this "offset". For "initial" that is a copy of all tables. */
bool capture_move(const struct planner *planner, const struct capture_spec *spec,
                  const char *offset, struct lade_error *err);
/* Under which the home has the id of that job's subscription. */
const char *capture_key_of_job(const char *job, struct arena *arena);
/* Removes its subscription and its position, if there are any. Its tables stay. */
bool capture_drop(const struct planner *planner, const struct capture_spec *spec, bool *was_there,
                  struct lade_error *err);
#endif
