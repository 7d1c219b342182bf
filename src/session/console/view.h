/* What the views share. */
#ifndef LADE_CONSOLE_VIEW_H
#define LADE_CONSOLE_VIEW_H
#include "home/browsing.h"
#include "home/reach.h"
#include "session/console/reading.h"
#include "session/statements.h"

#define LATEST_LOADS_SHOWN 20

/* One look, by one user. */
struct view {
    const struct command *command;
    struct home *home;
    struct arena *arena;
    const struct rights *rights;
    int64_t now;
    struct properties parameters;
    struct buffer *out;
    bool is_choice;
};

/* It appends the members of its object. */
typedef bool view_function(struct view *view, struct lade_error *err);

view_function view_overview, view_totals, view_loads, view_load, view_jobs, view_job, view_run,
    view_stream, view_tables, view_table;

/* view.c */
struct view view_start(const struct command *command, struct buffer *out);
/* NULL if it is absent. */
const char *view_parameter(const struct view *view, const char *name);
bool view_require(const struct view *view, const char *name, const char **out,
                  struct lade_error *err);
/* *out stays as it is if the parameter is absent. */
bool view_number(const struct view *view, const char *name, int64_t least, int64_t most,
                 int64_t *out, struct lade_error *err);

/* These add a member to the open object or, if the key is NULL, an item to the open array. */
void emit_open(struct view *view, const char *key, char bracket);
void emit_close(struct view *view, char bracket);
void emit_null(struct view *view, const char *key);
void emit_bool(struct view *view, const char *key, bool value);
/* Each gives null for what is not known: NULL, a negative number, the instant or id 0. */
void emit_string(struct view *view, const char *key, const char *value);
void emit_number(struct view *view, const char *key, int64_t value);
void emit_instant(struct view *view, const char *key, int64_t instant);
void emit_id(struct view *view, const char *key, int64_t id);
void emit_names(struct view *view, const char *key, const struct names *names);

/* loads.c */
void emit_load_members(struct view *view, const struct history_entry *load);
void emit_load(struct view *view, const char *key, const struct history_entry *load);
void emit_loads(struct view *view, const char *key, const struct history_entries *loads);
/* Of those that the user sees. */
bool view_browse(const struct view *view, struct load_filter filter, struct history_entries *out,
                 struct lade_error *err);
/* *out is NULL unless the user sees it. */
bool view_find_load(const struct view *view, int64_t id, const struct history_entry **out,
                    struct lade_error *err);

/* load_report.c */
/* Any but the cause may be NULL. */
struct load_failure {
    const char *cause, *place, *hint, *file;
};

/* Zeroed for a load without an error. */
struct load_failure view_read_failure(const struct view *view, const struct history_entry *load);
/* The members failure, file_list, altered and warnings. */
void emit_report(struct view *view, const struct history_entry *load);

/* steps.c */
struct table_names {
    struct ast_name *items;
    size_t count;
};

struct job_step {
    const char *kind, *database, *table, *sql;
};

/* What a job does, as far as its text shows that. */
struct job_body {
    struct {
        struct job_step *items;
        size_t count;
    } steps;
    struct table_names tables;
    bool is_readable; /* the user may read the whole of each database that it works in */
    bool names_date;  /* so each run loads the data of its own due time */
};

bool view_read_body(const struct view *view, const struct job *job, struct job_body *out,
                    struct lade_error *err);
void table_names_add(struct table_names *tables, const char *database, const char *name,
                     struct arena *arena);
bool table_names_have(const struct table_names *tables, const char *database, const char *name);
void emit_table_names(struct view *view, const struct table_names *tables);

/* jobs.c */
struct seen_job {
    struct job job;
    struct job_body body;
    struct tasks runs;          /* the latest, by id */
    const struct task *failure; /* the last run that came to an end, if it failed; or NULL */
    const struct task *gap;     /* the last failed run whose date was never loaded; or NULL */
    int64_t failures_in_a_row, late_seconds, gaps;
    const char *lost_parent; /* one that does not exist; or NULL */
    const char *word;
};

struct seen_jobs {
    struct seen_job *items;
    size_t count;
};

/* The scheduled jobs that the user sees, by name. */
bool view_list_jobs(const struct view *view, struct seen_jobs *out, struct lade_error *err);
bool job_is_late(const struct seen_job *job);
/* The error is the same whether the thing does not exist, or the user may not see it. */
bool refuse_unseen(const char *what, const char *name, struct lade_error *err);
/* As SHOW CREATE JOB has it, but that only its owner sees whom it notifies. */
bool emit_job_definition(struct view *view, struct job job, struct lade_error *err);

/* streams.c. A figure is -1 if it is not known. */
struct seen_stream {
    const struct streaming_job *streaming; /* one of these two */
    const struct routine *routine;
    const char *kind, *database, *name, *owner, *word;
    struct runner_status status; /* with the state that it has now */
    int64_t succeeded_at, loaded, filtered, lag_messages;
};

struct seen_streams {
    struct seen_stream *items;
    size_t count;
};

/* The streaming jobs that the user sees, and the Routine Loads that are live or have just failed.
 */
bool view_list_streams(const struct view *view, struct seen_streams *out, struct lade_error *err);
bool view_list_stream_tables(const struct view *view, const struct seen_stream *stream,
                             struct table_names *out, struct lade_error *err);
/* Its kind, database and name. */
void emit_stream_name(struct view *view, const struct seen_stream *stream);
bool emit_stream_members(struct view *view, const struct seen_stream *stream,
                         struct lade_error *err);
#endif
