/* The values that a condition has met, by which a message explains why it failed. */
#ifndef LADE_OPERANDS_H
#define LADE_OPERANDS_H
#include "expr/expr.h"

/* A column, an aggregate or a subquery. */
struct condition_operand {
    const struct ast_expr *tree;
    const char *name;
    const struct expr *value;
};

struct operands {
    struct condition_operand *items;
    size_t count;
};

/* The first few that the condition has, each once. It must have been bound with that binder. */
bool operands_bind(struct binder *binder, const struct ast_expr *condition, struct operands *out,
                   struct lade_error *err);
/* Appends `: a is 1, b is "x"`, or nothing. `values` has a column for each operand. */
void operands_describe(const struct operands *operands, const struct column *values, size_t row,
                       const struct zone *zone, struct buffer *out);
/* Appends a condition, cut short enough to leave room in a message for its values. */
void condition_describe(const struct ast_assertion *condition, struct buffer *out);
#endif
