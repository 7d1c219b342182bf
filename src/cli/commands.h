/* What each command does, once its arguments are read. */
#ifndef LADE_COMMANDS_H
#define LADE_COMMANDS_H
#include "cli/terminal.h"

struct invocation {
    const struct arguments *arguments;
    struct arena *arena;
    const char *folder; /* the current one */
    struct terminal terminal;
    struct session_settings settings;
    struct session *session;  /* once it is open; the caller closes it */
    struct buffer left_table; /* made for a load that failed; the caller tells of it and frees it */
};

bool invoke(struct invocation *call, struct lade_error *err);
/* shell.c. It needs the session. */
bool shell_run(struct invocation *call, struct lade_error *err);
#endif
