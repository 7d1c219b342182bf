/* The Delta Lake target: a folder of tables, on disk, in S3 or in Azure. */
#ifndef LADE_DELTA_H
#define LADE_DELTA_H
#include "targets/target.h"

bool delta_resolve(const char *place, const struct target_binding *binding, struct arena *arena,
                   const char **out, struct lade_error *err);
bool delta_open(const char *address, bool create, const struct cancel *cancel, struct target **out,
                struct lade_error *err);
#endif
