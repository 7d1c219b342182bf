/* The names that a kind of target refuses for a column. */
#ifndef LADE_TARGET_NAME_RULES_H
#define LADE_TARGET_NAME_RULES_H
#include <stddef.h>

struct target;

struct name_rules {
    size_t longest;              /* in bytes */
    const char *const *reserved; /* ends with NULL */
};

/* NULL if it takes any name. Accepts NULL, for a database that is yet to be made. */
const struct name_rules *target_name_rules(const struct target *target);
#endif
