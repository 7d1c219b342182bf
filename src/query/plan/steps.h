/*
 * A query's plan is a tree of steps. Each makes rows from those of the steps below it. Only the
 * step of a WITH query may stand below several.
 */
#ifndef LADE_STEPS_H
#define LADE_STEPS_H
#include "home/status_tables.h"
#include "query/plan/select.h"

/* An expression on the columns of a step's input. */
struct term {
    const struct expr *expr;
    const struct ast_expr *tree; /* for messages */
};

struct terms {
    struct term *items;
    size_t count;
};

/* Where a step orders text that a file gave without a type. */
struct ordering {
    const struct ast_expr *tree; /* for the warning */
    struct terms operands;
};

enum aggregate_kind {
    AGGREGATE_COUNT,
    AGGREGATE_SUM,
    AGGREGATE_AVG,
    AGGREGATE_MIN,
    AGGREGATE_MAX,
    AGGREGATE_MIN_BY,
    AGGREGATE_MAX_BY,
    AGGREGATE_ANY_VALUE,
    AGGREGATE_GROUP_CONCAT,
};

struct aggregate {
    enum aggregate_kind kind;
    bool distinct;
    struct term argument;        /* its `tree` is the whole call; count(*) has no `expr` */
    const struct type *gathered; /* of the argument, and of the running value */
    const struct type *result;
    struct text separator;
    struct term rank; /* of min_by() and max_by(), which gather a STRUCT of it and the argument */
};

struct aggregates {
    struct aggregate *items;
    size_t count;
};

struct sort_key {
    size_t column;
    bool descending, nulls_first;
};

struct sort_keys {
    struct sort_key *items;
    size_t count;
};

/* Two terms of one type that must be equal, each on the columns of its own side. */
struct join_key {
    struct term left, right;
    bool nulls_match;
};

struct set_operand {
    const struct step *rows;
    enum set_operator how;
};

/* The comments name the members of struct step that each kind uses. */
enum step_kind {
    STEP_ROWS,    /* rows */
    STEP_NUMBERS, /* rows.count */
    STEP_FILES,   /* files */
    STEP_STATUS,  /* status */
    STEP_SCAN,    /* scan */
    STEP_NATIVE,  /* native: a query in a database's own SQL */
    STEP_FILTER,  /* input, terms: the rows for which all are true */
    STEP_PROJECT, /* input, terms: a column for each */
    STEP_JOIN,    /* input, join, terms: conditions on the columns of both sides */
    STEP_GROUP,   /* input, group: a column for each aggregate */
    STEP_SORT,    /* input, sort, terms: only the tree of each key */
    STEP_LIMIT,   /* input, limit */
    STEP_EXPLODE, /* input, explode, terms: the array. Its item follows the input's columns */
    STEP_SET,     /* set, terms: only a tree that names each column */
    STEP_WITH,    /* input, with */
};

struct step {
    enum step_kind kind;
    struct fields columns;
    const struct step *input;
    struct terms terms;
    const bool *is_untyped; /* optional, for each column: it holds such text as an ordering has */
    struct {
        struct ordering *items;
        size_t count;
    } orderings;
    union {
        struct {
            const struct value *values; /* row after row */
            size_t count;
            const char *missing_files; /* if it stands for those: the warning that names them */
        } rows;
        const struct file_table *files;
        struct status_request status;
        struct {
            const char *database;
            struct scan_request request;
        } scan;
        struct {
            const char *database, *sql;
        } native;
        struct {
            enum join_kind kind;
            const struct step *right;
            struct {
                struct join_key *items;
                size_t count;
            } keys;
        } join;
        struct {
            struct aggregates aggregates;
            size_t key_count; /* the first aggregates are any_value() of each key */
        } group;
        struct {
            struct sort_keys keys;
            uint64_t wanted; /* no more rows than this will be read */
        } sort;
        struct {
            uint64_t offset, count;
        } limit;
        struct {
            const bool *is_spent; /* for each column: no later step needs it, so it turns NULL */
        } explode;
        struct {
            struct {
                struct set_operand *items;
                size_t count;
            } operands;
            size_t compared; /* how many of them, from the first: the rest follow by UNION ALL */
            const struct zone *zone;
        } set;
        struct {
            const char *name;
            size_t depth; /* as step_depth() */
        } with;
    };
};

struct query_plan {
    const struct step *last;
    enum fault least_refused; /* as the planner's */
};

/* Whether rows of that side are kept when nothing matches them. */
static inline bool join_keeps_left(enum join_kind kind)
{
    return kind == JOIN_LEFT || kind == JOIN_FULL;
}

static inline bool join_keeps_right(enum join_kind kind)
{
    return kind == JOIN_RIGHT || kind == JOIN_FULL;
}

/* It has the columns of `input`, which may be NULL. */
struct step *step_new(struct arena *arena, enum step_kind kind, const struct step *input);
/* Rows that are part of the plan. There is a value for each column of each row. */
struct step *step_rows(struct arena *arena, struct fields columns, const struct value *values,
                       size_t row_count);
struct step *step_filter(struct arena *arena, const struct step *input, struct terms conditions);
/* The caller may name its columns. */
struct step *step_project(struct arena *arena, const struct step *input, struct terms values);
/* Repeats the column of files that are not there, until the rows have `width` columns. */
const struct step *step_pad_missing_files(const struct planner *planner, const struct step *rows,
                                          size_t width);
/* The steps that feed it, counted from 0. NULL past the last. */
const struct step *step_child(const struct step *step, size_t index);
/* The length of the longest chain of steps from this one down. */
size_t step_depth(const struct step *step);
/* Steps call those below them, and WITH can chain more of them than the stack has room for. */
bool step_check_depth(const struct step *step, struct location at, struct lade_error *err);
/* A term that is one of the step's columns. */
struct term step_column(struct binder *binder, const struct step *step, size_t column);
#endif
