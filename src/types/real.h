/* Floating point to and from characters. `single` means the precision of a float. */
#ifndef LADE_REAL_H
#define LADE_REAL_H
#include <stdbool.h>
#include <stddef.h>

#define REAL_ROOM 32

/* False unless all of it is a number. One that is too large gives an infinity. */
bool real_from_chars(const char *start, const char *end, bool single, double *out);
/* The fewest digits that read back, with an exponent. Returns their length. */
size_t real_to_chars(char out[REAL_ROOM], double real, bool single);
#endif
