/* Runs statements for one user, who has a current database and variables. One thread uses it. */
#ifndef LADE_SESSION_H
#define LADE_SESSION_H
#include "load/load.h"

/* First member of each kind of client: whoever is shown the results. */
struct client {
    const struct client_methods *methods;
};

/* Rows that a client is about to be shown. */
struct result {
    const struct fields *columns;
    const char *title; /* optional: one of several that belong together */
    bool is_record;    /* one row, whose columns read best one below the other */
};

struct client_methods {
    /* The caller closes the sink. */
    struct sink *(*open_rows)(struct client *client, const struct result *result);
    void (*show_progress)(struct client *client, const struct load_progress *progress);
    void (*show_load)(struct client *client, const struct load_summary *summary);
    void (*show_warning)(struct client *client, const char *warning);
    /* A failure that did not stop the statement. */
    void (*show_error)(struct client *client, const struct lade_error *err);
};

/* It outlives the session. */
struct session_settings {
    const char *home; /* absolute */
    const char *user;
    const char *database; /* or NULL */
    unsigned threads;
    enum home_mode mode; /* a rehearsal changes nothing */
    bool queues_loads;
    struct properties parameters; /* of --set, which a job keeps */
    bool skip_loaded;
    const struct cancel *cancel;
    struct client *client;
};

/* A script, and the absolute folder where its relative paths start. */
struct script_file {
    struct script script;
    const char *folder;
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
/* The current one, or NULL. */
const char *session_database(const struct session *session);
/* Appends the names of the database's tables, or for NULL those of the databases. */
void session_list_names(struct session *session, const char *database, struct arena *arena,
                        struct names *out);
void session_close(struct session *session);

/* Runs the task whose lease this process has inherited, and concludes it. */
bool session_work(const struct session_settings *settings, int64_t task, struct lade_error *err);

/* The commands that go from files to a table without a script. */
struct files_request {
    const char *folder;
    struct names paths, keys;
    struct properties properties; /* of the files, their storage and the load */
    const char *into;             /* TABLE or DATABASE.TABLE; optional for an inference */
    bool creates;
};

/* Appends the script that would create the table and load the files. */
bool session_infer(struct session *session, const struct files_request *request,
                   struct buffer *script, struct lade_error *err);
/* Files that the table has had are not loaded again. */
bool session_load_files(struct session *session, const struct files_request *request,
                        struct lade_error *err);

/* The commands about one load. Its label may start with a database and a dot. */
struct load_request {
    const char *label;
    const char *folder, *path; /* of the file to write or replay */
    const char *source;        /* optional: only the rejects that came from this file */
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
#endif
