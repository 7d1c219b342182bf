/* Runs statements for one user, who has a current database and variables. One thread uses it. */
#ifndef LADE_SESSION_H
#define LADE_SESSION_H
#include "load/load.h"

/* First member of each kind of client: whoever is shown the results. */
struct client {
    const struct client_methods *methods;
};

struct client_methods {
    /* The caller closes the sink. */
    struct sink *(*open_rows)(struct client *client, const struct fields *columns);
    void (*show_progress)(struct client *client, const struct load_progress *progress);
    void (*show_load)(struct client *client, const struct load_summary *summary);
    void (*show_warning)(struct client *client, const char *warning);
};

/* It outlives the session. */
struct session_settings {
    const char *home; /* absolute */
    const char *user;
    const char *database; /* or NULL */
    unsigned threads;
    bool rehearse; /* change nothing */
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
void session_close(struct session *session);
#endif
