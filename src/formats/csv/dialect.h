/* How one statement's CSV files are written. */
#ifndef LADE_CSV_DIALECT_H
#define LADE_CSV_DIALECT_H
#include "formats/column_properties.h"
#include "formats/extra_columns.h"

#define FOOTER_UNSTATED (-1)

/*
 * Those that hold however a line is cut into fields. skip_header is StarRocks's name. Those from
 * date_format on are read by the feed.
 */
#define CSV_LINE_PROPERTIES                                                                        \
    "line_delimiter", "empty_field_as_null", "null_format", "pad_short_rows", "skip_lines",        \
        "skip_header", "skip_footer", "encoding", "date_format", "decimal_separator",              \
        "thousands_separator", "unquote_excel_text", COLUMN_TEXT_PROPERTIES,                       \
        COLUMN_NUMBER_PROPERTIES

struct csv_rows;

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
    const struct csv_scanner *scanner;                  /* the fastest that this processor runs */
    struct batch *(*take_batch)(struct csv_rows *rows); /* cuts the records into fields */
};

extern const char *const csv_property_names[], *const csv_by_name_property_names[];

/* `named_lines` is the height of the header that the format's name implies, or 0. */
bool csv_configure(const struct read_request *request, uint64_t named_lines, struct arena *arena,
                   const void **options, struct lade_error *err);
bool csv_configure_by_name(const struct read_request *request, struct arena *arena,
                           const void **options, struct lade_error *err);
/* For a format that has only CSV_LINE_PROPERTIES. A line is then a record of one field. */
bool csv_configure_lines(const struct read_request *request, struct arena *arena,
                         struct csv_dialect *dialect, struct lade_error *err);
/* Each after a comma: the options that say nothing of separators and marks. */
void csv_describe_rows(const struct csv_dialect *dialect, struct buffer *out);
void csv_describe(const void *options, struct buffer *out);
/* Appends those of CSV_LINE_PROPERTIES that are shown only if they are set. */
void csv_describe_lines(const struct csv_dialect *dialect, const char *encoding,
                        struct buffer *out);
#endif
