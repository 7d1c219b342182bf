/*
 * One pass of "lade apply" over its files. It works on a dry run's copy of the home, so it holds no
 * lock on state.db, and leaves no trace there until pass_store().
 */
#ifndef LADE_APPLY_PASS_H
#define LADE_APPLY_PASS_H
#include "home/applied.h"
#include "home/registry.h"
#include "session/definitions.h"

/* In the order in which they are applied: each may need those before it. */
enum object_kind {
    OBJECT_RESOURCE,
    OBJECT_CATALOG,
    OBJECT_DATABASE,
    OBJECT_USER,
    OBJECT_FUNCTION,
    OBJECT_TABLE,
    OBJECT_JOB,
    OBJECT_KINDS
};

/* A CREATE statement, with all that the statements before it in its file have set. */
struct object {
    enum object_kind kind;
    const struct statement *statement;
    const char *file, *folder, *database;
    struct properties variables;
    const struct zone *zone;
    /* The rest are set as it is applied. */
    const char *name;
    struct stored_function function; /* of a function */
    bool is_done, is_changed;
    const char *left; /* the differences that remain, or "" */
};

struct pass {
    struct client client; /* the session's: it holds the warnings back */
    struct client *user;  /* whom the results are for */
    struct arena arena;
    struct session_settings settings;
    struct session *session;
    const char *digest; /* of the home's definitions, as it has found them */
    struct names files, warnings;
    struct {
        struct object *items;
        size_t count;
    } objects;
    struct {
        const struct object **items; /* in the order in which they were applied */
        size_t count;
    } changed;
    struct {
        struct ast_name *items;
        size_t count;
    } used_databases;
    struct properties changed_settings;
    struct names removed_jobs, removed_resources;
    struct names report; /* REPORT_WIDTH cells for each difference */
    bool changes_something, changes_login;
};

#define REPORT_WIDTH 4
/* The name in `files` of standard input and of -e. */
#define NO_FILE "-"

enum action { ACTION_CREATE, ACTION_CHANGE, ACTION_REMOVE, ACTION_LEAVE };

/* apply.c */
void pass_report(struct pass *pass, enum action action, const char *noun, const char *name,
                 const char *difference);
/* collect.c: lists the objects, runs each SET, and refuses any other statement. */
bool pass_collect(struct pass *pass, const struct script_files *scripts, struct lade_error *err);
/* reconcile.c: creates or changes each of them. */
bool pass_reconcile(struct pass *pass, struct lade_error *err);
/* prune.c: notes whose they are, and removes or reports those that the files no longer have. */
bool pass_prune(struct pass *pass, bool removes, struct lade_error *err);
/* store.c: writes all that has changed to the real home, in one transaction. */
bool pass_store(struct pass *pass, struct lade_error *err);
#endif
