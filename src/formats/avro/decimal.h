/* The unscaled value of an Avro decimal: two's complement, with the highest byte first. */
#ifndef LADE_AVRO_DECIMAL_H
#define LADE_AVRO_DECIMAL_H
#include "types/value.h"

/* Printing takes time in the square of the length. This is over 9,800 digits. */
#define LONGEST_DECIMAL_BYTES 4096

/* One of more than 128 bits gives a number that no DECIMAL holds. */
int128 avro_decimal_units(struct text bytes);
/* With every digit, and with an exponent only in place of many zeros. */
void avro_decimal_print(struct buffer *out, struct text bytes, int64_t scale);
#endif
