/* How one statement's CSV files are written. */
#ifndef LADE_CSV_DIALECT_H
#define LADE_CSV_DIALECT_H
#include "formats/format.h"

struct csv_dialect {
    struct fields fields;
    struct text separator, delimiter; /* of fields and of lines */
    bool drops_return;                /* a CR that ends a line is not data */
    bool has_enclose, has_escape;     /* an escape differs from the enclose, and needs one */
    char enclose, escape;
    bool trims_quotes, trims_spaces, empty_is_null;
    bool is_ragged; /* a record may have any number of fields */
    uint64_t header_lines;
    bool header_has_names; /* then an empty line is not the header */
    /* No separator or mark can split a character, so a valid line has only valid fields. */
    bool is_utf8;
    size_t max_record_bytes, chunk_bytes;
    const struct csv_scanner *scanner; /* the fastest that this processor runs */
};

extern const char *const csv_property_names[];

/* `named_lines` is the height of the header that the format's name implies, or 0. */
bool csv_configure(const struct read_request *request, uint64_t named_lines, struct arena *arena,
                   const void **options, struct lade_error *err);
void csv_describe(const void *options, struct buffer *out);
#endif
