/* The target that is a database of MySQL or MariaDB. */
#ifndef LADE_TARGET_MYSQL_H
#define LADE_TARGET_MYSQL_H
#include "targets/target.h"

#define MY_LONGEST_NAME 64

/*
 * An address is a URL without its scheme. The library has taken the prefix "mysql_", so the names
 * of this folder start with "my_".
 */
bool my_resolve(const char *address, const struct target_binding *binding, struct arena *arena,
                const char **out, struct lade_error *err);
bool my_open(const char *address, bool create, const struct cancel *cancel, struct target **out,
             struct lade_error *err);
native_text_reader my_read_native_text;
#endif
