/* Which of a database's tables are copied: "include_tables" and "exclude_tables". */
#ifndef LADE_SYNC_CHOICE_H
#define LADE_SYNC_CHOICE_H
#include "base/names.h"
#include "base/properties.h"

struct table_choice {
    const struct property *include;  /* or NULL */
    struct names included, excluded; /* patterns */
    bool names_win;                  /* a table that is included by its name cannot be excluded */
    struct names tables, views;      /* all that the source has, for the caller to fill in */
};

struct table_choice choice_of_properties(const struct properties *properties, struct arena *arena);
bool choice_includes(const struct table_choice *choice, const char *name);
/* Fails if it chooses nothing, or if a pattern that includes does. */
bool choice_check(const struct table_choice *choice, const char *source, struct arena *arena,
                  struct names *warnings, struct lade_error *err);
/* They are sorted, so that two loads take their locks in the same order. */
bool choice_list(const struct table_choice *choice, struct arena *arena, struct names *out,
                 struct lade_error *err);
#endif
