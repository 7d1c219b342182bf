/* What the statements that make and run scheduled jobs share. */
#ifndef LADE_SCHEDULED_H
#define LADE_SCHEDULED_H
#include "session/statements.h"

/* body.c: shows now what would fail at every run of the statement's body, and gives its script. */
bool body_keep(const struct command *command, struct kept_script *out, struct lade_error *err);
/* The same script, for which nothing is planned. It only serves to be compared. */
struct kept_script body_describe(const struct command *command);

/* steps.c: the label that a step has of its own, or NULL. */
const char *step_own_label(const struct statement *step);
/* Runs those steps of the session's task that have not committed yet. */
bool steps_run(struct session *session, struct task *task, const struct script *steps,
               const char *folder, struct lade_error *err);
#endif
