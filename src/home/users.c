#include "home/users.h"

#include <openssl/sha.h>

#include "base/buffer.h"
#include "home/state.h"

#define THIS_GRANT "user = ?1 AND is_resource = ?2 AND database = ?3 AND name = ?4"

const char *user_identity(const struct user *user, struct arena *arena)
{
    return arena_printf(arena, "%s@%s", user->name, user->host);
}

const char *identity_name(const char *identity, struct arena *arena)
{
    const char *mark = strrchr(identity, '@');

    return mark ? arena_text(arena, (struct text){ identity, (size_t)(mark - identity) }).bytes
                : identity;
}

void user_set_password(struct user *user, struct text password, struct arena *arena)
{
    const unsigned char *bytes = (const unsigned char *)password.bytes;
    unsigned char once[SHA256_DIGEST_LENGTH], twice[SHA256_DIGEST_LENGTH];
    struct buffer digits = { 0 };

    SHA1(SHA1(bytes, password.length, once), SHA_DIGEST_LENGTH, twice);
    buffer_add_hex(&digits, twice, SHA_DIGEST_LENGTH);
    user->sha1 = buffer_finish(&digits, arena).bytes;
    SHA256(SHA256(bytes, password.length, once), sizeof once, twice);
    buffer_add_hex(&digits, twice, sizeof twice);
    user->sha256 = buffer_finish(&digits, arena).bytes;
}

bool home_add_user(struct home *home, const struct user *user, struct lade_error *err)
{
    static const char add[] = "INSERT INTO users SELECT ?1, ?2, ?3, ?4"
                              " WHERE NOT EXISTS (SELECT * FROM users WHERE name = ?1)";

    return state_run(home, SQL(add, user->name, user->host, user->sha1, user->sha256), err) &&
           (state_changed(home) ||
            error_set(err, ERROR_EXISTS, "user '%s' already exists", user->name));
}

static const char *name_in(const char *cell)
{
    return *cell ? cell : NULL;
}

bool home_find_user(struct home *home, const char *name, struct arena *arena, struct user *out,
                    struct lade_error *err)
{
    static const char find[] =
        "SELECT host, sha1, sha256, database, g.name, is_resource, privileges FROM users u"
        " LEFT JOIN grants g ON user = u.name WHERE u.name = ?1 ORDER BY 4, 5";
    struct names cells = { 0 };

    if (!state_query(home, SQL(find, name), arena, &cells, err))
        return false;
    if (!cells.count)
        return error_set(err, ERROR_NOT_FOUND, "there is no user '%s'",
                         text_preview(text_of(name)).string);
    *out = (struct user){ arena_string(arena, name), cells.items[0], cells.items[1],
                          .sha256 = cells.items[2] };
    for (const char **cell = cells.items; cell < cells.items + cells.count && cell[3]; cell += 7)
        *LIST_PUSH(arena, &out->grants) =
            (struct grant){ name_in(cell[3]), name_in(cell[4]), number_in(cell[5]),
                            (unsigned)number_in(cell[6]) };
    return true;
}

bool home_list_users(struct home *home, struct arena *arena, struct names *out,
                     struct lade_error *err)
{
    return state_query(home, SQL("SELECT name FROM users ORDER BY 1"), arena, out, err);
}

bool home_store_password(struct home *home, const struct user *user, struct lade_error *err)
{
    return state_run(home,
                     SQL("UPDATE users SET sha1 = ?2, sha256 = ?3 WHERE name = ?1", user->name,
                         user->sha1, user->sha256),
                     err);
}

bool home_remove_user(struct home *home, const char *name, struct lade_error *err)
{
    bool ok = state_begin(home, err) &&
              state_run(home, SQL("DELETE FROM grants WHERE user = ?1", name), err) &&
              state_run(home, SQL("DELETE FROM users WHERE name = ?1", name), err);

    return state_end(home, ok, err);
}

/* A table's name ignores case, so it is stored in one. */
static bool change_grant(struct home *home, const char *sql, const char *user,
                         const struct grant *grant, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct buffer name = { 0 };

    for (const char *c = grant->name; c && *c; c++)
        buffer_add_char(&name, !grant->is_resource && *c >= 'A' && *c <= 'Z' ? *c | 0x20 : *c);
    bool ok = state_run(
        home,
        SQL(sql, user, grant->is_resource ? "1" : "0", grant->database ? grant->database : "",
            buffer_finish(&name, &arena).bytes, arena_digits(&arena, grant->privileges)),
        err);

    arena_free(&arena);
    return ok;
}

bool home_grant(struct home *home, const char *user, const struct grant *grant,
                struct lade_error *err)
{
    static const char widen[] = "UPDATE grants SET privileges = privileges | ?5 WHERE " THIS_GRANT;
    bool ok = state_begin(home, err) && change_grant(home, widen, user, grant, err) &&
              (state_changed(home) ||
               change_grant(home, "INSERT INTO grants VALUES (?, ?, ?, ?, ?)", user, grant, err));

    return state_end(home, ok, err);
}

bool home_revoke(struct home *home, const char *user, const struct grant *grant,
                 struct lade_error *err)
{
    static const char narrow[] =
        "UPDATE grants SET privileges = privileges & ~?5 WHERE privileges & ?5 AND " THIS_GRANT;
    bool ok = state_begin(home, err) && change_grant(home, narrow, user, grant, err);

    if (ok && !state_changed(home)) {
        error_set(err, ERROR_NOT_FOUND, "user '%s' was granted no such privilege there", user);
        ok = error_hint(err, "Revoke it where it was granted; SHOW GRANTS FOR lists the places.");
    }
    return state_end(
        home, ok && state_run(home, SQL("DELETE FROM grants WHERE NOT privileges"), err), err);
}
