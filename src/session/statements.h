/* The statements that a session dispatches to, and what they share. */
#ifndef LADE_STATEMENTS_H
#define LADE_STATEMENTS_H
#include "ddl/alter_plan.h"
#include "home/jobs.h"
#include "home/routines.h"
#include "load/rowless.h"
#include "session/session.h"

struct session {
    struct arena arena;
    const struct session_settings *settings;
    struct home *home;
    struct catalog *catalog;
    char *used_database; /* owns `database` after a USE */
    const char *database;
    struct arena settings_arena; /* holds the next two */
    struct properties variables, client_variables;
    const struct zone *zone;
    struct cancel cancel;         /* with the home's patience for locks */
    const char *history_database; /* for a step that has none, as an ASSERT may; or NULL */
    const struct task *task;      /* that it runs, or NULL */
    struct held_inserts *held;    /* since BEGIN, or NULL */
    bool keeps_references;        /* to the environment, unless a statement says otherwise */
    bool has_run;
    bool has_written; /* since the last COMMIT or ROLLBACK */
};

/* One run of one statement. Its planner's arena dies with it. */
struct command {
    struct session *session;
    const struct statement *statement;
    const struct planner *planner;
};

typedef bool statement_function(const struct command *command, struct lade_error *err);

/* planning.c */
struct planning {
    struct session *session;
    int64_t since, seconds;
};

/* Until planning_end(), the session's work stops at the timeout that this property gives. */
struct planning planning_start(struct session *session, const struct properties *properties,
                               const char *key);
/* `plan` is NULL if planning has failed, and then this fails too. */
bool planning_end(struct planning planning, struct load_plan *plan, struct lade_error *err);

/* rows.c */
statement_function run_load, run_select;
/* databases.c */
statement_function run_create_database, run_alter_database, run_drop_database, run_use,
    run_show_databases, run_show_create_database;
/* catalogs.c */
statement_function run_create_catalog, run_alter_catalog, run_drop_catalog, run_refresh_catalog,
    run_show_catalogs, run_show_create_catalog;
/* execute.c */
statement_function run_execute;
/* assert.c */
statement_function run_assert;
/* Fails if the ASSERT could not run. It runs nothing. */
bool command_plan_assert(const struct command *command, const struct statement *statement,
                         struct lade_error *err);
/* tables.c */
statement_function run_create_table, run_alter_table, run_drop_table, run_delete;
/* vacuum.c */
statement_function run_vacuum;
/* describe.c */
statement_function run_describe, run_describe_function, run_show_tables, run_show_create_table,
    run_show_partitions, run_show_index;
/* resources.c */
statement_function run_create_resource, run_alter_resource, run_drop_resource, run_show_resources,
    run_show_create_resource;
/* functions.c */
statement_function run_create_function, run_drop_function, run_show_functions;
/* variables.c */
statement_function run_set, run_show_variables;

/* history.c */
statement_function run_show_load, run_show_load_warnings, run_show_create_load, run_cancel_load,
    run_clean_label;
/* ledger.c */
statement_function run_show_loaded_files, run_edit_ledger;
/* jobs.c */
statement_function run_create_job, run_alter_job, run_pause_or_resume_job, run_drop_job,
    run_cancel_task;
/* create_job.c */
statement_function run_show_create_job;
bool command_print_create_job(const struct command *command, struct job job, const char **out,
                              struct lade_error *err);
/* routines.c */
statement_function run_create_routine, run_alter_routine, run_steer_routines;
/* routine_status.c */
statement_function run_show_routines, run_show_routine_task, run_show_create_routine;
/* users.c */
statement_function run_create_user, run_alter_user, run_drop_user, run_grant_or_revoke,
    run_show_grants;
/* network.c */
statement_function run_show_warnings, run_show_collation, run_show_processlist, run_kill;
/* held_inserts.c */
statement_function run_begin, run_commit_or_rollback;
/* sync.c */
statement_function run_sync;
/* scheduled/run.c */
statement_function run_job;

/* A command and what it stands on. It must not move between its start and its end. */
struct call {
    struct arena arena;
    struct planner planner;
    struct command command;
};

/* The statement is NULL for a command that has no SQL. It must be ended even if this fails. */
bool call_start(struct call *call, struct session *session, const struct statement *statement,
                const char *folder, struct lade_error *err);
/* Returns `ok`. */
bool call_end(struct call *call, bool ok);

static inline struct client *client_of(const struct command *command)
{
    return command->session->settings->client;
}

static inline bool is_dry_run(const struct command *command)
{
    return home_is_dry_run(command->session->home);
}

/* A LOAD, LOAD DATA or INSERT. */
bool plan_any_load(const struct planner *planner, const struct statement *statement,
                   struct load_plan **out, struct lade_error *err);
/* Where a LOAD asks for it, plans it anew with the columns that its tables lack. */
bool command_add_extra_columns(const struct command *command, struct load_plan **plan,
                               struct lade_error *err);
/* Each is a transaction of its own. */
bool command_create_table(const struct command *command, const struct table_ref *table,
                          struct lade_error *err);
bool command_alter_table(const struct command *command, const struct alter_plan *plan,
                         struct lade_error *err);
/* The same for the destination of a SYNC, if that is absent. */
bool command_create_destination(const struct command *command, const struct load_plan *plan,
                                struct lade_error *err);
/* For a later run of the SQL, from which the plan was made. */
bool command_keep(const struct command *command, const struct load_plan *plan, struct text sql,
                  struct location at, struct kept_script *out, struct lade_error *err);
/* The same for SQL that has no plan, and takes its turn in the lane of a database. */
struct kept_script command_keep_plainly(const struct command *command, const char *database,
                                        struct text sql, struct location at);
/* The target that is to run the SQL of an EXECUTE_STMT. */
bool command_find_executor(const struct command *command, const struct statement *statement,
                           struct target **out, struct lade_error *err);
/* The load that matters most under "label" or "database.label": one that finished, else the last.
 */
bool command_find_load(const struct command *command, const char *label, struct history_entry *out,
                       struct lade_error *err);
/* Fails with ERROR_NOT_FOUND for one that the user may not see. */
bool command_find_load_by_id(const struct command *command, int64_t id, struct history_entry *out,
                             struct lade_error *err);
/* If it is the user's, or they may load all of its database. It returns once the load has ended. */
bool command_cancel_load(const struct command *command, const struct history_entry *load,
                         struct lade_error *err);
/* The one that the statement names, if it is the user's. */
bool command_find_job(const struct command *command, struct job *out, struct lade_error *err);
/* The same, for a statement that is about runs. It refuses a streaming job. */
bool command_find_scheduled_job(const struct command *command, struct job *out,
                                struct lade_error *err);
/* Fails if the statement's properties name whom to notify, and its user may not. */
bool command_check_notifying(const struct command *command, struct lade_error *err);
/* For a CREATE JOB: appends in what the job that exists differs, as in "the body". No secrets. */
bool command_compare_job(const struct command *command, bool *exists, struct names *differences,
                         struct lade_error *err);
bool command_compare_scheduled_job(const struct command *command, const struct job *old,
                                   struct names *differences, struct lade_error *err);
bool command_compare_streaming_job(const struct command *command, const struct job *old,
                                   struct names *differences, struct lade_error *err);
/* job_differences.c: those that all jobs can have. Each property is `what` and its key. */
void jobs_list_differences(const struct job *old, const struct kept_script *old_script,
                           const struct job *new, const struct kept_script *new_script,
                           struct arena *arena, struct names *out);
void properties_list_differences(const char *what, const struct properties *old,
                                 const struct properties *new, struct arena *arena,
                                 struct names *out);
/* CREATE, REPLACE or ALTER of a scheduled job. `old` is NULL if there is none yet. */
bool command_define_scheduled_job(const struct command *command, const struct job *old,
                                  struct lade_error *err);
/* CREATE, REPLACE, ALTER, PAUSE or RESUME, and DROP of a streaming job. */
bool command_create_streaming_job(const struct command *command, struct lade_error *err);
bool command_replace_streaming_job(const struct command *command, const struct job *old,
                                   struct lade_error *err);
bool command_alter_streaming_job(const struct command *command, const struct job *old,
                                 struct lade_error *err);
bool command_steer_streaming_job(const struct command *command, int64_t id, struct lade_error *err);
bool command_drop_streaming_job(const struct command *command, const struct job *job,
                                struct lade_error *err);
/*
 * Before the DROP of the database, catalog or user identity of that name: warns of each job that
 * captures changes and needs it. For a database it fails instead, unless the statement has FORCE.
 */
bool command_guard_captures(const struct command *command, const char *name,
                            struct lade_error *err);
bool command_show_query(const struct command *command, const struct ast_select *select,
                        struct lade_error *err);
/* For loads whose summaries go to the session's client. It lacks the catalog. */
struct load_settings load_settings_for(const struct session_settings *session);
/* Those that the statement means and the user may steer. It fails if one is named and not there. */
bool command_find_routines(const struct command *command, bool with_ended, struct routines *out,
                           struct lade_error *err);
/* Whether command_load() would only put it in the queue. */
bool command_queues(const struct command *command, const struct load_plan *plan);
void command_show_warnings(const struct command *command, const struct names *warnings);
/* Runs the plan, or for EXPLAIN shows it. */
bool command_load(const struct command *command, const struct load_plan *plan,
                  struct lade_error *err);
/* Turns the failure that IF EXISTS or IF NOT EXISTS excuses into success. */
bool command_excuses(const struct command *command, enum lade_code code,
                     const struct lade_error *err);

/* tables.c: what a DELETE or TRUNCATE removes. */
bool plan_removal_of_rows(const struct planner *planner, const struct statement *statement,
                          const struct table_ref *table, struct deletion *out,
                          struct lade_error *err);
/* tasks.c: runs a job's task while the session's user waits, and ends the lease. */
bool task_run_attended(struct session *session, struct task *task, struct lease *lease,
                       struct lade_error *err);
/* session.c: closes its connections, so that the next statement gets new ones. */
void session_reconnect(struct session *session);

/* outcomes.c: whether it is a LOAD, LOAD DATA, INSERT or SYNC. */
bool statement_is_load(const struct statement *statement);
/* The one that a load or a step of a job is in; "" if there is none. */
const char *statement_database(const struct statement *statement, const char *current);
struct rowless_run session_describe_run(const struct session *session,
                                        const struct statement *statement, const char *label,
                                        struct arena *arena);
struct load_settings session_load_settings(const struct session *session);
/* The target in which a step of a job commits its label; NULL if it commits none. */
bool session_find_label_keeper(struct session *session, const struct statement *step,
                               struct target **out, struct lade_error *err);
/* For a step that is no load: commits its work under the label of the session's task. */
bool command_commit_step(const struct command *command, const struct rowless_work *work,
                         struct lade_error *err);
/* For "lade load" or "lade sync", if that has failed before its statement. */
void session_record_failed_command(const struct session *session, const char *command,
                                   const char *database, const struct lade_error *failure);
/* For a statement that has ended, and shown the client no load. `failure` may be NULL. */
void command_record_outcome(const struct command *command, const struct lade_error *failure);

/* variables.c: appends every variable as the session has it. */
void session_list_variables(const struct session *session, struct arena *arena,
                            struct properties *out);

/* Refuses scripts that would remove rows and then stop at a used label, or skip it. */
bool guard_scripts(struct session *session, const struct script_files *scripts,
                   struct lade_error *err);
#endif
