/* The parts of a URL, as views into it. Nothing is decoded. */
#ifndef LADE_URL_H
#define LADE_URL_H
#include "base/text.h"

struct url {
    struct text scheme; /* empty for a bare path, which is all `path` */
    struct text login;  /* before the @ */
    struct text host;   /* with its port */
    struct text path;   /* with its leading slash */
    struct text query;  /* after the ?, which in any URL but http(s) is a wildcard instead */
};

struct url url_split(const char *url);
bool url_is_http(const struct url *url);
#endif
