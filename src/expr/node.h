/* The inside of a bound expression: a tree of nodes, each of which knows how to evaluate itself. */
#ifndef LADE_NODE_H
#define LADE_NODE_H
#include "base/budget.h"
#include "base/memory.h"
#include "expr/expr.h"

/* The rows for which a node is evaluated. */
struct frame {
    struct arena *arena; /* for the result */
    size_t rows;
    const struct column *inputs;
    const bool *wanted; /* NULL for all. Other rows may get any valid value, and any fault */
    const struct shared_column *shared;
};

typedef struct column evaluator(const struct expr *expr, const struct frame *frame);

struct exprs {
    const struct expr **items;
    size_t count;
};

struct expr {
    evaluator *evaluate;
    const struct type *type;
    struct exprs args;
    unsigned depth;
    union {
        size_t input;
        struct {
            struct value value;
            enum fault fault;
            size_t size; /* as value_size() */
        } constant;
        struct {
            const struct function *function;
            const struct argument_plan *plans; /* for each argument; NULL if none is compiled */
            const void *data;                  /* the evaluator's own */
            struct environment environment;
            const struct spelling *spelling; /* of a cast's argument */
        };
    };
    /*
     * Optional: the bytes before they were checked to be UTF-8, or the instant before it was read
     * off a wall clock. A cast to VARBINARY or to TIMESTAMPTZ starts from that. Where only some
     * rows have an instant, it is text, in which those have their offset.
     */
    const struct expr *lossless;
};

/* Once the budget has ended, every row is NULL with a fatal fault. */
struct column evaluate(const struct expr *expr, const struct frame *frame);
struct column evaluate_unfinished(const struct expr *expr, const struct frame *frame);
/*
 * A constant counts against the budget as if each row had a copy. So whatever reads each value of
 * a column once is as short as the budget is small, and need not check for a cancel.
 */
void budget_constant(const struct expr *constant, size_t rows);

static inline bool frame_wants(const struct frame *frame, size_t row)
{
    return !frame->wanted || frame->wanted[row];
}

/* Copies the list of arguments. End the node with node_finish(), or node_fold() if it is pure. */
struct expr *node_new(struct binder *binder, evaluator *how, const struct type *type,
                      const struct expr *const *args, size_t count);
const struct expr *node_finish(struct expr *node);
/* A copy of `expr` that has this lossless form. */
const struct expr *node_with_lossless(struct binder *binder, const struct expr *expr,
                                      const struct expr *lossless);
/* A constant, if all its arguments are, and if it is quick to compute and small enough to keep. */
const struct expr *node_fold(struct binder *binder, struct expr *node);

const struct expr *node_null(struct binder *binder, const struct type *type);
const struct expr *node_faulty_constant(struct binder *binder, const struct type *type,
                                        const struct value *value, enum fault fault);
/* With or without a fault. */
bool node_is_constant(const struct expr *expr);

/* For a cast of the text to that type. */
const struct spelling *node_spelling(struct binder *binder, const struct expr *text,
                                     const struct type *to);
/* A cast that must exist. The rounding that it does is no fault, except past a NUMBER's digits. */
const struct expr *node_convert(struct binder *binder, const struct expr *expr,
                                const struct type *to);
/* The same, or an error where there is no such cast. */
/* The same for a function, which sees a foreign instant as text without its offset. */
const struct expr *node_convert_argument(struct binder *binder, const struct expr *expr,
                                         const struct type *to);
bool node_try_convert(struct binder *binder, const struct expr **expr, const struct type *to,
                      struct location at, struct lade_error *err);
/* Whether it is a type of exact numbers, some of which no DOUBLE holds. */
bool double_may_round(const struct type *type);
/* Casts such a number to DOUBLE, with FAULT_ROUNDED where that does not read back the same. */
const struct expr *node_promote_to_double(struct binder *binder, const struct expr *number);
/* For a value that is about to be rounded on purpose: the digits that it has lost do not matter. */
const struct expr *node_forget_rounding(struct binder *binder, const struct expr *expr);
/* Gives a result its argument's faults, but FAULT_ROUNDED only if it could show those digits. */
void inherit_argument_faults(struct arena *arena, struct column *result,
                             const struct column *argument);
/* Bytes as text: NULL with FAULT_SYNTAX where they are not UTF-8. */
const struct expr *node_check_utf8(struct binder *binder, const struct expr *bytes);

/*
 * To use a value many times and compute it once: build a body on what node_share() returns, then
 * wrap the body with node_let().
 */
const struct expr *node_share(struct binder *binder, const struct expr *value);
const struct expr *node_let(struct binder *binder, const struct expr *shared,
                            const struct expr *body);
#endif
