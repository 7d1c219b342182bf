/* What a session has been given since BEGIN. */
#ifndef LADE_HELD_INSERTS_H
#define LADE_HELD_INSERTS_H
#include "session/statements.h"

/* Runs the statement, unless a transaction holds it, or that or READ ONLY forbids it. */
bool command_run_or_hold(const struct command *command, statement_function *run,
                         struct lade_error *err);
/* A script could end before its COMMIT, and lose rows without a word. */
bool error_begin_elsewhere(struct lade_error *err);
void held_inserts_free(struct held_inserts *held);
#endif
