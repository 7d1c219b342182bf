#include "base/cancel.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"

bool cancel_check(const struct cancel *cancel, struct lade_error *err)
{
    for (; cancel; cancel = cancel->parent) {
        if (atomic_load(&cancel->requested))
            return error_set(err, ERROR_CANCELLED, "interrupted");
        if (cancel->deadline && clock_steady() >= cancel->deadline)
            return error_set(err, ERROR_TIMEOUT, "the time allowed has run out");
    }
    return true;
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
