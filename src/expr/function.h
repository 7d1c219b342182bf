/* What a built-in function is made of: a row in its family's table, and a kernel. */
#ifndef LADE_FUNCTION_ROW_H
#define LADE_FUNCTION_ROW_H
#include "base/limits.h"
#include "base/names.h"
#include "expr/node.h"

/* A call that is being bound. Its arguments have been cast as the function's row says. */
struct call {
    struct binder *binder;
    struct location at;
    struct lade_error *err;
    struct expr *node;
    const struct expr **args; /* the node's */
    size_t count;
    const struct expr *const *given; /* the arguments before any cast */
    const struct expr *result;       /* set it to stand for the node */
};

/* One row's call. */
struct row {
    const struct expr *node;
    const struct value *args;
    const void *const *compiled; /* for each argument that is a pattern, path, format or the like */
    size_t count;
    int variant;
    struct arena *arena;   /* for the result, which may also borrow from the arguments */
    struct arena *scratch; /* lasts for this row */
    struct buffer *buffer; /* starts empty */
    size_t shared_bytes;   /* of the lists that the rows so far have made of their arguments */
    /* The kernel's own, from row to row of a batch. */
    void *state;
    void (*free_state)(void *state);
};

/*
 * *out starts as a valid zero. A fault graver than FAULT_ROUNDED makes it NULL. A kernel that does
 * more than read its arguments a few times calls budget_step(), and gives up with any fatal fault.
 */
typedef enum fault row_kernel(struct row *row, struct value *out);

/* `out->valid` starts true where every argument is. The kernel fills in every row's value. */
typedef void batch_kernel(const struct expr *node, const struct column *args, struct column *out,
                          struct arena *arena);

struct function {
    const char *names; /* separated by blanks, the main one first */
    /*
     * Such as "text s, integer from, [integer count]". Brackets mark what may be left out, and
     * "..." what may be repeated. signature.c lists the kinds.
     */
    const char *takes;
    enum type_kind gives; /* VARIES if bind() sets the node's type */
    const char *help, *example, *result;

    /* Optional: checks and types the call, and may choose another kernel or another result. */
    bool (*bind)(struct call *call);
    row_kernel *row;
    batch_kernel *batch;
    int variant;      /* tells the functions that share a kernel apart */
    bool sees_null;   /* else a NULL argument gives NULL, without a call of row() */
    bool is_random;   /* so it is not folded */
    bool gives_bytes; /* which are a STRING if they are UTF-8, and whole for a VARBINARY */
    bool is_operator;
};

#define VARIES TYPE_NULL

struct family {
    const char *name;
    const struct function *functions;
    size_t count;
};

extern const struct family arithmetic_family, comparison_family, conditional_family, number_family,
    string_family, search_family, pattern_family, encoding_family, url_family, date_family,
    date_shift_family, date_text_family, json_family, nested_family;

/* library.c */

/* NULL if there is none. */
const struct function *function_find(const char *name);
struct text function_name(const struct function *function);
/* Says why a name that is no function's cannot be called. It may suggest one of `also`. */
bool function_refuse(const char *name, struct names also, struct location at,
                     struct lade_error *err);

/* call.c */

/* Binds a call of the built-in function of that name. */
bool bind_builtin(struct binder *binder, const char *name, const struct expr *const *args,
                  size_t count, struct location at, const struct expr **out,
                  struct lade_error *err);
/* The same from inside another call, whose place and error it uses. */
bool call_other(const struct call *call, const char *name, const struct expr *a,
                const struct expr *b, const struct expr **out);
/* Computes the call, whose kernel gives `computed`, and casts that to `result`. */
void call_compute_then_convert(struct call *call, const struct type *computed,
                               const struct type *result);
/* Replaces the kernel that the function's row names. */
void call_use_row(struct call *call, row_kernel *kernel);
void call_use_batch(struct call *call, batch_kernel *kernel);
/* Casts an argument, or all of them. The cast must exist. */
void call_convert(struct call *call, size_t index, const struct type *to);
void call_convert_all(struct call *call, const struct type *to);
/* Fails with: argument 2 of "f" must be `wanted`, not its type. */
bool call_refuse_argument(const struct call *call, size_t index, const char *wanted);
/* Fails unless the number of arguments is even. */
bool call_has_pairs(const struct call *call);
/* The value of an argument that is a constant other than NULL, else NULL. */
const struct value *call_constant(const struct call *call, size_t index);

/* signature.c */

/* Turns an argument's text into what a kernel works with, in the arena. */
typedef bool compiler(struct arena *arena, struct text text, const void **out,
                      struct lade_error *err);

struct argument_plan {
    compiler *compile;
    const void *compiled; /* if the argument is constant */
};

compiler compile_like, compile_regex, compile_format, compile_unit, compile_zone, compile_path,
    compile_url_part;

/* Counts the arguments, casts them, and compiles those that are constant. */
bool signature_apply(struct call *call);

/* kernel.c */

evaluator evaluate_by_row, evaluate_by_batch;

static inline const struct type *row_type(const struct row *row, size_t index)
{
    return row->node->args.items[index]->type;
}

/* A temporal argument, as a reading of the statement's wall clock and as an instant. */
int64_t row_time(const struct row *row, size_t index);
int64_t row_instant(const struct row *row, size_t index);

/* Results, for a row kernel to return. */
enum fault give_null(struct value *out);
/* As the temporal type that the call gives, with no change of zone, if it is within the calendar.
 */
enum fault give_time(const struct row *row, int64_t datetime, struct value *out);
/* A copy of the text, or of the row's buffer. */
enum fault give_copy(struct row *row, struct text text, struct value *out);
enum fault give_buffer(struct row *row, struct value *out);
/* Whether a value of that size is within MAX_COMPUTED_BYTES and, beside the buffer, the budget. */
bool row_may_take(const struct row *row, uint128 size);
/* Room for a text result, or NULL if the row may not take it. */
char *give_room(struct row *row, uint128 size, struct value *out);
/* Adds to the row's buffer, unless the row may not take that much. */
bool row_add(struct row *row, struct text text);

/* For a batch kernel. The caller zeroes the value. */
static inline void fail_row(struct arena *arena, struct column *out, size_t row, enum fault fault)
{
    out->valid[row] = false;
    column_mark(arena, out, row, fault);
}

/* functions/conditional.c */

/* WHEN and THEN in pairs, then ELSE. With `subject`, each WHEN is a value to compare it with. */
bool bind_case(struct binder *binder, const struct expr *subject, struct exprs parts,
               struct location at, const struct expr **out, struct lade_error *err);

/* user.c */

/* For any name that is not built in. The second is for one that has passed the first. */
bool user_call_check_name(struct binder *binder, const struct ast_expr *tree,
                          struct lade_error *err);
bool bind_user_call(struct binder *binder, const struct ast_expr *tree, struct exprs args,
                    const struct expr **out, struct lade_error *err);
#endif
