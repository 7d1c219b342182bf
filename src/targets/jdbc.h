/* JDBC's URLs, put into the terms of the targets. */
#ifndef LADE_JDBC_H
#define LADE_JDBC_H
#include "targets/database_url.h"

/* A server as Doris sees it: its databases are MySQL's databases, or PostgreSQL's schemas. */
struct jdbc_server {
    struct server_url url;
    bool has_schemas;
    const char *database;   /* the one that the URL names, or NULL */
    const char *list_query; /* gives the names of the user's databases */
};

/* From the properties "jdbc_url", "user" and "password". */
bool jdbc_server_read(const struct properties *properties, struct arena *arena,
                      struct jdbc_server *out, struct lade_error *err);
/* The resolved URL of one of its databases, or for NULL of the one that a login starts in. */
bool jdbc_database_url(const struct jdbc_server *server, const char *database, struct arena *arena,
                       const char **out, struct lade_error *err);
#endif
