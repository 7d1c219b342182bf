/* Threads that write to one home at the same time share a commit. */
#ifndef LADE_SHARING_H
#define LADE_SHARING_H
#include "home/home.h"

/* It may be run by another thread, on that one's handle. If it fails, it has changed nothing. */
typedef bool home_write_function(struct home *home, void *context, struct lade_error *err);

/* The caller is in no transaction of the home. */
bool home_write_shared(struct home *home, home_write_function *write, void *context,
                       struct lade_error *err);
#endif
