/* Creating and dropping users, and granting them rights. */
#include "session/definitions.h"
#include "session/show/listing.h"

#define LONGEST_USER_NAME 64

static bool check_names(const struct user *user, struct location at, struct lade_error *err)
{
    if (!user->name[0] || strlen(user->name) > LONGEST_USER_NAME || strpbrk(user->name, ":'\n"))
        return error_at(err, at, "a user's name has 1 to %d bytes, and no colon or quote",
                        LONGEST_USER_NAME);
    if (strcmp(user->host, "localhost") == 0 ||
        (user->host[0] && !user->host[strspn(user->host, "0123456789abcdefABCDEF.:%_")]))
        return true;
    error_at(err, at, "a user's host is a pattern of addresses, and not a name");
    return error_hint(err, "Write '%%', 'localhost', or the like of '10.0.%%'.");
}

static bool read_user(const struct command *command, struct user *out, struct lade_error *err)
{
    const struct statement *statement = command->statement;
    const struct ast_account *account = &statement->account;

    *out = (struct user){ statement->name.name, .host = account->host ? account->host : "%" };
    user_set_password(out, text_of(account->password ? account->password : ""),
                      command->planner->arena);
    return check_names(out, statement->name.at, err);
}

bool command_compare_user(const struct command *command, bool *exists, struct names *differences,
                          struct lade_error *err)
{
    struct arena *arena = command->planner->arena;
    struct user stored, wanted;

    if (!read_user(command, &wanted, err))
        return false;
    *exists = home_find_user(command->session->home, wanted.name, arena, &stored, err);
    if (!*exists)
        return err->code == ERROR_NOT_FOUND;
    if (strcmp(stored.host, wanted.host) != 0)
        *LIST_PUSH(arena, differences) =
            arena_printf(arena, "host: '%s' -> '%s'", stored.host, wanted.host);
    if (strcmp(stored.sha256, wanted.sha256) != 0)
        *LIST_PUSH(arena, differences) = "it has another password";
    return true;
}

bool run_create_user(const struct command *command, struct lade_error *err)
{
    struct user user;

    if (!read_user(command, &user, err))
        return false;
    if (home_add_user(command->session->home, &user, err))
        return true;
    return command_excuse_existing(command, "user", command_compare_user,
                                   "ALTER USER changes a password.", err);
}

/* The one that the statement names, else the session's. */
static bool find_user(const struct command *command, struct user *out, struct lade_error *err)
{
    const struct statement *statement = command->statement;
    const struct planner *planner = command->planner;
    const char *name = statement->name.name, *host = statement->account.host;

    if (!name && strcmp(planner->user, ADMINISTRATOR) == 0) {
        error_set(err, ERROR_REFUSED,
                  "whoever can open the home is its administrator, and has no account");
        return error_hint(err, "Name a user with FOR.");
    }
    if (!home_find_user(command->session->home,
                        name ? name : identity_name(planner->user, planner->arena), planner->arena,
                        out, err))
        return false;
    return !host || strcmp(host, out->host) == 0 ||
           error_set(err, ERROR_NOT_FOUND, "user '%s' has the host '%s'", out->name, out->host);
}

static bool is_about_self(const struct command *command)
{
    const char *name = command->statement->name.name;

    return !name ||
           (command->planner->rights && strcmp(name, command->planner->rights->user.name) == 0);
}

bool run_alter_user(const struct command *command, struct lade_error *err)
{
    struct user user;

    if (!is_about_self(command) &&
        !rights_check_admin(command->planner->rights, "change another's password", err))
        return false;
    if (!find_user(command, &user, err))
        return command_excuses(command, ERROR_NOT_FOUND, err);
    user_set_password(&user, text_of(command->statement->account.password),
                      command->planner->arena);
    return home_store_password(command->session->home, &user, err);
}

bool run_drop_user(const struct command *command, struct lade_error *err)
{
    struct user user;

    if (!find_user(command, &user, err))
        return command_excuses(command, ERROR_NOT_FOUND, err);
    return command_guard_captures(command, user_identity(&user, command->planner->arena), err) &&
           home_remove_user(command->session->home, user.name, err);
}

static bool check_fit(const struct grant *grant, struct lade_error *err)
{
    if (grant->is_resource ? grant->privileges & ~(unsigned)(PRIVILEGE_USAGE | PRIVILEGE_GRANT)
                           : grant->privileges & PRIVILEGE_USAGE)
        return error_set(err, ERROR_REFUSED,
                         "USAGE_PRIV is for a RESOURCE, which takes no other but GRANT_PRIV");
    return !(grant->privileges & PRIVILEGE_ADMIN) || !grant->database ||
           error_set(err, ERROR_REFUSED, "ADMIN_PRIV can be granted only ON *.*.*");
}

/* Nobody can pass on what they lack. */
static bool check_grantor(const struct rights *rights, const struct grant *grant,
                          struct lade_error *err)
{
    for (unsigned needed = grant->privileges | PRIVILEGE_GRANT; needed; needed &= needed - 1) {
        enum privilege privilege = (enum privilege)(needed & -needed);

        if (grant->is_resource && !rights_hold_resource(rights, privilege, grant->name))
            return rights_check_admin(
                rights, "pass on a resource without Usage_priv and Grant_priv on it", err);
        if (!grant->is_resource &&
            !rights_check(rights, privilege, grant->database, grant->name, err))
            return false;
    }
    return true;
}

bool run_grant_or_revoke(const struct command *command, struct lade_error *err)
{
    const struct ast_account *account = &command->statement->account;
    struct grant grant = { account->object.database, account->object.name,
                           .is_resource = account->is_resource };
    struct user user;

    /* To the home, an empty name stands for all. */
    if (grant.name && !grant.name[0])
        return error_set(err, ERROR_REFUSED, "a name cannot be empty");
    if (!privileges_parse(&account->privileges, &grant.privileges, err))
        return false;
    if (!grant.is_resource && !grant.database && !grant.name &&
        names_find(&account->privileges, "ALL") != NOT_FOUND)
        grant.privileges |= PRIVILEGE_ADMIN;
    return check_fit(&grant, err) && check_grantor(command->planner->rights, &grant, err) &&
           find_user(command, &user, err) &&
           (command->statement->kind == STATEMENT_GRANT ? home_grant : home_revoke)(
               command->session->home, user.name, &grant, err);
}

enum level { LEVEL_GLOBAL, LEVEL_DATABASE, LEVEL_TABLE, LEVEL_RESOURCE };

static const char *list_grants(const struct user *user, enum level level, struct arena *arena)
{
    struct buffer out = { 0 };

    for (const struct grant *grant = user->grants.items;
         grant && grant < user->grants.items + user->grants.count; grant++) {
        if (level != (grant->is_resource ? LEVEL_RESOURCE
                      : grant->name      ? LEVEL_TABLE
                      : grant->database  ? LEVEL_DATABASE
                                         : LEVEL_GLOBAL))
            continue;
        buffer_add_string(&out, out.length ? "; " : "");
        if (level == LEVEL_RESOURCE)
            buffer_printf(&out, "%s: ", grant->name ? grant->name : "%");
        else if (grant->database)
            buffer_printf(&out, "%s%s%s%s: ", strchr(grant->database, '.') ? "" : "internal.",
                          grant->database, grant->name ? "." : "", grant->name ? grant->name : "");
        privileges_print(&out, grant->privileges);
    }
    return out.length ? buffer_finish(&out, arena).bytes : NULL;
}

static void list_user(struct listing *listing, const struct user *user)
{
    struct arena *arena = listing->command->planner->arena;
    struct user open = { 0 };

    user_set_password(&open, TEXT(""), arena);
    listing_add_row(listing, CELLS(arena_printf(arena, "'%s'@'%s'", user->name, user->host), "",
                                   strcmp(user->sha1, open.sha1) ? "Yes" : "No", "",
                                   list_grants(user, LEVEL_GLOBAL, arena), NULL,
                                   list_grants(user, LEVEL_DATABASE, arena),
                                   list_grants(user, LEVEL_TABLE, arena), NULL,
                                   list_grants(user, LEVEL_RESOURCE, arena)));
}

bool run_show_grants(const struct command *command, struct lade_error *err)
{
    struct listing listing =
        listing_start(command, CELLS("UserIdentity", "Comment", "Password", "Roles", "GlobalPrivs",
                                     "CatalogPrivs", "DatabasePrivs", "TablePrivs", "ColPrivs",
                                     "ResourcePrivs", NULL));
    const struct planner *planner = command->planner;
    bool of_all = command->statement->all ||
                  (!command->statement->name.name && strcmp(planner->user, ADMINISTRATOR) == 0);
    struct names names = { 0 };
    struct user user;

    if ((of_all || !is_about_self(command)) &&
        !rights_check(planner->rights, PRIVILEGE_GRANT, NULL, NULL, err))
        return false;
    if (of_all ? !home_list_users(command->session->home, planner->arena, &names, err)
               : !find_user(command, &user, err))
        return false;
    if (!of_all)
        list_user(&listing, &user);
    for (size_t i = 0; i < names.count; i++) {
        if (!home_find_user(command->session->home, names.items[i], planner->arena, &user, err))
            return false;
        list_user(&listing, &user);
    }
    return listing_show(&listing, err);
}
