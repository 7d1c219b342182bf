/* How one statement's CSV files are written. */
#ifndef LADE_CSV_DIALECT_H
#define LADE_CSV_DIALECT_H
#include "formats/extra_columns.h"

#define FOOTER_UNSTATED (-1)

/* What csv_by_name leaves to each file's header, unless the statement has settled it. */
struct csv_naming {
    bool is_on;
    bool has_separator, has_trim, has_skip_lines;
    bool states_header, states_enclose;
    bool lacks_header;      /* so the fields go by position */
    bool has_row_names;     /* each row starts with a field that the header leaves out */
    int64_t unnamed_fields; /* and ends with so many */
    bool makes_names;       /* for cells of the header that are empty, doubled or reserved */
    bool allows_missing, keeps_blank_rows;
    const bool *has_decimal_mark; /* for each field */
    enum extra_columns extra;
    const struct field_use *uses;
};

struct csv_dialect {
    struct fields fields;
    struct text separator, delimiter; /* of fields and of lines */
    bool drops_return;                /* a CR that ends a line is not data */
    bool ends_at_return;              /* and one that no LF follows ends a line itself */
    bool has_enclose, has_escape;     /* an escape differs from the enclose, and needs one */
    char enclose, escape;
    bool trims_quotes, trims_spaces, empty_is_null;
    bool merges_separators;    /* a run of them is one, and at either end of a line none */
    bool pads_rows, cuts_rows; /* a record may have too few fields, or too many */
    struct text null_text;
    const char *encoding; /* NULL for UTF-8 */
    struct csv_naming naming;
    int64_t footer_lines;
    uint64_t header_lines;
    bool header_has_names; /* then an empty line is not the header */
    /* No separator or mark can split a character, so a valid line has only valid fields. */
    bool is_utf8;
    size_t max_record_bytes, chunk_bytes;
    const struct csv_scanner *scanner; /* the fastest that this processor runs */
};

extern const char *const csv_property_names[], *const csv_by_name_property_names[];

/* `named_lines` is the height of the header that the format's name implies, or 0. */
bool csv_configure(const struct read_request *request, uint64_t named_lines, struct arena *arena,
                   const void **options, struct lade_error *err);
bool csv_configure_by_name(const struct read_request *request, struct arena *arena,
                           const void **options, struct lade_error *err);
void csv_describe(const void *options, struct buffer *out);
#endif
