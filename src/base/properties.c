#include "base/properties.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/names.h"

const struct property *property_find(const struct properties *properties, const char *key)
{
    for (size_t i = properties->count; i-- > 0;)
        if (strcasecmp(properties->items[i].key, key) == 0)
            return &properties->items[i];
    return NULL;
}

const char *property_string(const struct properties *properties, const char *key)
{
    const struct property *property = property_find(properties, key);

    return property ? property->value : NULL;
}

bool property_refuse(const struct property *property, const char *wanted, struct lade_error *err)
{
    return error_at(err, property->at, "property \"%s\" must be %s, not \"%s\"", property->key,
                    wanted, text_preview(text_of(property_shown(property))).string);
}

bool property_bool(const struct properties *properties, const char *key, bool *value,
                   struct lade_error *err)
{
    int choice = *value;
    bool ok =
        property_choice(properties, key, (const char *[]){ "false", "true", NULL }, &choice, err);

    *value = choice;
    return ok;
}

bool property_integer(const struct properties *properties, const char *key, int64_t least,
                      int64_t most, int64_t *value, struct lade_error *err)
{
    const struct property *property = property_find(properties, key);
    char *end, wanted[96];

    if (!property)
        return true;
    errno = 0;
    *value = strtoll(property->value, &end, 10);
    if (end != property->value && !*end && !errno && *value >= least && *value <= most)
        return true;
    snprintf(wanted, sizeof wanted, "a whole number from %" PRId64 " to %" PRId64, least, most);
    return property_refuse(property, wanted, err);
}

bool property_choice(const struct properties *properties, const char *key,
                     const char *const *choices, int *value, struct lade_error *err)
{
    const struct property *property = property_find(properties, key);
    struct buffer wanted = { 0 };

    if (!property)
        return true;
    for (int i = 0; choices[i]; i++) {
        if (text_is(text_trim(text_of(property->value)), choices[i])) {
            *value = i;
            return true;
        }
    }
    for (int i = 0; choices[i]; i++)
        buffer_printf(&wanted, "%s\"%s\"", !i ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    property_refuse(property, buffer_string(&wanted), err);
    buffer_free(&wanted);
    return false;
}

static bool is_known(const char *const *const *lists, struct suggestion *key)
{
    for (; *lists; lists++) {
        for (const char *const *name = *lists; *name; name++) {
            size_t length = strlen(*name);
            bool is_prefix = (*name)[length - 1] == '*';

            if (strncasecmp(key->typed, *name, is_prefix ? length - 1 : length + 1) == 0)
                return true;
            suggestion_offer(key, *name);
        }
    }
    return false;
}

static bool check_known(const char *noun, const struct properties *properties,
                        const char *const *const *lists, struct lade_error *err)
{
    for (size_t i = 0; i < properties->count; i++) {
        struct suggestion key = { .typed = properties->items[i].key };

        if (!is_known(lists, &key)) {
            error_at(err, properties->items[i].at, "unknown %s \"%s\"", noun,
                     text_preview(text_of(key.typed)).string);
            return error_suggest(err, &key);
        }
    }
    return true;
}

bool properties_check_known(const struct properties *properties, const char *const *const *lists,
                            struct lade_error *err)
{
    return check_known("property", properties, lists, err);
}

bool variables_check_known(const struct properties *variables, const char *const *const *lists,
                           struct lade_error *err)
{
    return check_known("variable", variables, lists, err);
}

void properties_append(struct properties *to, const struct properties *from, struct arena *arena)
{
    for (size_t i = 0; i < from->count; i++) {
        struct property copy = from->items[i];

        copy.key = arena_string(arena, copy.key);
        copy.value = arena_string(arena, copy.value);
        copy.at.file = arena_string(arena, copy.at.file);
        *LIST_PUSH(arena, to) = copy;
    }
}

void properties_pick(struct properties *to, const struct properties *from, const char *const *names,
                     struct arena *arena)
{
    for (; *names; names++) {
        const size_t stem = strlen(*names) - 1;

        if (property_find(from, *names) && (*names)[stem] != '*')
            *LIST_PUSH(arena, to) = *property_find(from, *names);
        for (size_t i = 0; (*names)[stem] == '*' && i < from->count; i++)
            if (strncasecmp(from->items[i].key, *names, stem) == 0)
                *LIST_PUSH(arena, to) = from->items[i];
    }
}

void properties_set(struct properties *properties, struct property property, struct arena *arena)
{
    const struct property *earlier = property_find(properties, property.key);

    if (earlier)
        properties->items[earlier - properties->items] =
            property.value ? property : properties->items[--properties->count];
    else if (property.value)
        *LIST_PUSH(arena, properties) = property;
}

const char *property_shown(const struct property *property)
{
    static const char *const marks[] = { "secret",         "password",      "token",
                                         "keytab_content", "access_key",    "accesskey",
                                         "access.key",     "authorization", "notify_",
                                         "key.pem",        "jaas.config",   "oauthbearer.config",
                                         "passwd",         "private_key",   "account_key",
                                         "account.key",    "api_key",       "passphrase" };

    for (size_t i = 0; i < COUNT(marks); i++)
        if (*property->value && strcasestr(property->key, marks[i]))
            return "******";
    return property->value;
}

bool property_duration(const struct properties *properties, const char *key, int64_t *value,
                       struct lade_error *err)
{
    static const struct {
        const char *name;
        int64_t seconds;
    } units[] = { { "", 1 },     { "s", 1 },     { "min", 60 },
                  { "h", 3600 }, { "d", 86400 }, { "w", 604800 } };
    const struct property *property = property_find(properties, key);
    char *unit;

    if (!property)
        return true;
    int64_t count = strtoll(property->value, &unit, 10);

    for (size_t i = 0; is_digit(property->value[0]) && i < COUNT(units); i++) {
        if (text_is(text_trim(text_of(unit)), units[i].name) &&
            count <= INT32_MAX / units[i].seconds) {
            *value = count * units[i].seconds;
            return true;
        }
    }
    return property_refuse(property, "a time such as 30s, 10min, 2h or 1d", err);
}
