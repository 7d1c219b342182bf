/* The first pass over a glob: it spells out the alternatives. */
#ifndef LADE_BRACES_H
#define LADE_BRACES_H
#include "base/arena.h"
#include "base/names.h"

/* In the patterns that this appends, `**` only ever stands alone and before a slash. */
bool braces_expand(struct arena *arena, const char *pattern, struct names *out,
                   struct lade_error *err);
/* The bytes of what starts the pattern: a bracket set, a backslash with its byte, or one byte. */
size_t glob_item_length(struct text pattern);
#endif
