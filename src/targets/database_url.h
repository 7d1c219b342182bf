/* What the URL of a database says, found without opening it. */
#ifndef LADE_DATABASE_URL_H
#define LADE_DATABASE_URL_H
#include "base/properties.h"

/* As SCHEME://USER:PASSWORD@HOSTS/DATABASE?KEY=VALUE&... has them. All but `hosts` are decoded. */
struct server_url {
    const char *scheme, *hosts;
    const char *user, *password, *database; /* or NULL */
    struct properties parameters;
};

/* Sets the hint that lists the kinds of URL. Returns false. */
bool hint_url_forms(struct lade_error *err);
/* Whether it has that form. Any other is a kind and a path. */
bool is_server_url(const char *url);
/* Refuses a login whose end is in doubt, since messages would take part of it for the host. */
bool server_url_parse(const char *url, struct arena *arena, struct server_url *out,
                      struct lade_error *err);
const char *server_url_print(const struct server_url *url, struct arena *arena);
/* Removes the parameter, and gives its value or NULL. The rest of the URL keeps its spelling. */
const char *server_url_take(const char **url, const char *key, struct arena *arena);
/* The schema that a resolved URL has after its "#", in hexadecimal. */
const char *decode_schema(const char *hex, struct arena *arena);
void server_url_drop_secrets(struct server_url *url);

/*
 * A name for the database, such as shop_5d41402a. It depends on where that is, and not on who logs
 * in or how. `schema` may be NULL.
 */
const char *server_url_name(const struct server_url *url, const char *schema, struct arena *arena);
/* The same for "KIND:PATH", where the path is absolute and need not exist yet. */
const char *file_url_name(const char *url, struct arena *arena);
#endif
