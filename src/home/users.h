/* The users who may come over the network, and their rights. */
#ifndef LADE_USERS_H
#define LADE_USERS_H
#include "base/names.h"
#include "home/home.h"

/* Whoever can open the home. A network user is known as "name@host", so none is taken for this. */
#define ADMINISTRATOR "root"

/* The home stores these bits. */
enum privilege {
    PRIVILEGE_ADMIN = 1 << 0,
    PRIVILEGE_GRANT = 1 << 1,
    PRIVILEGE_SELECT = 1 << 2,
    PRIVILEGE_LOAD = 1 << 3,
    PRIVILEGE_ALTER = 1 << 4,
    PRIVILEGE_CREATE = 1 << 5,
    PRIVILEGE_DROP = 1 << 6,
    PRIVILEGE_USAGE = 1 << 7,
};

/* On a table or a resource. A name that is NULL stands for all. */
struct grant {
    const char *database, *name;
    bool is_resource;
    unsigned privileges;
};

struct user {
    const char *name;
    const char *host; /* the addresses that it may come from, as a LIKE pattern */
    /* The password, hashed twice as the two logins of the MySQL protocol need it, in hexadecimal.
     */
    const char *sha1, *sha256;
    struct {
        struct grant *items;
        size_t count;
    } grants;
};

const char *user_identity(const struct user *user, struct arena *arena);
/* The name in an identity. */
const char *identity_name(const char *identity, struct arena *arena);
void user_set_password(struct user *user, struct text password, struct arena *arena);

/* Fails with ERROR_EXISTS. */
bool home_add_user(struct home *home, const struct user *user, struct lade_error *err);
/* Fails with ERROR_NOT_FOUND. */
bool home_find_user(struct home *home, const char *name, struct arena *arena, struct user *out,
                    struct lade_error *err);
bool home_list_users(struct home *home, struct arena *arena, struct names *out,
                     struct lade_error *err);
bool home_store_password(struct home *home, const struct user *user, struct lade_error *err);
bool home_remove_user(struct home *home, const char *name, struct lade_error *err);
bool home_grant(struct home *home, const char *user, const struct grant *grant,
                struct lade_error *err);
/* Only what was granted on that very object can be taken from it. */
bool home_revoke(struct home *home, const char *user, const struct grant *grant,
                 struct lade_error *err);
#endif
