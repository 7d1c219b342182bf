/* SQL on state.db, for the files of this folder. */
#ifndef LADE_STATE_H
#define LADE_STATE_H
#include "base/names.h"
#include "home/home.h"

/* A statement and the values of its ?1, ?2 and so on. A STRICT table makes numbers of them. */
#define SQL(...) ((const char *[]){ __VA_ARGS__ })

/* Appends the cells of every row to one list, NULL for NULL. */
bool state_query(struct home *home, const char *const *sql, struct arena *arena,
                 struct names *cells, struct lade_error *err);
bool state_run(struct home *home, const char *const *sql, struct lade_error *err);
/* Whether the last statement changed a row. */
bool state_changed(const struct home *home);

bool state_begin(struct home *home, struct lade_error *err);
/* Commits if `ok`, else rolls back and leaves the error as it is. */
bool state_end(struct home *home, bool ok, struct lade_error *err);
#endif
