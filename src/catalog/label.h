/* What identifies a load: its label, and the digest of its statement. */
#ifndef LADE_PLAN_LABEL_H
#define LADE_PLAN_LABEL_H
#include "grammar/ast.h"

bool label_check(const char *label, struct location at, struct lade_error *err);
/* 32 random hexadecimal digits after the prefix. */
const char *label_generate(struct arena *arena, const char *prefix);
/* "stem_suffix". Where the stem is too long, or no label, a hash stands for what is cut or changed.
 */
const char *label_join(struct arena *arena, const char *stem, const char *suffix);
/* The instant in UTC, as in 20260131T230000Z. */
const char *label_stamp(struct arena *arena, int64_t instant);
/* One of its own for each run. */
const char *label_for_now(struct arena *arena, const char *stem, int64_t now);
/* 12 hexadecimal digits. */
const char *label_hash(struct arena *arena, const char *string);

/* Targets store it, so what goes into it must stay as it is. Credentials and layout do not. */
const char *statement_digest(struct arena *arena, const struct statement *statement);
#endif
