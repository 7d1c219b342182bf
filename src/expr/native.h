/* Functions in shared objects, written against include/lade_function.h. */
#ifndef LADE_NATIVE_H
#define LADE_NATIVE_H
#include "expr/library.h"
#include "expr/node.h"

/* The arguments have the declared types. The object stays loaded until the process ends. */
bool bind_native(struct binder *binder, const struct user_function *function, struct exprs args,
                 const struct expr **out, struct lade_error *err);
#endif
