/* What the statements that make and change streaming jobs share. */
#ifndef LADE_STREAMING_DEFINITION_H
#define LADE_STREAMING_DEFINITION_H
#include "jobs/streaming/worker.h"
#include "session/statements.h"

/* All that the home keeps of a job. */
struct streaming_definition {
    struct streaming_job job;
    struct kept_script script;
};

/* Properties that are orders, and are not kept. Either may be NULL. */
struct streaming_orders {
    const struct property *offset, *recopy;
};

/* Adds the statement's PROPERTIES to the job's, and those that are variables to its script's. */
bool definition_take_properties(const struct command *command, struct streaming_definition *self,
                                struct streaming_orders *orders, struct lade_error *err);
/* For a CREATE JOB, which may give only the one that says where a job of files starts. */
bool definition_take_orders(const struct streaming_orders *orders, struct streaming_job *job,
                            struct arena *arena, struct lade_error *err);
/* Adds the properties of the statement's source and target to a mirror's. */
void definition_take_mirror(const struct command *command, struct streaming_definition *self);
/* Makes the statement's INSERT the job's. */
void definition_take_insert(const struct command *command, struct streaming_definition *self);
bool definition_plan(const struct command *command, const struct streaming_definition *self,
                     struct streaming_plan *out, struct lade_error *err);
/* Shows now what would fail at the first batch of a job that reads files. */
bool definition_check_files(const struct command *command, const struct streaming_plan *plan,
                            struct lade_error *err);

/* For a capture that a statement checks or creates. It lives in the command's arena. */
const struct capture_client *capture_client_for(const struct command *command);
/* Its client is the session's. */
struct streaming_client streaming_client_for(const struct session_settings *session);
#endif
