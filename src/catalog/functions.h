/* User-defined functions, between their statements and the form in which the home keeps them. */
#ifndef LADE_PLAN_FUNCTIONS_H
#define LADE_PLAN_FUNCTIONS_H
#include "catalog/planner.h"
#include "expr/library.h"
#include "home/registry.h"

/* Which function a CREATE or DROP means; for SHOW, only which database. No definition yet. */
bool function_identify(const struct planner *planner, const struct statement *statement,
                       struct stored_function *out, struct lade_error *err);
/* Checks a CREATE, and adds the definition. */
bool function_define(const struct planner *planner, const struct statement *statement,
                     struct stored_function *function, struct lade_error *err);
/* For binder.find_functions, with a planner as its context. */
bool functions_find(void *planner, const char *database, const char *name,
                    struct user_functions *out, struct lade_error *err);
#endif
