/*
 * The home's databases and those of its external catalogs, with their targets opened on first use.
 * It belongs to one thread.
 */
#ifndef LADE_CATALOG_H
#define LADE_CATALOG_H
#include "catalog/binding.h"
#include "home/home.h"
#include "targets/target.h"

struct catalog;

/* Borrows the home. If that is a dry run, so is every target. */
struct catalog *catalog_open(struct home *home);
/* Before its first use: has the targets change, although the home is a dry run. */
void catalog_use_real_targets(struct catalog *catalog);
struct home *catalog_home(const struct catalog *catalog);
/* With any credentials, for another process to open. */
bool catalog_target_url(struct catalog *catalog, const char *database, const char **url,
                        struct lade_error *err);
void catalog_close(struct catalog *catalog);

/* The catalog owns the target. */
bool catalog_target(struct catalog *catalog, const char *database, struct target **out,
                    struct lade_error *err);
/* For query() and execute(): the same, but the name may also be that of an external catalog. */
bool catalog_engine(struct catalog *catalog, const char *name, struct target **out,
                    struct lade_error *err);
/* Closes what it has open of that external catalog. */
void catalog_close_external(struct catalog *catalog, const char *name);
/* Whether the home now has another URL or login for a database that is open. */
bool catalog_is_outdated(const struct catalog *catalog);
/* Closes those, so that their next use opens them anew. */
void catalog_close_outdated(struct catalog *catalog);
/* With NULL for `binding` the database lives in the home. */
bool catalog_create_database(struct catalog *catalog, const char *name, const char *binding,
                             struct lade_error *err);
/* Opens the database by a binding that the home is about to get. */
bool catalog_open_binding(struct catalog *catalog, const char *name, const char *binding,
                          struct lade_error *err);
/* The same for a look at a target, which creates nothing. The caller closes it. */
bool catalog_probe(struct catalog *catalog, const char *name, const char *binding,
                   struct target **out, struct lade_error *err);
/* Opens it as CREATE DATABASE would, but only this catalog knows of it. */
bool catalog_attach(struct catalog *catalog, const char *name, const char *url,
                    struct lade_error *err);
/* Whether two names lead to one database. */
bool catalog_is_same(struct catalog *catalog, const char *one, const char *other, bool *out,
                     struct lade_error *err);
/* A bound database is only unbound. */
bool catalog_drop_database(struct catalog *catalog, const char *name, const struct cancel *cancel,
                           struct lade_error *err);
#endif
