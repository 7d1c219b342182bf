/*
 * How work learns that it should stop. Whatever waits, or runs long, checks at least every
 * CANCEL_POLL_MILLIS. A NULL token is never cancelled.
 */
#ifndef LADE_CANCEL_H
#define LADE_CANCEL_H
#include <stdatomic.h>
#include <stdint.h>

#include "base/error.h"

#define CANCEL_POLL_MILLIS 50

struct cancel {
    atomic_bool requested;       /* may be set by any thread, or a signal handler */
    int64_t deadline;            /* on clock_steady(); 0 for none */
    const struct cancel *parent; /* cancels this one too */
    /* The rest are optional. The nearest token that has a patience or a listener decides. */
    const atomic_bool *from_outside; /* in memory that other processes can write */
    int64_t patience;                /* how long a wait for a lock may last */
    void (*on_wait)(void *context, const char *holder);
    void *context;
};

/* False once the work should stop. */
bool cancel_check(const struct cancel *cancel, struct lade_error *err);
/*
 * The same for work that has waited for `holder`, such as "another load", since that time on
 * clock_steady(). It fails with ERROR_UNAVAILABLE when the patience runs out.
 */
bool cancel_check_wait(const struct cancel *cancel, int64_t since, const char *holder,
                       struct lade_error *err);
/* Wakes early to fail. */
bool cancel_sleep(const struct cancel *cancel, int64_t micros, struct lade_error *err);
#endif
