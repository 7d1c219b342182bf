/* What identifies a load: its label, and the digest of its statement. */
#ifndef LADE_PLAN_LABEL_H
#define LADE_PLAN_LABEL_H
#include "grammar/ast.h"

bool label_check(const char *label, struct location at, struct lade_error *err);
/* 32 random hexadecimal digits after the prefix. */
const char *label_generate(struct arena *arena, const char *prefix);

/* Targets store it, so what goes into it must stay as it is. Credentials and layout do not. */
const char *statement_digest(struct arena *arena, const struct statement *statement);
#endif
