/* How one statement's fixed-width files are written. */
#ifndef LADE_FIXED_OPTIONS_H
#define LADE_FIXED_OPTIONS_H
#include "formats/csv/dialect.h"

/* Widths and lengths are in characters. */
struct fixed_options {
    /* To CSV's reader, a line has one field. The text that it gets has been decoded. */
    struct csv_dialect lines;
    const char *encoding; /* NULL for UTF-8 */
    struct {
        size_t *items;
        size_t count;
    } widths;
    size_t width;         /* of all fields */
    size_t record_length; /* 0 if the records are lines */
    bool skips_blank_rows;
};

extern const char *const fixed_property_names[];

/* As struct format has them. */
bool fixed_configure(const struct read_request *request, struct arena *arena, const void **out,
                     struct lade_error *err);
void fixed_describe(const void *options, struct buffer *out);
#endif
