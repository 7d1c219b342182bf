/* UTF-8 as RFC 3629 defines it: no overlong forms, no surrogates, nothing past U+10FFFF. */
#ifndef LADE_UTF8_H
#define LADE_UTF8_H
#include <stdint.h>

#include "base/text.h"

static inline bool utf8_is_continuation(char byte)
{
    return (byte & 0xC0) == 0x80;
}

/* What a terminal would obey rather than show. */
static inline bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7F && code < 0xA0);
}

/* The length of the first character, or 0 if the text does not start with a valid one. */
size_t utf8_decode(struct text text, uint32_t *code);
/* Returns the number of bytes written. */
size_t utf8_encode(uint32_t code, char out[4]);
/* The number of characters. */
size_t utf8_count(struct text text);
/* Vectorised, so one call on a whole buffer beats many on its parts. */
bool utf8_is_valid(struct text text);
#endif
