/* The functions that an expression can call, as statements other than a call see them. */
#ifndef LADE_LIBRARY_H
#define LADE_LIBRARY_H
#include "expr/expr.h"

struct function_help {
    const char *family;  /* "Strings" */
    const char *name;    /* an operator's is its symbol */
    const char *aliases; /* separated by blanks; may be empty */
    const char *takes;   /* "text s, integer from, [integer count]" */
    const char *gives;   /* a type, or "varies" */
    const char *help;
    const char *example, *result;
    bool is_operator;
};

struct function_helps {
    struct function_help *items;
    size_t count;
};

/* Every built-in function and operator, family by family. */
struct function_helps library_list(struct arena *arena);
/* Whether the name is taken by a built-in function, an aggregate or a load-only form. */
bool library_has(const char *name);

/*
 * Rewrites the right side of a table column's mapping if it is a load-only form, such as
 * replace_value(); any other tree is returned as it is. `column_default` may be NULL. In the
 * result, a column named `column` means the source field of that name.
 */
bool load_form_rewrite(struct arena *arena, const struct ast_expr *tree, const char *column,
                       const struct ast_expr *column_default, const struct ast_expr **out,
                       struct lade_error *err);

/* An alias has a body. A native function has the members after it. */
struct user_function {
    const char *database; /* NULL if global */
    const char *name;
    struct fields parameters; /* only an alias needs their names */
    const struct ast_expr *body;
    const char *object_file; /* an absolute path */
    const char *symbol;
    const struct type *result;
};

struct user_functions {
    struct user_function *items;
    size_t count;
};

/*
 * For CREATE FUNCTION, before it is stored: refuses a name that is taken, an alias that does not
 * bind or that leads back to itself, and a native function that does not load or match its types.
 */
bool user_function_check(const struct binder *binder, const struct user_function *function,
                         struct lade_error *err);
#endif
