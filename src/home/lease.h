/*
 * A lease says that a process is at work: it is a flock, which the system frees when the process
 * dies. The locked file is also memory that processes share, so that any of them can see how the
 * work is going, or ask it to stop.
 */
#ifndef LADE_LEASE_H
#define LADE_LEASE_H
#include <stdatomic.h>

#include "home/home.h"

/* Only the holder writes it, and a reader may catch a text half changed. */
struct activity {
    int64_t process;
    int64_t progressed_at;
    uint64_t rows, bytes, total_bytes;
    char phase[32], waits_for[256], file[1024];
};

struct lease;

/* The name has never been used. */
bool lease_take(const struct home *home, const char *name, struct lease **out,
                struct lade_error *err);
/* A child process takes over the descriptor that it inherited. */
bool lease_inherit(const struct home *home, const char *name, int descriptor, struct lease **out,
                   struct lade_error *err);
int lease_descriptor(const struct lease *lease);
struct activity *lease_activity(struct lease *lease);
const atomic_bool *lease_cancellation(const struct lease *lease);
/* For cancel.shown_deadline. */
_Atomic int64_t *lease_deadline(struct lease *lease);
void lease_release(struct lease *lease);

/* A view of the same lease that does not hold it, to watch the child that will. */
bool lease_open_view(const struct lease *lease, struct lease **out, struct lade_error *err);
/* Fails if the holder should have stopped, because it was cancelled or its load has timed out. */
bool lease_check(const struct lease *view, struct lade_error *err);
/* Says why the holder is being ended, for whoever recovers its work. */
void lease_set_verdict(struct lease *view, enum lade_code verdict);
/* Ends a view, or leaves a lease to the child that has inherited it. */
void lease_hand_over(struct lease *lease);

/* For other processes. `out` may be NULL, and is zeroed if the lease is free. */
bool lease_is_held(const struct home *home, const char *name, struct activity *out);
bool lease_cancel(const struct home *home, const char *name, struct lade_error *err);
/* 0 if the holder died by no scheduler's hand. */
enum lade_code lease_verdict(const struct home *home, const char *name);
/* Kills the holder, if there is one. */
bool lease_break(const struct home *home, const char *name, struct lade_error *err);
/* Once nothing refers to a lease that is free. */
void lease_remove(const struct home *home, const char *name);
#endif
