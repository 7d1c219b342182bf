#include "formats/xlsx/options.h"

#include <inttypes.h>

const char *const xlsx_property_names[] = {
    "sheet",
    "range",
    "header",
    "unique_names",
    "unnamed_fields",
    "extra_columns",
    "missing_columns",
    "skip_lines",
    "skip_footer",
    "trim",
    "empty_field_as_null",
    "null_format",
    "date_format",
    "decimal_separator",
    "thousands_separator",
    "unquote_excel_text",
    COLUMN_TEXT_PROPERTIES,
    COLUMN_NUMBER_PROPERTIES,
    NULL,
};

static bool configure_csv(const struct read_request *request, struct arena *arena,
                          struct csv_dialect *out, struct lade_error *err)
{
    struct read_request as_csv = *request;
    const void *dialect;

    if (request->column_separator.bytes || request->line_delimiter.bytes) {
        error_at(err, request->at, "TERMINATED BY has no effect on a workbook");
        return error_hint(err, "Leave it out. If the file is text, name its format.");
    }
    as_csv.column_separator = TEXT(",");
    as_csv.properties = (struct properties){ 0 };
    properties_pick(&as_csv.properties, &request->properties, xlsx_property_names, arena);
    if (!csv_configure_by_name(&as_csv, arena, &dialect, err))
        return false;
    *out = *(const struct csv_dialect *)dialect;
    out->naming.states_enclose = true;
    return true;
}

static bool configure_field(const struct read_request *request, size_t index, struct arena *arena,
                            struct xlsx_field *out, struct lade_error *err)
{
    const char *name = request->fields.items[index].name;
    const struct type *type = request->uses ? request->uses[index].type : NULL;
    const bool is_numeric = type && type_is_numeric(type);
    const struct spelling *spelling;

    if (!column_spelling(&request->properties, name, true, arena, &spelling, err))
        return false;
    if (spelling->reorders_dates) {
        error_at(err, request->at, "\"date_format\" would swap the day and month of date cells");
        return error_hint(err, "Leave it out, and read such text with str_to_date() in SET.");
    }
    out->spelling = (struct value_spelling){
        .has_decimal_comma = spelling->numbers.decimal == ',',
        .doubts_points = is_numeric && !spelling->numbers.decimal && type_lacks_thousandths(type),
        .wants_numbers = is_numeric && type->kind != TYPE_BOOLEAN,
    };
    out->null_words = column_null_words(&request->properties, name, arena);
    out->may_be_text = !type || type_is_string(type) || type_is_binary(type);
    return true;
}

bool xlsx_configure(const struct read_request *request, struct arena *arena, const void **out,
                    struct lade_error *err)
{
    const struct property *range = property_find(&request->properties, "range");
    struct xlsx_options *options = ARENA_NEW(arena, struct xlsx_options);
    struct xlsx_field *fields = ARENA_ARRAY(arena, struct xlsx_field, request->fields.count);

    if (!configure_csv(request, arena, &options->csv, err))
        return false;
    options->range = WHOLE_SHEET;
    if (range && !range_parse(text_of(range->value), &options->range))
        return property_refuse(range, "cells such as \"A3:F100\", or \"A3:F\" for all rows", err);
    for (size_t i = 0; i < request->fields.count; i++)
        if (!configure_field(request, i, arena, &fields[i], err))
            return false;
    options->sheet = property_string(&request->properties, "sheet");
    options->range_text = range ? range->value : NULL;
    options->has_null_text = property_find(&request->properties, "null_format");
    options->fields = fields;
    options->skipped_lines = options->csv.header_lines;
    options->csv.header_lines = MAX(options->skipped_lines, options->range.first_row - 1);
    /* Whoever names the last row has looked at it. */
    if (options->range.last_row != NO_LAST_ROW)
        options->csv.footer_lines = MAX(options->csv.footer_lines, 0);
    options->csv_without_header = options->csv;
    options->csv_without_header.naming.states_header = true;
    options->csv_without_header.naming.lacks_header = true;
    *out = options;
    return true;
}

void xlsx_describe(const void *context, struct buffer *out)
{
    const struct xlsx_options *options = context;

    if (options->sheet)
        buffer_printf(out, "sheet \"%s\"", text_preview(text_of(options->sheet)).string);
    else
        buffer_add_string(out, "the one sheet with data");
    if (options->range_text)
        buffer_printf(out, ", range %s", options->range_text);
    buffer_printf(out, ", skip_lines %" PRIu64, options->skipped_lines);
    csv_describe_rows(&options->csv, out);
}
