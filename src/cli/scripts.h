/* Reads and parses the scripts that the command line names, all before any runs. */
#ifndef LADE_SCRIPTS_H
#define LADE_SCRIPTS_H
#include "cli/arguments.h"
#include "session/session.h"

/* `folder` is the current one. */
bool scripts_read(const struct arguments *arguments, const char *folder, struct arena *arena,
                  struct script_files *out, struct lade_error *err);
/* Also after a failure. */
void scripts_free(struct script_files *scripts);
#endif
