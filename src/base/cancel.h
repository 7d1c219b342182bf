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
    _Atomic int64_t *shown_deadline; /* where a load tells its deadline to other processes */
    void (*on_wait)(void *context, const char *holder);
    bool (*test)(void *context, struct lade_error *err); /* a further check, on any thread */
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
/* How long a wait for a lock may last; 0 for ever. */
int64_t cancel_patience(const struct cancel *cancel);
/* Wakes early to fail. */
bool cancel_sleep(const struct cancel *cancel, int64_t micros, struct lade_error *err);

/* For what is better finished than broken off. It must not move. */
struct grace {
    struct cancel token;
    const struct cancel *after;
    int64_t micros;
    _Atomic int64_t since;
};

/* Gives a token that stops so long after it has first seen `after` stop. */
const struct cancel *grace_start(struct grace *grace, const struct cancel *after, int64_t micros);
#endif
