/*
 * What the home knows by name: databases, resources, catalogs and functions. Adding a name that is
 * taken fails with ERROR_EXISTS; finding or removing one that is not, with ERROR_NOT_FOUND. Putting
 * one adds it or replaces it. Properties are as catalog/templates.h stores them.
 */
#ifndef LADE_REGISTRY_H
#define LADE_REGISTRY_H
#include "base/names.h"
#include "base/properties.h"
#include "home/home.h"

/*
 * What is read and written between the two is one transaction, which keeps every other writer out.
 * So nothing in it may wait. It commits if `ok`, and must be ended even if it fails to begin.
 */
bool home_begin_change(struct home *home, struct lade_error *err);
bool home_end_change(struct home *home, bool ok, struct lade_error *err);

/* `target` is a database's binding (catalog/binding.h), or NULL for one that lives in the home. */
bool home_add_database(struct home *home, const char *name, const char *target,
                       struct lade_error *err);
bool home_put_database(struct home *home, const char *name, const char *target,
                       struct lade_error *err);
bool home_find_database(struct home *home, const char *name, struct arena *arena,
                        const char **target, struct lade_error *err);
/* Its functions go with it. */
bool home_remove_database(struct home *home, const char *name, struct lade_error *err);
bool home_list_databases(struct home *home, struct arena *arena, struct names *out,
                         struct lade_error *err);

bool home_add_resource(struct home *home, const char *name, const struct properties *properties,
                       struct lade_error *err);
bool home_put_resource(struct home *home, const char *name, const struct properties *properties,
                       struct lade_error *err);
bool home_find_resource(struct home *home, const char *name, struct arena *arena,
                        struct properties *out, struct lade_error *err);
bool home_remove_resource(struct home *home, const char *name, struct lade_error *err);
bool home_list_resources(struct home *home, struct arena *arena, struct names *out,
                         struct lade_error *err);

bool home_add_catalog(struct home *home, const char *name, const struct properties *properties,
                      struct lade_error *err);
bool home_put_catalog(struct home *home, const char *name, const struct properties *properties,
                      struct lade_error *err);
bool home_find_catalog(struct home *home, const char *name, struct arena *arena,
                       struct properties *out, struct lade_error *err);
bool home_remove_catalog(struct home *home, const char *name, struct lade_error *err);
bool home_list_catalogs(struct home *home, struct arena *arena, struct names *out,
                        struct lade_error *err);

/* The id of the subscription that a capture has in its source. NULL is none. */
bool home_put_subscription(struct home *home, const char *capture, const char *id,
                           struct lade_error *err);
bool home_find_subscription(struct home *home, const char *capture, struct arena *arena,
                            const char **id, struct lade_error *err);

#define GLOBAL_FUNCTIONS ""

struct stored_function {
    const char *database;   /* or GLOBAL_FUNCTIONS */
    const char *name;       /* in lower case */
    const char *signature;  /* its argument types */
    const char *definition; /* the CREATE statement */
};

struct stored_functions {
    struct stored_function *items;
    size_t count;
};

bool home_add_function(struct home *home, const struct stored_function *function,
                       struct lade_error *err);
bool home_put_function(struct home *home, const struct stored_function *function,
                       struct lade_error *err);
bool home_remove_function(struct home *home, const struct stored_function *function,
                          struct lade_error *err);
/* Appends those of that name, or all for NULL. */
bool home_list_functions(struct home *home, const char *database, const char *name,
                         struct arena *arena, struct stored_functions *out, struct lade_error *err);
#endif
