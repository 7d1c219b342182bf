#include "server/cookies.h"

#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <pthread.h>

#include "base/buffer.h"
#include "base/memory.h"

#define RANDOM_BYTES 32
#define TOKEN_LENGTH (2 * RANDOM_BYTES)

/* A slot without a name is free. */
struct login {
    char token[TOKEN_LENGTH];
    char *name, *host, *sha256;
    int64_t issued_at, used_at;
};

struct cookies {
    pthread_mutex_t lock;
    struct login logins[MOST_COOKIES];
};

struct cookies *cookies_open(void)
{
    struct cookies *cookies = memory_new(sizeof *cookies);

    pthread_mutex_init(&cookies->lock, NULL);
    return cookies;
}

static void end_login(struct login *login)
{
    free(login->name);
    free(login->host);
    free(login->sha256);
    *login = (struct login){ 0 };
}

static bool has_expired(const struct login *login, int64_t now)
{
    return now - login->used_at >= COOKIE_IDLE_MICROS ||
           now - login->issued_at >= COOKIE_LIFE_MICROS;
}

/* A user at their limit displaces a login of their own, so that one cannot log out the others. */
static struct login *choose_slot(struct cookies *cookies, const char *name, int64_t now)
{
    struct login *vacant = NULL, *oldest = NULL, *oldest_own = NULL;
    size_t own_count = 0;

    for (size_t i = 0; i < MOST_COOKIES; i++) {
        struct login *login = &cookies->logins[i];

        if (!login->name || has_expired(login, now)) {
            vacant = login;
            continue;
        }
        if (!oldest || login->used_at < oldest->used_at)
            oldest = login;
        if (strcmp(login->name, name) != 0)
            continue;
        own_count++;
        if (!oldest_own || login->used_at < oldest_own->used_at)
            oldest_own = login;
    }
    if (own_count >= MOST_COOKIES_OF_A_USER)
        return oldest_own;
    return vacant ? vacant : oldest;
}

bool cookies_issue(struct cookies *cookies, const struct user *user, int64_t now,
                   struct arena *arena, const char **token, struct lade_error *err)
{
    unsigned char random[RANDOM_BYTES];
    struct buffer digits = { 0 };

    if (RAND_bytes(random, sizeof random) != 1)
        return error_set(err, ERROR_IO, "the system gives no random bytes for a login");
    buffer_add_hex(&digits, random, sizeof random);
    *token = buffer_finish(&digits, arena).bytes;

    pthread_mutex_lock(&cookies->lock);
    struct login *login = choose_slot(cookies, user->name, now);

    end_login(login);
    *login = (struct login){ .name = memory_copy_string(user->name),
                             .host = memory_copy_string(user->host),
                             .sha256 = memory_copy_string(user->sha256),
                             .issued_at = now,
                             .used_at = now };
    memcpy(login->token, *token, TOKEN_LENGTH);
    pthread_mutex_unlock(&cookies->lock);
    return true;
}

static struct login *look_up(struct cookies *cookies, const char *token)
{
    if (strlen(token) != TOKEN_LENGTH)
        return NULL;
    for (size_t i = 0; i < MOST_COOKIES; i++) {
        struct login *login = &cookies->logins[i];

        if (login->name && CRYPTO_memcmp(login->token, token, TOKEN_LENGTH) == 0)
            return login;
    }
    return NULL;
}

bool cookies_find(struct cookies *cookies, const char *token, int64_t now, struct arena *arena,
                  struct user *out)
{
    pthread_mutex_lock(&cookies->lock);
    struct login *login = look_up(cookies, token);
    const bool is_valid = login && !has_expired(login, now);

    if (is_valid) {
        login->used_at = now;
        *out = (struct user){ .name = arena_string(arena, login->name),
                              .host = arena_string(arena, login->host),
                              .sha256 = arena_string(arena, login->sha256) };
    }
    pthread_mutex_unlock(&cookies->lock);
    return is_valid;
}

void cookies_revoke(struct cookies *cookies, const char *token)
{
    pthread_mutex_lock(&cookies->lock);
    struct login *login = look_up(cookies, token);

    if (login)
        end_login(login);
    pthread_mutex_unlock(&cookies->lock);
}

void cookies_close(struct cookies *cookies)
{
    if (!cookies)
        return;
    for (size_t i = 0; i < MOST_COOKIES; i++)
        end_login(&cookies->logins[i]);
    pthread_mutex_destroy(&cookies->lock);
    free(cookies);
}
