/* Tells a web server something. */
#ifndef LADE_WEB_POST_H
#define LADE_WEB_POST_H
#include "base/cancel.h"
#include "base/text.h"

/* No error shows more of the URL than its host, since the rest of a hook's address is a secret. */
bool web_post_json(const char *url, struct text json, const struct cancel *cancel,
                   struct lade_error *err);
#endif
