/*
 * A scheduler's worker processes. A thread of its own ends those that should have stopped and have
 * not, so that this goes on while the scheduler waits for a target or a notification.
 */
#ifndef LADE_CREW_H
#define LADE_CREW_H
#include "home/lease.h"

#define MOST_WORKERS 256

struct crew;

/* When `cancel` stops, all workers are ended. */
bool crew_open(const struct cancel *cancel, struct crew **out, struct lade_error *err);
/* Takes over the lease, even when it fails. */
bool crew_start_worker(struct crew *crew, char *const *arguments, struct lease *lease,
                       struct lade_error *err);
size_t crew_size(const struct crew *crew);
/* Returns whether any has ended, and adds those that reported a failure to *failures. */
bool crew_reap(struct crew *crew, unsigned *failures);
/* Starts to end the present workers. */
void crew_dismiss(struct crew *crew);
/* Needs a crew without workers. */
void crew_close(struct crew *crew);
#endif
