/* Doris's external catalogs: the databases of a server, which lade reads as "catalog.database". */
#ifndef LADE_EXTERNAL_H
#define LADE_EXTERNAL_H
#include "base/names.h"
#include "home/home.h"
#include "targets/jdbc.h"

#define INTERNAL_CATALOG "internal"

struct external_catalog {
    struct jdbc_server server;
    struct names included, excluded;
    bool tests_connection;
};

/* From the properties of CREATE CATALOG. */
bool external_read(const struct properties *properties, struct arena *arena,
                   struct external_catalog *out, struct lade_error *err);
bool external_find(struct home *home, const char *name, struct arena *arena,
                   struct external_catalog *out, struct lade_error *err);
/* A name that depends on where its server is, and not on who logs in. */
const char *external_place(const struct external_catalog *catalog, struct arena *arena);
/* Whether its lists let that database of the server through. */
bool external_includes(const struct external_catalog *catalog, const char *database);
/* Whether the name is that of the catalog, or of one of its databases. */
bool external_owns(const char *catalog, const char *name);
#endif
