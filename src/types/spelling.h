/* How a file writes numbers and dates, where that is not how SQL does. */
#ifndef LADE_SPELLING_H
#define LADE_SPELLING_H
#include "base/properties.h"
#include "types/date_format.h"
#include "types/type.h"

/* A mark that was not stated is NUL. A space between thousands stands for no-break ones too. */
struct number_style {
    char decimal, thousands;
};

struct spelling {
    struct number_style numbers;
    const char *date_format; /* as written, or NULL */
    const struct date_format *dates;
    bool reorders_dates; /* the format may read 2026-01-02 as something else than 2 January */
    bool never_guesses;  /* what reads two ways does not convert */
    bool blank_is_null;
};

/*
 * From the properties date_format, decimal_separator and thousands_separator. *out is NULL if
 * the text is to be read as SQL reads it.
 */
bool spelling_of_properties(const struct properties *properties, bool never_guesses,
                            struct arena *arena, const struct spelling **out,
                            struct lade_error *err);
/* Appends each setting after a comma, for EXPLAIN. */
void spelling_describe(const struct spelling *spelling, struct buffer *out);

/* Rewrites trimmed text with the marks of SQL. False if the style's own are misplaced. */
bool number_respell(struct number_style style, struct arena *arena, struct text *text);
/* The same on the way to a numeric type, and false too for what would be a guess. */
bool spelling_read_number(const struct spelling *spelling, const struct type *to,
                          struct arena *arena, struct text *text);
/* Three digits after a point are a fraction only where the column has room for them. */
bool type_lacks_thousandths(const struct type *type);
/* Like 1.204, which in much of the world is a thousand and more. */
bool point_may_part_thousands(struct text text);

/* Like "n/a", which people write where they have no value. */
bool stands_for_null(struct text text);

/* The styles that are in use, each after those that take less. */
extern const struct number_style number_styles[];
#define NUMBER_STYLES 8
/* Bit i tells that number_styles[i] reads the text. */
unsigned number_styles_of(struct text text, struct arena *arena);
#endif
