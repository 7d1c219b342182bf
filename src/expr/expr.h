/*
 * An expression is bound once and evaluated a batch at a time. A bound one is immutable, so any
 * number of threads may evaluate it at once.
 */
#ifndef LADE_EXPR_H
#define LADE_EXPR_H
#include "base/cancel.h"
#include "grammar/ast.h"
#include "types/cast.h"

struct expr;
struct planner;
struct subquery_answer;
struct subquery_request;
struct user_functions;

/* Plans a subquery, and gives the place for its answer, which must outlive the expression. */
typedef bool subquery_finder(const struct planner *planner, const struct subquery_request *request,
                             const struct subquery_answer **out, struct lade_error *err);

/* What is fixed for a whole statement. */
struct environment {
    int64_t now; /* as clock_now() */
    const struct zone *zone;
    struct properties session; /* the values of each AST_VARIABLE, by its name */
};

struct binder {
    struct arena *arena; /* holds the bound expressions */
    struct environment environment;
    /*
     * Sees each node before its arguments, and may set *out to stand for it. It must do that, or
     * fail, for a column. Without it no column can be named.
     */
    bool (*resolve)(struct binder *binder, const struct ast_expr *node, const struct expr **out,
                    struct lade_error *err);
    void *scope; /* for resolve() */
    /*
     * Optional. Lists the user's functions called `name`, or with NULL all: those of `database`
     * (NULL: the current one; "": none), then the global ones. *out starts empty, and what it gets
     * must outlive the binding.
     */
    bool (*find_functions)(void *catalog, const char *database, const char *name,
                           struct user_functions *out, struct lade_error *err);
    void *catalog; /* for find_functions() */
    /* Optional: how text that is no constant spells values of that type. NULL is as in SQL. */
    const struct spelling *(*find_spelling)(void *source, const struct expr *text,
                                            const struct type *to);
    void *source; /* for find_spelling(), also inside an alias, which has a scope of its own */
    subquery_finder *find_subquery; /* without it a subquery is refused */
    const struct planner *planner;  /* for find_subquery() */
    bool null_passes;               /* the expression is a condition that only false fails */
    const struct cancel *cancel;    /* optional */
    unsigned depth;                 /* of the node that is being bound */
};

/* Checks types, adds the casts that they need, and folds constants. */
bool expr_bind(struct binder *binder, const struct ast_expr *tree, const struct expr **out,
               struct lade_error *err);
/* The same, cast to BOOLEAN as a filter reads it. */
bool expr_bind_condition(struct binder *binder, const struct ast_expr *tree,
                         const struct expr **out, struct lade_error *err);

/* Column `index` of the inputs. */
const struct expr *expr_input(struct binder *binder, size_t index, const struct type *type);
const struct expr *expr_constant(struct binder *binder, const struct type *type,
                                 const struct value *value);
/* Fails where no such cast exists. */
bool expr_cast(struct binder *binder, const struct expr *expr, const struct type *to,
               struct location at, const struct expr **out, struct lade_error *err);
/* A cast of an input that may come in any type that can be cast, whatever it was bound with. */
const struct expr *expr_cast_any(struct binder *binder, const struct expr *input,
                                 const struct type *to);
/*
 * unhex() gives a STRING and now() a DATETIME, but each knows the bytes or the instant. This is
 * that lossless form if it is of the kind of `to`, and else the expression itself.
 */
const struct expr *expr_lossless_for(const struct expr *expr, const struct type *to);
/* The input that holds the values of `computed`, and has its lossless form. */
const struct expr *expr_input_for(struct binder *binder, size_t index, const struct expr *computed);
/* The type in which `=` compares values of these two, or NULL if it cannot. */
const struct type *expr_comparison_type(struct arena *arena, const struct type *a,
                                        const struct type *b);

const struct type *expr_type(const struct expr *expr);
/* Its value if it is a constant without a fault, else NULL. */
const struct value *expr_constant_value(const struct expr *expr);
/* Its index if it is a bare input, else NOT_FOUND. */
size_t expr_input_index(const struct expr *expr);
/* Sets used[i] for each input i that it reads. */
void expr_mark_inputs(const struct expr *expr, bool *used);
/* Only for those whose text may be in its value, and has not been a number or a date on the way. */
void expr_mark_text_inputs(const struct expr *expr, bool *used);

/*
 * The result may share the arrays of `inputs`. A row has the gravest fault met on the way to its
 * value, those of its inputs too, but none from a branch that it did not take. Rounding that the
 * expression asks for is no fault. Only a budget (base/budget.h) bounds its memory and its time.
 */
struct column expr_evaluate(const struct expr *expr, const struct column *inputs, size_t rows,
                            struct arena *arena);
#endif
