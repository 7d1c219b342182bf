/* For the commands that take no SQL, messages that name properties are put in terms of flags. */
#ifndef LADE_FLAGS_H
#define LADE_FLAGS_H
#include "base/buffer.h"

/* Appends the text with --property key=value for "key"="value", and the like. */
void buffer_add_with_flags(struct buffer *out, const char *text);
/* The same for a hint. If that can be followed only in SQL, it also says how to get there. */
void buffer_add_hint_with_flags(struct buffer *out, const char *hint, bool of_files);
/* In quotes, unless a shell would take it as it is. */
void buffer_add_shell_word(struct buffer *out, const char *word);
#endif
