/* Runs statements for one user, who has a current database and variables. One thread uses it. */
#ifndef LADE_SESSION_H
#define LADE_SESSION_H
#include "grammar/script.h"
#include "home/streaming_jobs.h"
#include "home/totals.h"
#include "load/load.h"

/* What Doris says that it is, and so what drivers expect of it. */
#define MYSQL_VERSION "5.7.99"

/* First member of each kind of client: whoever is shown the results. */
struct client {
    const struct client_methods *methods;
    uint64_t loads_shown, failures_shown; /* which the session counts */
};

/* Rows that a client is about to be shown. */
struct result {
    const struct fields *columns;
    const char *title;       /* optional: one of several that belong together */
    bool is_record;          /* one row, whose columns read best one below the other */
    bool is_count;           /* one number: how many things the statement changed */
    const struct zone *zone; /* in which instants print; NULL for UTC */
};

/* One to the MySQL port. `database` and `statement` may be NULL. */
struct connection {
    int64_t id, seconds;
    const char *user, *address, *database, *statement;
};

struct connections {
    struct connection *items;
    size_t count;
};

struct client_methods {
    /* The caller closes the sink. */
    struct sink *(*open_rows)(struct client *client, const struct result *result);
    void (*show_progress)(struct client *client, const struct load_progress *progress);
    void (*show_load)(struct client *client, const struct load_summary *summary);
    void (*show_warning)(struct client *client, const char *warning);
    /* A failure that did not stop the statement. */
    void (*show_error)(struct client *client, const struct lade_error *err);

    /* The rest are optional, for a client on a network. */
    /* Has it send a file of its own. */
    bool (*fetch_file)(struct client *client, const char *path, struct body *body,
                       struct lade_error *err);
    /* Those of the statement before. */
    struct names (*recall_warnings)(struct client *client);
    /* Stops what another connection runs. It must be the owner's, unless that is NULL. */
    bool (*kill)(struct client *client, int64_t connection, const char *owner, bool ends_it,
                 struct lade_error *err);
    /* Appends those that it could kill. */
    void (*list_connections)(struct client *client, const char *owner, struct arena *arena,
                             struct connections *out);
};

/* It outlives the session. */
struct session_settings {
    const char *home;     /* absolute */
    const char *user;     /* ADMINISTRATOR, or the identity of a network user */
    const char *database; /* or NULL */
    unsigned threads;
    enum home_mode mode; /* a dry run changes nothing */
    enum { QUEUES_NOTHING, QUEUES_LOAD_LABEL, QUEUES_EVERY_LOAD } queues;
    struct properties parameters; /* of --set, which a job keeps */
    bool skip_loaded;
    bool previews_loads; /* their accounts keep the first rows, and the range of each column */
    const struct cancel *cancel;
    struct client *client;
    /* These are for a client on a network. */
    const char *address;
    int64_t connection, idle_seconds;
    uint64_t most_body_bytes;
};

/* A script, and the absolute folder where its relative paths start. */
struct script_file {
    struct checked_script script;
    const char *folder;
    struct buffer sql; /* optional: holds the text */
};

struct script_files {
    struct script_file *items;
    size_t count;
};

struct session;

bool session_open(const struct session_settings *settings, struct session **out,
                  struct lade_error *err);
/* Runs the statements in order, and stops at the first failure. */
bool session_run(struct session *session, const struct script_files *scripts,
                 struct lade_error *err);
/* Fails if the home does not exist. */
bool session_check_home(const struct session *session, struct lade_error *err);
/* Forgets the databases that it has open, which another process may have dropped since. */
void session_refresh(struct session *session);
bool session_run_statement(struct session *session, const struct statement *statement,
                           const char *folder, struct lade_error *err);
/*
 * For SQL from a network. Drivers put data into it, so "${" is text but where a job may be meant.
 * End it with script_free(), also on failure.
 */
bool session_parse(struct session *session, struct text sql, struct arena *arena,
                   struct checked_script *out, struct lade_error *err);
/* The user who may log in under the name from the session's address. Fails with ERROR_NOT_FOUND. */
bool session_find_user(struct session *session, const char *name, struct arena *arena,
                       struct user *out, struct lade_error *err);
/* With 0 for the privilege, any will do. */
bool session_find_table(struct session *session, const struct ast_name *name,
                        enum privilege privilege, struct arena *arena, const struct table_def **out,
                        struct lade_error *err);
/* Those of a query, without running it. None for another statement, or if it cannot be planned. */
struct fields session_describe_results(struct session *session, const struct statement *statement,
                                       struct arena *arena);
/* What drivers read to tell whether they must send COMMIT. */
bool session_autocommits(const struct session *session);
bool session_is_in_transaction(const struct session *session);
/* The current one, or NULL. */
const char *session_database(const struct session *session);
/* Appends the names of the database's tables, or for NULL those of the databases. */
void session_list_names(struct session *session, const char *database, struct arena *arena,
                        struct names *out);
void session_close(struct session *session);

/* Runs the task whose lease this process has inherited, and concludes it. */
bool session_work(const struct session_settings *settings, int64_t task, struct lade_error *err);
/* The same for a Routine Load job. */
bool session_run_routine(const struct session_settings *settings, int64_t id,
                         struct lade_error *err);
/* The same for a streaming job. */
bool session_run_streaming_job(const struct session_settings *settings, int64_t id,
                               struct lade_error *err);

struct apply_request {
    const struct script_files *scripts;
    bool prunes;
    bool shows_empty_result; /* if nothing differs */
};

/* Makes the home match the CREATE statements of the scripts, and shows each difference. */
bool session_apply(const struct session_settings *settings, const struct apply_request *request,
                   size_t *differences, struct lade_error *err);

/* The commands that go from files to a table without a script. */
/* What an inference has decided that the user may want otherwise. */
struct decisions {
    const char *summary;
    struct properties offered; /* they give the other reading */
    struct names assumptions;  /* under which that is right, such as "days come first" */
    const char *statement;     /* that makes way for it, or NULL */
};

struct files_request {
    const char *folder;
    struct names paths, keys;
    struct properties properties; /* of the files, their storage and the load */
    const char *into;             /* TABLE or DATABASE.TABLE; optional for an inference */
    bool creates;
    struct buffer *left_table; /* gets the name of one that was made for a load that failed */
    void (*show_decisions)(const void *context, const struct decisions *decisions);
    /* Appends the sentence that says what to run. The summary is not used. */
    void (*describe_way)(const void *context, const struct decisions *decisions,
                         struct buffer *out);
    const void *context;
};

/* Appends the script that would create the table and load the files. */
bool session_infer(struct session *session, const struct files_request *request,
                   struct buffer *script, struct lade_error *err);
/* Files that the table has had are not loaded again. */
bool session_load_files(struct session *session, const struct files_request *request,
                        struct lade_error *err);

struct sync_request {
    const char *folder;
    const char *source, *target; /* each a URL, or the name of a database */
    struct properties properties;
    /* These are about the mirror from the one to the other. To drop it comes before all else. */
    bool follows, drops;
    struct names recopied;
};

bool session_sync(struct session *session, const struct sync_request *request,
                  struct lade_error *err);

/* The commands about one load. Its label may start with a database and a dot. */
struct load_request {
    const char *label;
    const char *folder, *path; /* of the file to write or replay */
    const char *source;        /* optional: only the rejects that came from this file */
    const char *clause; /* optional: only those of the data clause with this number, from 1 */
};

/* Of the whole home if there is no label. *is_open says whether that load may still change. */
bool session_show_status(struct session *session, const char *label, bool *is_open,
                         struct lade_error *err);
/* Grouped by cause, or with a path, written there in the source's format. */
bool session_show_rejects(struct session *session, const struct load_request *request,
                          struct lade_error *err);
bool session_replay(struct session *session, const struct load_request *request,
                    struct lade_error *err);
bool session_undo(struct session *session, const struct load_request *request,
                  struct lade_error *err);

/* Of the databases that the user may read. They count the open loads too. */
bool session_list_totals(struct session *session, struct arena *arena, struct totals *out,
                         struct lade_error *err);
/* The user's, and those into such databases. Each has its state and its lag as they are now. */
bool session_list_streaming_jobs(struct session *session, struct arena *arena,
                                 struct streaming_jobs *out, struct lade_error *err);
#endif
