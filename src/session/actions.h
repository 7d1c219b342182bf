/* What the console does. Names are taken as they are, and never pass through SQL text. */
#ifndef LADE_ACTIONS_H
#define LADE_ACTIONS_H
#include "session/session.h"

bool session_is_admin(struct session *session, bool *out, struct lade_error *err);
/* Fails unless the user sees the load with the id, or for 0 some load with the label. */
bool session_check_load(struct session *session, int64_t id, const char *label,
                        struct lade_error *err);

/* Each has the rights of its statement, and shows the session's client what that does. Ids are
 * positive. */
/* Queues a run for now; or unless `run` is 0, for the due time of that one, which has failed. */
bool session_run_job(struct session *session, const char *name, int64_t run,
                     struct lade_error *err);
/* Fails if going on with the failed run could load again what a later one has loaded. */
bool session_check_not_passed(struct session *session, const char *name, int64_t run,
                              struct lade_error *err);
bool session_steer_job(struct session *session, const char *name, bool pauses,
                       struct lade_error *err);
bool session_steer_streaming_job(struct session *session, const char *name, bool pauses,
                                 struct lade_error *err);
bool session_steer_routine(struct session *session, const char *database, const char *name,
                           bool pauses, struct lade_error *err);
bool session_cancel_run(struct session *session, int64_t id, struct lade_error *err);
bool session_cancel_load(struct session *session, int64_t id, struct lade_error *err);
#endif
