/*
 * A subquery as an expression sees it. It is bound before it has run, so the expression holds a
 * place for its answer. That is filled before the first evaluation, and then only read.
 */
#ifndef LADE_EXPR_SUBQUERY_H
#define LADE_EXPR_SUBQUERY_H
#include "expr/expr.h"
#include "expr/key_set.h"

struct subquery_request {
    const struct ast_expr *tree;
    const struct type *subject; /* for IN: the type of what is looked up */
    unsigned depth;             /* within its expression */
    bool null_passes;           /* as in the binder */
};

struct subquery_answer {
    const struct type *type; /* of its value. For IN, that in which values are compared */
    bool is_known;
    /* The rest is zero until it is known. */
    struct value value;
    enum fault fault;        /* of that value, or of a member that became NULL */
    const char *first_row;   /* of EXISTS, for a message; NULL if there is none */
    struct key_set *members; /* of IN: the key of each value but NULL. NULL if it gave no row */
    bool has_null;
};

bool bind_subquery(struct binder *binder, const struct ast_expr *tree, const struct expr **out,
                   struct lade_error *err);
/* Of an expression that was bound from AST_SUBQUERY or AST_EXISTS. */
const struct subquery_answer *expr_subquery_answer(const struct expr *expr);
/* What `members` has for a value of the answer's type. It replaces what the buffer holds. */
struct text subquery_key(const struct type *type, const struct value *value, struct buffer *key);
#endif
