/* Text under construction. A zeroed buffer is empty and ready; setting `length` back cuts it. */
#ifndef LADE_BUFFER_H
#define LADE_BUFFER_H
#include <stdint.h>

#include "base/arena.h"
#include "base/text.h"

struct buffer {
    char *bytes;
    size_t length, capacity;
};

/* Room for `size` more bytes. The caller adds what it wrote to `length`. */
char *buffer_reserve(struct buffer *buffer, size_t size);
void buffer_add(struct buffer *buffer, struct text text);
void buffer_add_char(struct buffer *buffer, char c);
void buffer_add_string(struct buffer *buffer, const char *string);
/* The digit 0. A count below one adds nothing. */
void buffer_add_zeros(struct buffer *buffer, int64_t count);
__attribute__((format(printf, 2, 3))) void buffer_printf(struct buffer *buffer, const char *format,
                                                         ...);
/* Between two `quote` characters, with those inside doubled, as SQL and CSV have it. */
void buffer_add_quoted(struct buffer *buffer, struct text text, char quote);
/* With a backslash before each byte that is in `special`. */
void buffer_add_escaped(struct buffer *buffer, const char *string, const char *special);
/* As a JSON string. A byte that is not UTF-8 becomes U+FFFD. */
void buffer_add_json(struct buffer *buffer, struct text text);
/* Lower-case hexadecimal. */
void buffer_add_hex(struct buffer *buffer, const void *bytes, size_t size);
/* Bytes other than ASCII letters, digits and those in `spared` become %XX. */
void buffer_add_percent_encoded(struct buffer *buffer, struct text text, const char *spared);

/* Both views last until the buffer changes. */
struct text buffer_text(const struct buffer *buffer);
const char *buffer_string(struct buffer *buffer);
/* Moves the text, with a NUL after it, into the arena and frees the buffer. */
struct text buffer_finish(struct buffer *buffer, struct arena *arena);
void buffer_free(struct buffer *buffer);
#endif
