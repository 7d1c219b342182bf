/* Avro's int and long: zigzag, then seven bits to a byte with the lowest first. */
#ifndef LADE_AVRO_VARINT_H
#define LADE_AVRO_VARINT_H
#include "base/text.h"

#define LONGEST_VARINT 10

/* Takes one off the text. False if the text ends first, or the number has more than 64 bits. */
static inline bool avro_take_long(struct text *text, int64_t *out)
{
    uint64_t bits = 0;

    for (size_t i = 0; i < text->length; i++) {
        const uint8_t byte = (uint8_t)text->bytes[i];

        if (i == LONGEST_VARINT - 1 && byte > 1)
            return false;
        bits |= (uint64_t)(byte & 0x7F) << 7 * i;
        if (byte < 0x80) {
            *out = (int64_t)(bits >> 1) ^ -(int64_t)(bits & 1);
            *text = text_slice(*text, i + 1, text->length);
            return true;
        }
    }
    return false;
}
#endif
