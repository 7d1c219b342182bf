#include "brokers/options.h"

#include <stdlib.h>
#include <strings.h>

#include "base/names.h"

const char *const broker_login_keys[] = { "username", "password", NULL };

bool keys_hold(const char *const *keys, const char *key)
{
    for (; *keys; keys++) {
        size_t length = strlen(*keys);

        if (strncasecmp(key, *keys, (*keys)[length - 1] == '*' ? length - 1 : length + 1) == 0)
            return true;
    }
    return false;
}

const char *alias_resolve(const struct alias *aliases, const char *key)
{
    for (; aliases->key; aliases++)
        if (keys_hold(aliases->others, key))
            return aliases->key;
    return key;
}

bool error_unknown_key(struct lade_error *err, const struct property *property,
                       const char *const *keys, const struct alias *aliases)
{
    struct suggestion suggestion = { .typed = property->key };

    for (; *keys; keys++)
        suggestion_offer(&suggestion, *keys);
    for (; aliases->key; aliases++)
        for (const char *const *other = aliases->others; *other; other++)
            suggestion_offer(&suggestion, *other);
    error_at(err, property->at, "unknown property \"%s\"",
             text_preview(text_of(property->key)).string);
    return error_suggest(err, &suggestion);
}

bool keys_read(const struct key_table *table, const struct properties *given, struct arena *arena,
               struct properties *out, struct lade_error *err)
{
    for (size_t i = 0; i < given->count; i++) {
        struct property property = given->items[i];

        property.key = table->own_name(arena, property.key);
        if (!keys_hold(table->keys, property.key) && !keys_hold(broker_login_keys, property.key))
            return error_unknown_key(err, &given->items[i], table->keys, table->aliases);
        /* An empty value is as good as none: templates leave them behind. */
        if (*property.value)
            *LIST_PUSH(arena, out) = property;
    }
    return true;
}

const char *environment(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

const char *environment_either(const char *name, const char *other)
{
    return environment(environment(name) ? name : other);
}
