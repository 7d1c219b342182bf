/*
 * The home's databases and those of its external catalogs, with their targets opened on first use.
 * It belongs to one thread.
 */
#ifndef LADE_CATALOG_H
#define LADE_CATALOG_H
#include "home/home.h"
#include "targets/target.h"

struct catalog;

/* Borrows the home. If that is a dry run, so is every target. */
struct catalog *catalog_open(struct home *home);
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
/* Marks a resolved URL as that of a source. source_of() gives it back, or NULL for any other. */
const char *source_url(const char *url, struct arena *arena);
const char *source_of(const char *url);
/* With NULL for `url` the database lives in the home. */
bool catalog_create_database(struct catalog *catalog, const char *name, const char *url,
                             struct lade_error *err);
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
