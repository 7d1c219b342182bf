/* What brokers share in reading their properties and the environment. */
#ifndef LADE_BROKER_OPTIONS_H
#define LADE_BROKER_OPTIONS_H
#include "base/properties.h"

/* A list of these ends with a NULL key. */
struct alias {
    const char *key;
    const char *others[7];
};

/* The keys of WITH BROKER that Doris's jobs carry even where no store wants them. */
extern const char *const broker_login_keys[];

/* The key that an alias stands for; any other as it is. */
const char *alias_resolve(const struct alias *aliases, const char *key);
/* `keys` is a list as properties_check_known() takes them. */
bool keys_hold(const char *const *keys, const char *key);
/* Suggests the nearest key or alias. Returns false. */
bool error_unknown_key(struct lade_error *err, const struct property *property,
                       const char *const *keys, const struct alias *aliases);

/* The keys of a store that has many spellings for them. */
struct key_table {
    const char *const *keys;
    const struct alias *aliases;
    const char *(*own_name)(struct arena *arena, const char *key);
};

/* Appends the given properties under their own names, and refuses one that is unknown. */
bool keys_read(const struct key_table *table, const struct properties *given, struct arena *arena,
               struct properties *out, struct lade_error *err);

/* NULL for a variable that is unset or empty. */
const char *environment(const char *name);
const char *environment_either(const char *name, const char *other);
#endif
