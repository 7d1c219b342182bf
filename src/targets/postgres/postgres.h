/* The target that is a schema of a PostgreSQL database. */
#ifndef LADE_POSTGRES_H
#define LADE_POSTGRES_H
#include "targets/target.h"

#define LONGEST_NAME 63

/* An address is a libpq URL without its scheme. Resolving adds "#" and the schema in hexadecimal.
 */
bool postgres_resolve(const char *address, const struct target_binding *binding,
                      struct arena *arena, const char **out, struct lade_error *err);
bool postgres_open(const char *address, bool create, const struct cancel *cancel,
                   struct target **out, struct lade_error *err);
bool postgres_open_source(const char *address, const struct cancel *cancel, struct target **out,
                          struct lade_error *err);
native_text_reader postgres_read_native_text;
#endif
