/*
 * What the names in a SELECT mean. Trees are first *resolved*, which ties each name to a column of
 * FROM and so shows which columns must be read. Only then have columns positions, and resolved
 * trees can be bound.
 */
#ifndef LADE_SCOPE_H
#define LADE_SCOPE_H
#include "query/plan/steps.h"

/* One bit for each relation, by its place in FROM. */
typedef uint64_t relation_set;

#define MAX_RELATIONS 64

struct relation_column {
    struct field field;
    size_t relation;
    bool hidden;
    bool is_untyped; /* as a step's column can be */
    size_t uses;     /* how often the query names it */
    size_t position; /* among the used columns of all relations */
};

/* An item of FROM. Its trees are resolved. */
struct relation {
    const char *database, *name; /* what may qualify its columns; either may be NULL */
    struct {
        struct relation_column *items;
        size_t count;
    } columns;
    struct table_ref table;          /* of a table */
    const struct ast_expr *exploded; /* of a lateral view: its array */
    const struct step *rows;         /* of anything else */
    size_t first_position;
    enum join_kind join;
    struct ast_exprs before; /* conditions on its own rows */
    struct ast_exprs on;     /* on the pairs that its join makes */
    struct ast_exprs after;  /* on the result of its join */
};

/* A name, and the resolved tree that it stands for. */
struct meaning {
    const char *name;
    const struct ast_expr *tree;
};

struct meanings {
    struct meaning *items;
    size_t count;
};

struct scope {
    const struct planner *planner;
    struct {
        struct relation *items;
        size_t count;
    } relations;
    struct meanings columns; /* for unqualified names, with those of USING merged */
    struct meanings results; /* the select list */
    struct ast_exprs keys;   /* of GROUP BY */
};

/* Where a name may be that of a result. Inside an aggregate a column always wins. */
enum alias_rule {
    ALIASES_UNSEEN,
    ALIASES_AFTER_COLUMNS,
    ALIASES_AFTER_KEYS,
    ALIASES_FIRST,
};

bool scope_resolve(struct scope *scope, const struct ast_expr *tree, enum alias_rule rule,
                   const struct ast_expr **out, struct lade_error *err);
/* Adds the columns of `*` or `t.*` to the results. */
bool scope_expand_star(struct scope *scope, const struct ast_expr *star, struct lade_error *err);

/* These bind on rows whose first column is the one at `first_position`. */
struct binder scope_binder(const struct scope *scope, size_t *first_position);
bool scope_bind(const struct scope *scope, size_t first_position, const struct ast_expr *tree,
                struct term *out, struct lade_error *err);
bool scope_bind_conditions(const struct scope *scope, size_t first_position,
                           const struct ast_exprs *trees, struct terms *out,
                           struct lade_error *err);

/* The rest make or take resolved trees. */
const struct ast_expr *tree_of_column(struct scope *scope, struct relation_column *column,
                                      struct location at);
/* NULL unless the tree is a bare column. */
struct relation_column *tree_column(const struct ast_expr *tree);
relation_set tree_relations(const struct ast_expr *tree);
bool tree_is_call(const struct ast_expr *tree, const char *name, size_t argument_count);
bool tree_equal(const struct ast_expr *a, const struct ast_expr *b);
/* The index of an equal tree, or NOT_FOUND. */
size_t trees_find(const struct ast_exprs *trees, const struct ast_expr *tree);
/* Lets the subqueries that are bound from now on recognise the scope's names, for their hints. */
void scope_show_to_subqueries(struct scope *scope);
#endif
