/* What one statement asks of its workbooks. */
#ifndef LADE_XLSX_OPTIONS_H
#define LADE_XLSX_OPTIONS_H
#include "formats/column_properties.h"
#include "formats/csv/dialect.h"
#include "formats/xlsx/values.h"

struct xlsx_field {
    struct value_spelling spelling;
    struct null_words null_words;
    bool may_be_text; /* in CSV an empty cell would then not be NULL */
};

struct xlsx_options {
    /* Of the sheet written as CSV, in which form its header is found and its rejects are kept. */
    struct csv_dialect csv;
    struct csv_dialect csv_without_header;
    const char *sheet; /* or NULL */
    const char *range_text;
    struct range range;
    uint64_t skipped_lines; /* by the property alone; `csv` also skips those above the range */
    bool has_null_text;
    const struct xlsx_field *fields;
};

extern const char *const xlsx_property_names[];

bool xlsx_configure(const struct read_request *request, struct arena *arena, const void **options,
                    struct lade_error *err);
void xlsx_describe(const void *options, struct buffer *out);
#endif
