/* The digits of numbers as they were written, to tell whether a server will round them. */
#ifndef LADE_SQL_DIGITS_H
#define LADE_SQL_DIGITS_H
#include "base/text.h"

/* The length of the text, if it has no such byte from `start` on. */
size_t find_byte(struct text text, size_t start, char wanted);
/* How many digits follow the mark at this offset, without the zeros at their end. */
size_t places_after(struct text text, size_t at);
/* Those that a number of any length needs after its point. 1200 needs -2. */
long decimal_places(struct text number);
/* Whether a FLOAT, rounded to as many digits as its source had, shows other digits. */
bool float_loses_digits(double real, struct text source);
#endif
