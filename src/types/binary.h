/* Bytes as text: \x and hexadecimal digits, or else the bytes themselves. */
#ifndef LADE_BINARY_H
#define LADE_BINARY_H
#include "base/buffer.h"

/* Always in hexadecimal. */
void binary_print(struct buffer *out, struct text bytes);
/* Whether binary_of_text() would give these bytes back from themselves, taken as UTF-8. */
bool binary_is_plain_text(struct text bytes);
/* UTF-8 from which binary_of_text() restores the bytes. Both results may borrow their argument. */
struct text binary_to_text(struct text bytes, struct arena *arena);
struct text binary_of_text(struct text text, struct arena *arena);
#endif
