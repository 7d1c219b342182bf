#include "formats/fixed/options.h"

#include <inttypes.h>

#include "base/limits.h"
#include "formats/column_properties.h"
#include "formats/fixed/rows.h"
#include "formats/separator.h"

#define MOST_WIDTH_DIGITS 9
#define WIDTHS_EXAMPLE "\"8,20,10\""

const char *const fixed_property_names[] = {
    "widths", "record_length", "skip_blank_rows", CSV_LINE_PROPERTIES, NULL,
};

static bool take_width(struct fixed_options *options, struct text digits, struct arena *arena)
{
    if (!digits.length || digits.length > MOST_WIDTH_DIGITS ||
        text_count_digits(digits, 0) != digits.length)
        return false;

    const size_t width = strtoul(digits.bytes, NULL, 10);

    *LIST_PUSH(arena, &options->widths) = width;
    options->width += width;
    return width > 0;
}

static bool take_widths(const struct read_request *request, struct fixed_options *options,
                        struct arena *arena, struct lade_error *err)
{
    const struct property *property = property_find(&request->properties, "widths");

    if (!property) {
        error_at(err, request->at, "the format fixed needs the widths of the fields");
        return error_hint(err, "Give them in characters, as in the property "
                               "\"widths\"=" WIDTHS_EXAMPLE ".");
    }
    for (const char *at = property->value, *end; at; at = *end ? end + 1 : NULL) {
        end = strchrnul(at, ',');
        if (!take_width(options, text_trim((struct text){ at, (size_t)(end - at) }), arena))
            return property_refuse(property, "whole numbers from 1, such as " WIDTHS_EXAMPLE, err);
        if (options->widths.count > MAX_COLUMNS)
            return error_at(err, property->at, "\"widths\" has more fields than the limit of %d",
                            MAX_COLUMNS);
    }
    if (!request->fields.count || request->fields.count == options->widths.count)
        return true;
    error_at(err, property->at, "\"widths\" has %zu width%s for %zu field%s", options->widths.count,
             plural(options->widths.count), request->fields.count, plural(request->fields.count));
    return error_hint(err, "Give each field a width, and a name in the column list. One that is "
                           "not a column is read and dropped.");
}

static bool take_record_length(const struct read_request *request, struct fixed_options *options,
                               struct lade_error *err)
{
    int64_t length = 0;

    if (!property_integer(&request->properties, "record_length", (int64_t)options->width, INT64_MAX,
                          &length, err))
        return false;
    options->record_length = (size_t)length;
    if (!length || options->lines.drops_return)
        return true;
    error_at(err, request->at, "records of a \"record_length\" have no line delimiter");
    return error_hint(err, "Keep one of the two.");
}

bool fixed_configure(const struct read_request *request, struct arena *arena, const void **out,
                     struct lade_error *err)
{
    struct fixed_options *options = ARENA_NEW(arena, struct fixed_options);
    struct csv_dialect *lines = &options->lines;

    if (request->column_separator.bytes) {
        error_at(err, request->at, "the format fixed has no column separator");
        return error_hint(err, "If a mark stands between the fields, give it a width and a name.");
    }
    lines->empty_is_null = true;
    if (!csv_configure_lines(request, arena, lines, err))
        return false;
    lines->take_batch = fixed_take_batch;
    lines->trims_spaces = true;
    options->encoding = lines->encoding;
    lines->encoding = NULL;
    options->skips_blank_rows = true;
    *out = options;
    return property_bool(&request->properties, "skip_blank_rows", &options->skips_blank_rows,
                         err) &&
           take_widths(request, options, arena, err) && take_record_length(request, options, err);
}

void fixed_describe(const void *configured, struct buffer *out)
{
    const struct fixed_options *options = configured;
    const struct csv_dialect *lines = &options->lines;

    for (size_t i = 0; i < options->widths.count; i++)
        buffer_printf(out, "%s%zu", i ? "," : "widths ", options->widths.items[i]);
    if (options->record_length) {
        buffer_printf(out, ", record_length %zu", options->record_length);
    } else {
        buffer_add_string(out, ", line_delimiter ");
        separator_print(out, lines->delimiter);
    }
    buffer_printf(out, ", skip_lines %" PRIu64, lines->header_lines);
    csv_describe_lines(lines, options->encoding, out);
    if (!options->skips_blank_rows)
        buffer_add_string(out, ", skip_blank_rows false");
}
