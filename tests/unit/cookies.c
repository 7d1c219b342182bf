/* When the logins of browsers end. The tests give the time themselves. */
#include "server/cookies.h"

#include "tests/lib/test.h"

static const char *issue(struct cookies *cookies, const char *name, int64_t now,
                         struct arena *arena)
{
    const struct user user = { .name = name, .host = "%", .sha256 = "hash" };
    const char *token = "";
    struct lade_error err;

    CHECK(cookies_issue(cookies, &user, now, arena, &token, &err));
    return token;
}

static bool is_valid(struct cookies *cookies, const char *token, int64_t now, struct arena *arena)
{
    struct user user;

    return cookies_find(cookies, token, now, arena, &user);
}

TEST(a_login_ends_when_idle_and_when_old)
{
    struct cookies *cookies = cookies_open();
    struct arena arena = { 0 };
    const char *idle = issue(cookies, "a", 0, &arena), *busy = issue(cookies, "a", 0, &arena);

    CHECK(!is_valid(cookies, idle, COOKIE_IDLE_MICROS, &arena));
    for (int64_t now = 0; now < COOKIE_LIFE_MICROS; now += COOKIE_IDLE_MICROS - 1)
        CHECK(is_valid(cookies, busy, now, &arena));
    CHECK(!is_valid(cookies, busy, COOKIE_LIFE_MICROS, &arena));
    cookies_close(cookies);
    arena_free(&arena);
}

TEST(a_full_table_loses_the_login_that_was_used_longest_ago)
{
    struct cookies *cookies = cookies_open();
    struct arena arena = { 0 };
    const char *tokens[MOST_COOKIES];

    for (int64_t i = 0; i < MOST_COOKIES; i++)
        tokens[i] = issue(cookies, arena_digits(&arena, i), i, &arena);
    CHECK(is_valid(cookies, tokens[0], MOST_COOKIES, &arena));
    issue(cookies, "last", MOST_COOKIES, &arena);
    for (size_t i = 0; i < MOST_COOKIES; i++)
        CHECK(is_valid(cookies, tokens[i], MOST_COOKIES, &arena) == (i != 1));
    cookies_close(cookies);
    arena_free(&arena);
}
