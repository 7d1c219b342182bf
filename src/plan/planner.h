/* What a statement is planned against: who runs it, where and when. */
#ifndef LADE_PLANNER_H
#define LADE_PLANNER_H
#include "expr/expr.h"
#include "targets/target.h"

/* The home's databases, with their targets opened on first use. */
struct catalog;

struct planner {
    struct arena *arena; /* holds the plan */
    struct catalog *catalog;
    const char *user;
    const char *database; /* the current one, or NULL */
    const char *folder;   /* absolute: where relative paths start */
    struct environment environment;
    const struct cancel *cancel;
};

/* A table as it was defined when the plan was made. */
struct table_ref {
    const char *database;
    const struct table_def *def;
};

/* Fails, with the nearest name as the hint, if there is no such database or table. */
bool planner_find_table(const struct planner *planner, const struct ast_name *name,
                        struct table_ref *out, struct lade_error *err);
/* A binder with no scope yet. */
struct binder planner_binder(const struct planner *planner);

/* The catalog owns the target. */
bool catalog_target(struct catalog *catalog, const char *database, struct target **out,
                    struct lade_error *err);
#endif
