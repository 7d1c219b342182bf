#include "home/rights.h"

#include <strings.h>

#include "base/memory.h"

#define READ_WRITE                                                                                 \
    (PRIVILEGE_SELECT | PRIVILEGE_LOAD | PRIVILEGE_ALTER | PRIVILEGE_CREATE | PRIVILEGE_DROP)

/* The first eight are in the order of their bits. */
static const struct {
    const char *name;
    unsigned privileges;
} spellings[] = {
    { "Admin_priv", PRIVILEGE_ADMIN },
    { "Grant_priv", PRIVILEGE_GRANT },
    { "Select_priv", PRIVILEGE_SELECT },
    { "Load_priv", PRIVILEGE_LOAD },
    { "Alter_priv", PRIVILEGE_ALTER },
    { "Create_priv", PRIVILEGE_CREATE },
    { "Drop_priv", PRIVILEGE_DROP },
    { "Usage_priv", PRIVILEGE_USAGE },
    { "ALL", READ_WRITE },
    { "READ_WRITE", READ_WRITE },
    { "READ_ONLY", PRIVILEGE_SELECT },
};

bool privileges_parse(const struct names *names, unsigned *out, struct lade_error *err)
{
    *out = 0;
    for (size_t n = 0; n < names->count; n++) {
        size_t i = 0;

        while (i < COUNT(spellings) && strcasecmp(spellings[i].name, names->items[n]) != 0)
            i++;
        if (i == COUNT(spellings)) {
            error_set(err, ERROR_REFUSED, "unknown privilege \"%s\"",
                      text_preview(text_of(names->items[n])).string);
            return error_hint(
                err,
                "They are SELECT_PRIV, LOAD_PRIV, ALTER_PRIV, CREATE_PRIV and DROP_PRIV, which "
                "together are ALL, and USAGE_PRIV, GRANT_PRIV and ADMIN_PRIV.");
        }
        *out |= spellings[i].privileges;
    }
    return true;
}

void privileges_print(struct buffer *out, unsigned privileges)
{
    for (; privileges; privileges &= privileges - 1)
        buffer_printf(out, "%s%s", spellings[__builtin_ctz(privileges)].name,
                      privileges & (privileges - 1) ? "," : "");
}

bool rights_read(struct home *home, const char *identity, struct arena *arena,
                 const struct rights **out, struct lade_error *err)
{
    struct rights *rights = ARENA_NEW(arena, struct rights);

    *out = NULL;
    if (strcmp(identity, ADMINISTRATOR) == 0)
        return true;
    *out = rights;
    rights->identity = identity;
    rights->user.name = identity_name(identity, arena);
    if (!home_find_user(home, rights->user.name, arena, &rights->user, err))
        return err->code == ERROR_NOT_FOUND;
    /* It may be another user by now, of the same name. */
    if (strcmp(user_identity(&rights->user, arena), identity) != 0)
        rights->user.grants.count = 0;
    if (rights_hold(rights, PRIVILEGE_ADMIN, NULL, NULL))
        *out = NULL;
    return true;
}

static bool covers(const char *granted, const char *wanted,
                   int (*compare)(const char *, const char *))
{
    return !granted || (wanted && compare(granted, wanted) == 0);
}

/* A grant on "c.*" is for every database of the catalog. */
static int compare_databases(const char *granted, const char *wanted)
{
    if (text_ends_with(text_of(granted), TEXT(".*")))
        return strncmp(granted, wanted, strlen(granted) - 1);
    return strcmp(granted, wanted);
}

bool rights_hold(const struct rights *rights, unsigned privileges, const char *database,
                 const char *table)
{
    for (size_t i = 0; rights && i < rights->user.grants.count; i++) {
        const struct grant *grant = &rights->user.grants.items[i];

        if (!grant->is_resource && grant->privileges & privileges &&
            covers(grant->database, database, compare_databases) &&
            covers(grant->name, table, strcasecmp))
            return true;
    }
    return !rights;
}

bool rights_hold_resource(const struct rights *rights, unsigned privileges, const char *resource)
{
    for (size_t i = 0; rights && i < rights->user.grants.count; i++) {
        const struct grant *grant = &rights->user.grants.items[i];

        if (grant->is_resource && grant->privileges & privileges &&
            covers(grant->name, resource, strcmp))
            return true;
    }
    return !rights;
}

bool rights_see(const struct rights *rights, const char *database, const char *table)
{
    for (size_t i = 0; rights && !table && i < rights->user.grants.count; i++)
        if (rights_hold(rights, READ_WRITE, database, rights->user.grants.items[i].name))
            return true;
    return rights_hold(rights, READ_WRITE, database, table);
}

bool rights_own(const struct rights *rights, const char *owner)
{
    return !rights || strcmp(rights->identity, owner) == 0;
}

static bool refuse(const struct rights *rights, const char *privilege, const char *database,
                   const char *table, struct lade_error *err)
{
    error_set(err, ERROR_DENIED, "Access denied: user '%s' needs %s on %s.%s", rights->user.name,
              privilege, database ? database : "*", table ? table : "*");
    return error_hint(err, "An administrator can GRANT it; SHOW GRANTS lists what you have.");
}

bool rights_check(const struct rights *rights, enum privilege privilege, const char *database,
                  const char *table, struct lade_error *err)
{
    return rights_hold(rights, privilege, database, table) ||
           refuse(rights, spellings[__builtin_ctz(privilege)].name, database, table, err);
}

bool rights_check_sight(const struct rights *rights, const char *database, const char *table,
                        struct lade_error *err)
{
    return rights_see(rights, database, table) ||
           refuse(rights, "a privilege", database, table, err);
}

bool rights_check_catalog(const struct rights *rights, const char *catalog, struct lade_error *err)
{
    const size_t length = strlen(catalog);

    for (size_t i = 0; rights && i < rights->user.grants.count; i++) {
        const struct grant *grant = &rights->user.grants.items[i];
        const char *database = grant->database;

        if (!grant->is_resource && grant->privileges & READ_WRITE &&
            (!database || (strncmp(database, catalog, length) == 0 && database[length] == '.')))
            return true;
    }
    return !rights || refuse(rights, "a privilege", catalog, "*.*", err);
}

bool rights_check_admin(const struct rights *rights, const char *deed, struct lade_error *err)
{
    return !rights ||
           error_set(err, ERROR_DENIED, "Access denied: only an administrator may %s", deed);
}
