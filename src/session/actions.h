/* What the console does. Names are taken as they are, and never pass through SQL text. */
#ifndef LADE_ACTIONS_H
#define LADE_ACTIONS_H
#include "session/session.h"

bool session_is_admin(struct session *session, bool *out, struct lade_error *err);
/* Fails unless the user sees the load with the id, or for 0 some load with the label. */
bool session_check_load(struct session *session, int64_t id, const char *label,
                        struct lade_error *err);
#endif
