/* The "key"="value" lists of statements. Keys ignore case, and the last of two equal ones wins. */
#ifndef LADE_PROPERTIES_H
#define LADE_PROPERTIES_H
#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"

struct property {
    const char *key, *value;
    struct location at;
};

struct properties {
    struct property *items;
    size_t count;
};

/* Both give NULL for a key that is absent. */
const struct property *property_find(const struct properties *properties, const char *key);
const char *property_string(const struct properties *properties, const char *key);

/* These leave *value as it is when the key is absent, so the caller presets the default. */
bool property_bool(const struct properties *properties, const char *key, bool *value,
                   struct lade_error *err);
bool property_integer(const struct properties *properties, const char *key, int64_t least,
                      int64_t most, int64_t *value, struct lade_error *err);
/* In seconds, from a whole number and perhaps a unit: s, min, h, d or w. */
bool property_duration(const struct properties *properties, const char *key, int64_t *value,
                       struct lade_error *err);
/* *value becomes the index among `choices`, which ends with NULL. */
bool property_choice(const struct properties *properties, const char *key,
                     const char *const *choices, int *value, struct lade_error *err);
/* Fails, saying that the property must be `wanted`, such as "one byte". */
bool property_refuse(const struct property *property, const char *wanted, struct lade_error *err);

/*
 * Refuses the first key that none of the lists holds, suggesting the nearest. Each list ends with
 * NULL, as does `lists`. A name that ends in '*' stands for all that start like it.
 */
bool properties_check_known(const struct properties *properties, const char *const *const *lists,
                            struct lade_error *err);
bool variables_check_known(const struct properties *variables, const char *const *const *lists,
                           struct lade_error *err);

/* Appends copies that live in the arena. */
void properties_append(struct properties *to, const struct properties *from, struct arena *arena);
/* Appends those that are named in such a list. They are not copied. */
void properties_pick(struct properties *to, const struct properties *from, const char *const *names,
                     struct arena *arena);
/* Replaces the one of that key, or adds it. A NULL value removes it. */
void properties_set(struct properties *properties, struct property property, struct arena *arena);
/* The value as any output may show it: masked, if the key names a secret. */
const char *property_shown(const struct property *property);
#endif
