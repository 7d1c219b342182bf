/* The parts of a URL, as views into it. Nothing is decoded. */
#ifndef LADE_URL_H
#define LADE_URL_H
#include "base/buffer.h"
#include "base/error.h"

/* What a path or query may hold as it is. A URL that is encoded already stays so. */
#define URL_SPARED "%/:@!$&'()*+,;=?"

struct url {
    struct text scheme; /* empty for a bare path, which is all `path` */
    struct text login;  /* before the @ */
    struct text host;   /* with its port */
    struct text path;   /* with its leading slash */
    struct text query;  /* after the ?, which in any URL but http(s) is a wildcard instead */
};

struct url url_split(const char *url);
bool url_is_http(const struct url *url);
/* A login without its password. */
struct text url_user(struct text login);
/* A host without its port. */
struct text url_host_name(struct text host);
/* Whether it is an address or a name without dots, and so has no names below it. */
bool url_host_is_bare(struct text host);
/* Refuses what is not a name or address, with or without a port. */
bool url_check_host(struct text host, struct lade_error *err);
/* `plus` is what a plus sign stands for. */
const char *url_decode(struct arena *arena, struct text text, char plus);
/* Appends name=value to a query, in the one spelling that signatures agree on. */
void url_add_parameter(struct buffer *query, const char *name, struct text value);
#endif
