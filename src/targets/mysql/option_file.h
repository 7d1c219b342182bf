/*
 * MySQL's option files, such as ~/.my.cnf. The library's own reader passes over "ssl-mode", and
 * would let a file change the session's character set and run commands in it.
 */
#ifndef LADE_MYSQL_OPTION_FILE_H
#define LADE_MYSQL_OPTION_FILE_H
#include "base/properties.h"

/* Sets the options of the groups that all clients share, and those of [lade]. */
bool my_option_file_read(const char *path, struct arena *arena, struct properties *out,
                         struct lade_error *err);
/* In lower case, and with "-" for "_". */
const char *my_option_name(struct text written, struct arena *arena);
void my_option_set(struct properties *options, const char *name, const char *value,
                   struct arena *arena);
#endif
