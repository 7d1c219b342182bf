/*
 * Whether text that converts to a type would also print back as it was read. Inference asks this
 * before it chooses a type, and "strict_spelling" asks it of each value that comes later.
 */
#ifndef LADE_PRINTS_BACK_H
#define LADE_PRINTS_BACK_H
#include "types/value.h"

enum date_form { FORM_HYPHENS, FORM_SLASHES, FORM_POINTS, FORM_OTHER, FORM_MONTH_NAME, FORM_LOCAL };

/* These all take trimmed text. */
bool text_is_boolean(struct text text);
/* Of a number: like 00420, +4712345678, 1. or 12E3. `is_typed` is for a JSON number. */
bool number_is_code(struct text text, bool is_typed);
/* Of a number as SQL spells it. */
bool number_fits_double(struct text text);
/* Of a valid time: after its clock comes more than AM or PM. */
bool time_has_zone(struct text text);
/* Of a date that needs no format. */
enum date_form date_form_of(struct text text);
/* Not as ISO has it, and with a far year or in the shape of a version. */
bool date_is_unlikely(struct text text, enum date_form form, int64_t datetime);
/* In the year 1 or 9999, which programs write for "always" and "never". */
bool date_is_placeholder(int64_t datetime);

/* All of the above, for the valid value that the text gave. A key has one spelling of a number. */
bool text_prints_back(struct text text, const struct type *type, const struct value *value,
                      bool is_key);
/* Whether a cast makes another kind of thing of it: a date of a number, or a clock of an instant.
 */
bool cast_changes_kind(const struct type *from, const struct type *to);
/* Whether a cast can change a value, or an item of it, and report no fault. */
bool cast_may_respell(const struct type *from, const struct type *to);
/* For a value of any type, and what the cast made of it. NULL passes. */
bool value_prints_back(const struct type *from, const struct value *read, const struct type *to,
                       const struct value *stored, bool is_key);
#endif
