/* From CREATE JOB and ALTER JOB to what the home keeps of a scheduled job, and back. */
#ifndef LADE_JOB_DEFINITION_H
#define LADE_JOB_DEFINITION_H
#include "base/buffer.h"
#include "grammar/ast.h"
#include "jobs/schedule.h"

struct job_request {
    const struct statement *statement;
    const struct job *old; /* the one that it is to change, or NULL */
    int64_t now;
    const struct zone *zone; /* of its times, unless it names one */
    struct arena *arena;
};

bool job_check_name(const struct ast_name *name, struct lade_error *err);
/* Checks the statement, but not its body. *keeps_schedule: it is due whenever the old one was. */
bool job_define(const struct job_request *request, struct job *out, bool *keeps_schedule,
                struct lade_error *err);

/* Whether its start is another than a statement without STARTS would have given it. */
bool job_names_start(const struct job *job);
/* What follows ON SCHEDULE. Times are in the job's zone. */
void job_print_schedule(struct buffer *out, const struct job *job, struct arena *arena);

/* The first and last instant of the range of RUN JOB, as far as they have come. */
bool job_read_range(const struct job *job, const struct ast_job *range, int64_t now, int64_t *from,
                    int64_t *to, struct lade_error *err);
#endif
