/*
 * The home: a private folder with state.db, the databases that lade keeps itself, and reports.
 * Several processes may share one. A handle belongs to one thread.
 */
#ifndef LADE_HOME_H
#define LADE_HOME_H
#include "base/arena.h"
#include "base/cancel.h"

struct home;

enum home_mode {
    HOME_CREATE,   /* if absent */
    HOME_EXISTING, /* one that is absent seems empty */
    HOME_DRY_RUN,  /* changes are seen through this handle alone, and nothing is created */
};

/* `path` is absolute. Refuses a home whose format is newer than this program. */
bool home_open(const char *path, enum home_mode mode, struct home **out, struct lade_error *err);
/* Whether its state.db has been moved away, removed or replaced since it was opened. */
bool home_has_moved(const struct home *home);
/* Opens what is at its path now. If that fails, or nothing is there, the handle stays as it is. */
bool home_reopen(struct home *home, struct lade_error *err);
/* The absolute path of something in the home. */
const char *home_path(const struct home *home, struct arena *arena, const char *name);
const char *home_folder(const struct home *home);
bool home_exists(const struct home *home);
/* For a server, to which an absent home is not an empty one. */
bool home_check_exists(const struct home *home, struct lade_error *err);
bool home_is_dry_run(const struct home *home);
void home_close(struct home *home);

/*
 * Names the token of the work that now uses the handle, and gives the one before. It stops waits
 * for state.db, and for the targets of the handle's catalogs.
 */
const struct cancel *home_heed(struct home *home, const struct cancel *cancel);
/* It lasts as long as the handle, and stops when the token that is heeded does. */
const struct cancel *home_cancel(const struct home *home);
#endif
