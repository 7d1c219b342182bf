#include "base/cancel.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"

bool cancel_check(const struct cancel *cancel, struct lade_error *err)
{
    for (; cancel; cancel = cancel->parent) {
        if (cancel->requested || (cancel->from_outside && *cancel->from_outside))
            return error_set(err, ERROR_CANCELLED, "interrupted");
        if (cancel->deadline && clock_steady() >= cancel->deadline)
            return error_set(err, ERROR_TIMEOUT, "the time allowed has run out");
        if (cancel->test && !cancel->test(cancel->context, err))
            return false;
    }
    return true;
}

int64_t cancel_patience(const struct cancel *cancel)
{
    while (cancel && !cancel->patience)
        cancel = cancel->parent;
    return cancel ? cancel->patience : 0;
}

bool cancel_check_wait(const struct cancel *cancel, int64_t since, const char *holder,
                       struct lade_error *err)
{
    const struct cancel *listener = cancel;
    const int64_t patience = cancel_patience(cancel);

    while (listener && !listener->on_wait)
        listener = listener->parent;
    if (listener)
        listener->on_wait(listener->context, holder);
    if (!cancel_check(cancel, err))
        return error_add_place(err, "waiting for %s", holder);
    if (!patience || clock_steady() - since < patience)
        return true;
    error_set(err, ERROR_UNAVAILABLE, "gave up after waiting %" PRId64 " s for %s",
              patience / MICROS_PER_SECOND, holder);
    return error_hint(err, "\"lade status\" shows what is running. To wait longer, use SET GLOBAL "
                           "lock_wait_timeout.");
}

bool cancel_sleep(const struct cancel *cancel, int64_t micros, struct lade_error *err)
{
    int64_t until = clock_steady() + micros;

    while (cancel_check(cancel, err)) {
        int64_t left = until - clock_steady();

        if (left <= 0)
            return true;
        usleep((useconds_t)MIN(left, CANCEL_POLL_MILLIS * MICROS_PER_MILLI));
    }
    return false;
}

static bool test_grace(void *context, struct lade_error *err)
{
    struct grace *grace = context;
    struct lade_error reason;

    if (cancel_check(grace->after, &reason))
        return true;
    if (!grace->since)
        grace->since = clock_steady();
    if (clock_steady() - grace->since < grace->micros)
        return true;
    *err = reason;
    return false;
}

const struct cancel *grace_start(struct grace *grace, const struct cancel *after, int64_t micros)
{
    *grace = (struct grace){ { .test = test_grace, .context = grace }, after, .micros = micros };
    return &grace->token;
}
