/* The target "sqlite:PATH". doc/targets.md describes what it stores. */
#ifndef LADE_SQLITE_H
#define LADE_SQLITE_H
#include "targets/target.h"

bool sqlite_open(const char *path, bool create, const struct cancel *cancel, struct target **out,
                 struct lade_error *err);
bool sqlite_open_source(const char *path, const struct cancel *cancel, struct target **out,
                        struct lade_error *err);
bool sqlite_destroy(const char *path, const struct cancel *cancel, struct lade_error *err);
#endif
