/*
 * After a failure it is the next try that waits, right or wrong, so that guessing is slow however
 * many connections do it. Other users, and the same user elsewhere, are not held up.
 */
#include <pthread.h>

#include "base/clock.h"
#include "server/serving.h"

#define FIRST_DELAY_MICROS (125 * MICROS_PER_MILLI)
#define LONGEST_DELAY_MICROS (4 * MICROS_PER_SECOND)
#define LONGEST_WAIT_MICROS (LOGIN_SECONDS * MICROS_PER_SECOND)

/* Two that share a slot only share its delay. */
static struct suspect {
    int64_t delay, next_try;
} suspects[65536];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct suspect *suspect_for(const char *name, const char *address, struct arena *arena)
{
    uint32_t hash = 0;

    for (const char *c = arena_printf(arena, "%s@%s", name, address); *c; c++)
        hash = (hash ^ (uint8_t)*c) * 16777619;
    return &suspects[hash % COUNT(suspects)];
}

static bool await_turn(struct suspect *suspect, const struct cancel *cancel, struct lade_error *err)
{
    int64_t now = clock_steady();

    pthread_mutex_lock(&lock);
    int64_t wait = MAX(suspect->next_try - now, 0);

    if (wait <= LONGEST_WAIT_MICROS)
        suspect->next_try = now + wait + suspect->delay;
    pthread_mutex_unlock(&lock);
    if (wait > LONGEST_WAIT_MICROS)
        return error_set(err, ERROR_DENIED,
                         "Access denied: too many logins have failed; try again later");
    return !wait || cancel_sleep(cancel, wait, err);
}

static void note_verdict(struct suspect *suspect, bool is_right)
{
    pthread_mutex_lock(&lock);
    suspect->delay =
        is_right ? 0 : MIN(MAX(2 * suspect->delay, FIRST_DELAY_MICROS), LONGEST_DELAY_MICROS);
    suspect->next_try = is_right ? 0 : MAX(suspect->next_try, clock_steady() + suspect->delay);
    pthread_mutex_unlock(&lock);
}

bool server_log_in(struct session *session, struct session_settings *settings, const char *name,
                   password_test *test, const void *context, struct arena *arena,
                   struct lade_error *err)
{
    struct suspect *suspect = suspect_for(name, settings->address, arena);
    struct user user;

    if (!await_turn(suspect, settings->cancel, err))
        return false;
    bool exists = session_find_user(session, name, arena, &user, err);

    if (!exists && err->code != ERROR_NOT_FOUND)
        return false;
    bool is_right = exists && test(&user, context);

    note_verdict(suspect, is_right);
    if (is_right)
        return (settings->user = user_identity(&user, arena));
    error_set(err, ERROR_DENIED, "Access denied for user '%s'@'%s'",
              text_preview(text_of(name)).string, settings->address);
    return error_hint(err, "Check the password. No user exists until CREATE USER has made it.");
}
