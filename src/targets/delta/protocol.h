/* Which features of the Delta protocol lade honours. Each takes the objects of the two actions. */
#ifndef LADE_DELTA_PROTOCOL_H
#define LADE_DELTA_PROTOCOL_H
#include "base/arena.h"
#include "base/error.h"

enum table_use { USE_READING, USE_APPENDING, USE_REMOVING };

/* Refuses, by name, what the table demands for that use and lade lacks. Each includes the last. */
bool protocol_check(struct text protocol, struct text metadata, enum table_use use,
                    struct lade_error *err);
/* The protocol that a table needs; none if `old`, which may be none, will do. */
struct text protocol_for(struct text old, bool has_wall_clock_times, struct arena *arena);
#endif
