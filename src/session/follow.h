/* "lade sync --follow": a mirror that runs in the foreground, and is no job of the home. */
#ifndef LADE_SESSION_FOLLOW_H
#define LADE_SESSION_FOLLOW_H
#include "session/statements.h"

/* `sync` is the SYNC DATABASE of the same databases and properties. */
bool command_follow(const struct command *command, const struct sync_request *request,
                    const struct statement *sync, struct lade_error *err);
#endif
