/* Table functions and INTO OUTFILE have one list of properties for what LOAD keeps apart. */
#ifndef LADE_STORAGE_H
#define LADE_STORAGE_H
#include "feed/file_set.h"

/*
 * Gives *rest the properties that the `known` lists name, and takes the others, with the resource
 * that "resource" names, as the storage of `files`. Needs its pattern.
 */
bool storage_set_apart(const struct planner *planner, const struct properties *all,
                       const char *const *const *known, struct file_set *files,
                       struct properties *rest, struct lade_error *err);
#endif
