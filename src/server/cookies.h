/*
 * The logins of browsers, each known by the random token in its cookie. They are kept only in
 * memory, and hold no rights: those are read anew for each request. All of it is thread-safe.
 */
#ifndef LADE_COOKIES_H
#define LADE_COOKIES_H
#include "base/clock.h"
#include "session/session.h"

#define COOKIE_IDLE_MICROS (3600 * MICROS_PER_SECOND)
/* An open page polls, and so is never idle. */
#define COOKIE_LIFE_MICROS (12 * 3600 * MICROS_PER_SECOND)
#define MOST_COOKIES 1024
#define MOST_COOKIES_OF_A_USER 32

struct cookies;

struct cookies *cookies_open(void);
/* At either limit, the login that was used longest ago ends. */
bool cookies_issue(struct cookies *cookies, const struct user *user, int64_t now,
                   struct arena *arena, const char **token, struct lade_error *err);
/* Gives the name, host and password's SHA-256 that the user had at the login, and notes the use. */
bool cookies_find(struct cookies *cookies, const char *token, int64_t now, struct arena *arena,
                  struct user *out);
void cookies_revoke(struct cookies *cookies, const char *token);
void cookies_close(struct cookies *cookies);
#endif
