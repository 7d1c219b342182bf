/* "lade sync --follow": a mirror that runs in the foreground, and is no job of the home. */
#ifndef LADE_SESSION_FOLLOW_H
#define LADE_SESSION_FOLLOW_H
#include "session/statements.h"

struct follower {
    const struct command *command;
    int64_t started_at;
    int64_t pause;             /* before the next try */
    struct lade_error trouble; /* the latest that was shown; its code is 0 while all is well */
    bool has_had_position;
};

struct follower follower_new(const struct command *command);
/* Warns of a failure that may pass, and pauses. False for any other, or once it is stopped. */
bool follower_awaits_retry(struct follower *follower, const struct lade_error *failure);
/* That is how it ends, and no failure. */
bool follower_is_stopped(const struct follower *follower);
/* `sync` is the SYNC DATABASE of the same databases and properties. */
bool follower_run(struct follower *follower, const struct sync_request *request,
                  const struct statement *sync, struct lade_error *err);
#endif
