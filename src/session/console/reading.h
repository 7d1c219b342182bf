/* What the console reads: each view is a JSON object, as doc/http-api.md describes it. */
#ifndef LADE_CONSOLE_READING_H
#define LADE_CONSOLE_READING_H
#include "session/session.h"

struct view_request {
    const char *name;             /* such as "overview" */
    struct properties parameters; /* none of which is empty */
};

/* *is_choice says that a label has fitted several loads, and that the view only lists those. */
bool session_read_view(struct session *session, const struct view_request *request,
                       struct buffer *out, bool *is_choice, struct lade_error *err);

/* For /metrics. A figure is -1 if it is not known. */
struct job_figures {
    const char *kind;            /* "scheduled", "streaming" or "kafka" */
    const char *name, *database; /* a scheduled job has the database of its first step */
    bool is_paused;
    int64_t succeeded_at; /* or 0 */
    int64_t rejects, failures_in_a_row, lag_seconds, lag_messages;
};

struct job_figures_list {
    struct job_figures *items;
    size_t count;
};

/* Of the jobs and streams that the user sees. */
bool session_list_job_figures(struct session *session, struct arena *arena,
                              struct job_figures_list *out, struct lade_error *err);
#endif
