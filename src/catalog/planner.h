/* What a statement is planned against: who runs it, where and when. */
#ifndef LADE_PLANNER_H
#define LADE_PLANNER_H
#include "catalog/catalog.h"
#include "expr/expr.h"
#include "home/rights.h"

struct alter_plan;
struct body;
struct file_choice;
struct named_query;
struct subqueries;

/* What the expressions of a query or a load may name. It tells a correlation from a typo. */
struct visible_names {
    struct names tables, columns;
    const struct visible_names *outer;
};

struct planner {
    struct arena *arena; /* holds the plan */
    struct catalog *catalog;
    const char *user;
    const struct rights *rights;
    const struct body *body; /* if set, it stands for the file of a LOAD, or for http_stream() */
    const char *database;    /* the current one, or NULL */
    const char *folder;      /* absolute: where relative paths start */
    const char *label;       /* if set, it stands for the one that the statement has */
    const struct fields *file_fields; /* if set, the typed columns that another process has found */
    const struct file_choice *file_choice;   /* if set, the files of S3(), HDFS() or LOCAL() */
    const struct named_query *named_queries; /* those of each WITH around the query at hand */
    /* Both are set by planner_allow_subqueries(). */
    struct subqueries *subqueries;
    subquery_finder *find_subquery;
    const struct visible_names *visible; /* to the expressions at hand, or NULL */
    const struct visible_names *outside; /* of the subquery at hand, or NULL */
    /* If set, a query fails where a value with so grave a fault would decide about its rows. */
    enum fault least_refused;
    /* Changes to the tables of a LOAD, which are to commit with it. */
    struct {
        const struct alter_plan **items;
        size_t count;
    } alters;
    struct properties variables; /* those that SET has changed */
    struct environment environment;
    const struct cancel *cancel;
    unsigned threads;
};

/* A table as it was defined when the plan was made. */
struct table_ref {
    const char *database;
    const struct table_def *def;      /* what statements go by: `defined`, as far as that is true */
    const struct table_def *defined;  /* NULL if lade did not create it */
    const char *definition;           /* the same, as stored */
    const struct table_def *real;     /* NULL if the target vouches for the definition */
    const struct lade_error *refusal; /* why it cannot be written to, or NULL */
    const char *warning;              /* for whoever writes to it, or NULL */
};

/* The database that the name gives, else the current one. Fails unless the user sees such a
 * database. */
bool planner_find_database(const struct planner *planner, const struct ast_name *name,
                           const char **database, struct target **target, struct lade_error *err);
/* Fails, with the nearest name as the hint, if there is no such database or table. */
bool planner_find_table(const struct planner *planner, const struct ast_name *name,
                        struct table_ref *out, struct lade_error *err);
/* The database or catalog that is to run SQL of its own. Only an administrator may ask for one. */
bool planner_find_engine(const struct planner *planner, const char *name, struct target **out,
                         struct lade_error *err);
/* Starts a new `visible`, for the caller to fill. */
struct visible_names *planner_enter_scope(struct planner *planner);
/* The same, with the table and its columns in it. */
struct visible_names *planner_enter_table(struct planner *planner, const struct table_def *table);
/* A binder with no scope yet. */
struct binder planner_binder(const struct planner *planner);

/* For a transaction that has just begun: fails if someone changed the table since the plan. */
bool table_ref_check_current(const struct table_ref *table, struct target *target,
                             struct lade_error *err);
#endif
