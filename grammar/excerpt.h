/*
 * The line of a syntax error, without its secrets. They are found by what the text looks like and
 * not by its tokens, since one missing quote turns every string after it inside out.
 */
#ifndef LADE_EXCERPT_H
#define LADE_EXCERPT_H
#include "base/error.h"
#include "base/text.h"

/* Sets err->excerpt. `spot` points into the script, or just past it. */
void excerpt_write(struct text sql, const char *spot, struct lade_error *err);
/* Whether the byte at `spot` may be part of a secret. */
bool excerpt_hides(struct text sql, const char *spot);
#endif
