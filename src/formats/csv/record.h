/* The rules of CSV, applied a byte at a time. The scanner takes short cuts to the same results. */
#ifndef LADE_CSV_RECORD_H
#define LADE_CSV_RECORD_H
#include "formats/csv/dialect.h"

enum csv_ending {
    CSV_ENDED,
    CSV_UNDECIDED, /* more input will tell */
    CSV_UNCLOSED,  /* the input ends inside an enclosure */
    CSV_TOO_LONG,
};

struct csv_record {
    struct text raw;    /* without its delimiter; if it has not ended, as far as it was read */
    size_t length;      /* with its delimiter */
    bool is_delimited;  /* the last of a file need not be */
    bool is_open;       /* `raw` ends inside an enclosure */
    uint64_t breaks;    /* lines that end inside its closed enclosures */
    size_t field_count; /* of those that have ended */
    size_t stray_field; /* from 1: the first with text after its enclosure; 0 for none */
};

/*
 * Reads the record that starts `text`, and stores its first `capacity` fields as they are written.
 * `is_final` tells that no input follows the text.
 */
enum csv_ending csv_read_record(const struct csv_dialect *dialect, struct text text, bool is_final,
                                struct text *fields, size_t capacity, struct csv_record *record);

/*
 * Turns a field as written into its value, and returns false for NULL. The field must have no text
 * after its enclosure. A value that cannot point into it is a padded copy in the arena.
 */
bool csv_decode_field(const struct csv_dialect *dialect, struct text *field, struct arena *arena);
/* The part of that which applies to what stands between two enclose marks. */
struct text csv_unescape(const struct csv_dialect *dialect, struct text text, struct arena *arena);
/* Whether the record holds only separators, blanks and empty enclosures. */
bool csv_is_blank(const struct csv_dialect *dialect, struct text raw);
#endif
