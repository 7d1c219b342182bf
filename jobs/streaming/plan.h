/* From a streaming job, as the home keeps it, to what its input needs. */
#ifndef LADE_STREAMING_PLAN_H
#define LADE_STREAMING_PLAN_H
#include "inputs/changes/capture.h"
#include "inputs/files/arrivals.h"
#include "jobs/streaming/options.h"

struct streaming_plan {
    const struct streaming_job *job;
    struct planner planner; /* as the job's owner */
    struct streaming_options options;
    const struct statement *insert; /* NULL for a mirror */
    const struct ast_from *call;    /* the function whose rows it streams */
    struct properties arguments;    /* of that, or of a mirror's source and target */
    struct capture_spec capture;    /* once its source is open */
    struct arrival_request files;
};

/* Checks that an INSERT can be streamed, and finds what it reads. */
bool streaming_find_call(const struct statement *insert, const struct ast_from **call,
                         enum streaming_kind *kind, struct lade_error *err);
/*
 * `base` gives the arena, the catalog, the cancel token and the threads. The job and the script
 * outlive the plan. Neither its source nor its target is opened.
 */
bool streaming_plan(const struct planner *base, const struct streaming_job *job,
                    const struct kept_script *script, struct streaming_plan *out,
                    struct lade_error *err);

/* The rest is for a job that captures changes. */
/* Whether a user with these rights may have it. */
bool streaming_check_rights(const struct streaming_plan *plan, const struct rights *rights,
                            struct lade_error *err);
/* Completes `capture`. It checks no rights. */
bool streaming_open_source(struct streaming_plan *plan, struct lade_error *err);
#endif
