/* The keys of JSON objects that are bound for a STRUCT which has no such member. */
#ifndef LADE_EXTRA_MEMBERS_H
#define LADE_EXTRA_MEMBERS_H
#include "base/names.h"
#include "types/type.h"

bool type_holds_struct(const struct type *type);
/* Appends those that are not listed yet, as in "ship.gate". `path` names the value itself. */
void extra_members_find(struct arena *arena, struct text json, const struct type *type,
                        const char *path, struct names *out);
#endif
