/* What a file calls its columns, as it is compared with what a statement does. */
#ifndef LADE_HEADING_H
#define LADE_HEADING_H
#include "base/arena.h"

/* In lower case, without outer blanks, and with an underscore for each run of blanks within. */
const char *heading_key(struct arena *arena, struct text heading);
#endif
