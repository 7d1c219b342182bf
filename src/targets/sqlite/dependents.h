/*
 * SQLite's ALTER TABLE lets some views and triggers break, and stops at any view that was broken
 * before. So lade compiles them all, before a change and after it.
 */
#ifndef LADE_SQLITE_DEPENDENTS_H
#define LADE_SQLITE_DEPENDENTS_H
#include "targets/sqlite/connection.h"

struct dependents {
    struct names working;   /* each way to use a view or trigger that compiled */
    struct names set_aside; /* the SQL of the views that did not, and of their triggers */
};

/* Also drops the broken views, for the time of the change. */
bool dependents_begin(struct connection *connection, struct arena *arena, struct dependents *out,
                      struct lade_error *err);
/* Puts those back. *broken names a view or trigger that the change has broken, or is NULL. */
bool dependents_end(struct connection *connection, const struct dependents *dependents,
                    struct arena *arena, const char **broken, struct lade_error *err);
#endif
