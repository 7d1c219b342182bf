/* The variables that MySQL's drivers read and set when they connect. None changes a result. */
#ifndef LADE_CLIENT_VARIABLES_H
#define LADE_CLIENT_VARIABLES_H
#include "session/statements.h"

bool is_client_variable(const char *name);
/* Refuses a value under which the client would misread lade, or be misread. NULL is the default. */
bool client_variable_check(const struct property *variable, struct lade_error *err);
/* Appends them all, as they are until SET changes them. */
void client_variables_list(const struct session *session, struct arena *arena,
                           struct properties *out);
bool session_is_read_only(const struct session *session);
/* With sql_select_limit, unless it has a LIMIT of its own. */
struct ast_select session_limit_select(const struct session *session,
                                       const struct ast_select *select);
#endif
