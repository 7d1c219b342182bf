/* What a file calls its columns, as it is compared with what a statement does. */
#ifndef LADE_HEADING_H
#define LADE_HEADING_H
#include "base/arena.h"
#include "base/names.h"

/* In lower case, without outer blanks, and with an underscore for each run of blanks within. */
const char *heading_key(struct arena *arena, struct text heading);
/* Whether a load gives a field of this name a meaning of its own. */
bool heading_is_reserved(const char *key);
/*
 * Names an empty key c and its position, and puts a c before a reserved one. One that came before
 * gets _2, _3 and so on. A key that needs none of this stays, and no other takes its name.
 */
void heading_make_unique(struct names *keys, struct arena *arena);
#endif
