/* Separators as statements spell them. */
#ifndef LADE_SEPARATOR_H
#define LADE_SEPARATOR_H
#include "base/buffer.h"
#include "base/error.h"

/*
 * A spelling that starts with \x is all hexadecimal; in any other, \t \n \r \\ \' and \" are
 * decoded. It may not be empty. `what` names it in an error, such as "line delimiter".
 */
bool separator_decode(struct text spelling, const char *what, struct location at,
                      struct arena *arena, struct text *out, struct lade_error *err);
/* Appends the SQL string that stands for these bytes. */
void separator_print(struct buffer *out, struct text bytes);
#endif
