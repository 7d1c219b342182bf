/* The one warning of `lade load` about what it has decided, and the way to another reading. */
#ifndef LADE_CLI_DECISIONS_H
#define LADE_CLI_DECISIONS_H
#include "session/session.h"

/* `home` is as the command line gave it, or NULL. */
void print_decisions(const void *home, const struct decisions *decisions);
void describe_way(const void *home, const struct decisions *decisions, struct buffer *out);
/* Follows the error of the load that the table was made for. */
void print_left_table(const char *home, const char *table);
#endif
