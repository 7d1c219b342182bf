/* Finds the shape of a file by the look of its lines, for those who do not know its columns. */
#ifndef LADE_CSV_GUESS_H
#define LADE_CSV_GUESS_H
#include "formats/csv/likeness.h"

struct csv_shape {
    /* The header or the first row. Its dialect is the one that reads the file. */
    struct csv_header first;
    enum likeness likeness;
    uint64_t other_header;    /* a line below a gap that may be the header instead, or 0 */
    struct text passed_over;  /* the first line above that is not blank; it may be empty */
    bool has_other_separator; /* one that a header is not searched with */
    bool is_separator_guessed;
    bool is_thin_header;      /* it is like a header, but little shows that */
    bool starts_like_a_title; /* it is a row only because it is as wide as those below */
    bool may_pass_over_data, may_be_one_column;
    bool has_rows;  /* below the first line */
    bool is_padded; /* there is no header, and a space follows each separator */
    size_t width;   /* of a whole row */
    size_t extent;  /* up to the last column that has a name or a value */
    struct {
        size_t count, width; /* the width of the shortest */
        uint64_t line;       /* of the first */
        size_t at_end;       /* how many follow the last whole row */
        bool may_be_footer;  /* all end the file, below whole rows, and start unlike those */
    } short_rows;            /* zeroed unless they can be padded */
};

/*
 * Both need a head that is not blank. Line 1 is the header, unless it looks like the rows below it
 * or like a title. The first keeps to the dialect, and fails if there seems to be no header.
 */
bool csv_guess_header(const struct csv_head *head, const struct csv_dialect *dialect,
                      struct arena *arena, struct csv_header *out, struct lade_error *err);
/* The shape borrows from the head and the arena. */
bool csv_guess_shape(const struct csv_head *head, const struct csv_dialect *dialect,
                     struct arena *arena, struct csv_shape *out, struct lade_error *err);
#endif
