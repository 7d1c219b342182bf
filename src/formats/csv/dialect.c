#include "formats/csv/dialect.h"

#include <inttypes.h>

#include "base/limits.h"
#include "base/utf8.h"
#include "formats/csv/rows.h"
#include "formats/csv/scanner.h"
#include "formats/encoding.h"
#include "formats/heading.h"
#include "formats/separator.h"

/* trim_space is StarRocks's name. */
#define COMMON_PROPERTIES                                                                          \
    "column_separator", "enclose", "escape", "trim", "trim_space", "trim_double_quotes",           \
        CSV_LINE_PROPERTIES

const char *const csv_property_names[] = { COMMON_PROPERTIES, NULL };
const char *const csv_by_name_property_names[] = {
    COMMON_PROPERTIES, "extra_columns",  "missing_columns", "header",           "unique_names",
    "row_names",       "unnamed_fields", "skip_blank_rows", "merge_separators", NULL
};

/* Footers are kept in memory until the input ends. */
#define MOST_FOOTER_LINES 1000

/* A separator comes from its clause or its property, and else stays as it is. */
static bool read_separator(const struct read_request *request, struct text clause, const char *key,
                           const char *what, struct arena *arena, struct text *separator,
                           struct lade_error *err)
{
    const struct property *property = property_find(&request->properties, key);
    struct text other;

    if (clause.bytes && !separator_decode(clause, what, request->at, arena, separator, err))
        return false;
    if (!property)
        return true;
    if (!separator_decode(text_of(property->value), what, property->at, arena, &other, err))
        return false;
    if (clause.bytes && !text_equal(*separator, other)) {
        error_at(err, property->at, "TERMINATED BY and property \"%s\" give different %ss", key,
                 what);
        return error_hint(err, "Keep one of them.");
    }
    *separator = other;
    return true;
}

/* An empty value stands for none. */
static bool read_mark(const struct properties *properties, const char *key, struct arena *arena,
                      bool *is_given, char *mark, struct lade_error *err)
{
    const struct property *property = property_find(properties, key);
    struct text decoded;

    *is_given = property ? property->value[0] : *is_given;
    if (!property || !*is_given)
        return true;
    if (!separator_decode(text_of(property->value), key, property->at, arena, &decoded, err))
        return false;
    *mark = decoded.bytes[0];
    if (decoded.length > 1)
        return property_refuse(property, "one byte", err);
    if (*mark == '\r' || *mark == '\n' || *mark == ' ')
        return property_refuse(property, "a byte other than a space or a line break", err);
    return true;
}

static bool refuse_enclose(const struct properties *properties, struct lade_error *err)
{
    const struct property *property = property_find(properties, "enclose");

    return property_refuse(property ? property
                                    : &(struct property){ .key = "enclose", .value = "\"" },
                           "a byte that is in neither separator", err);
}

static bool read_marks(const struct properties *properties, struct arena *arena,
                       struct csv_dialect *dialect, struct lade_error *err)
{
    if (!read_mark(properties, "enclose", arena, &dialect->has_enclose, &dialect->enclose, err) ||
        !read_mark(properties, "escape", arena, &dialect->has_escape, &dialect->escape, err))
        return false;
    if (!dialect->has_enclose || dialect->escape == dialect->enclose)
        dialect->has_escape = false;
    if (dialect->has_enclose &&
        (memchr(dialect->separator.bytes, dialect->enclose, dialect->separator.length) ||
         memchr(dialect->delimiter.bytes, dialect->enclose, dialect->delimiter.length)))
        return refuse_enclose(properties, err);
    return true;
}

static bool read_header_lines(const struct properties *properties, uint64_t named_lines,
                              struct csv_dialect *dialect, struct lade_error *err)
{
    int64_t lines = 0;

    if (!property_integer(properties, "skip_header", 0, INT64_MAX, &lines, err) ||
        !property_integer(properties, "skip_lines", 0, INT64_MAX, &lines, err))
        return false;
    dialect->header_has_names = named_lines > 0;
    dialect->header_lines = named_lines ? named_lines : (uint64_t)lines;
    return true;
}

static bool read_cell_rules(const struct properties *properties, struct csv_dialect *dialect,
                            struct lade_error *err)
{
    const char *null_format = property_string(properties, "null_format");

    dialect->null_text = text_of(null_format ? null_format : "\\N");
    return property_bool(properties, "trim_double_quotes", &dialect->trims_quotes, err) &&
           property_bool(properties, "trim_space", &dialect->trims_spaces, err) &&
           property_bool(properties, "trim", &dialect->trims_spaces, err) &&
           property_bool(properties, "empty_field_as_null", &dialect->empty_is_null, err) &&
           property_bool(properties, "pad_short_rows", &dialect->pads_rows, err);
}

/* The dialect holds the format's own defaults. */
static bool configure(const struct read_request *request, uint64_t named_lines, struct arena *arena,
                      struct csv_dialect *dialect, struct lade_error *err)
{
    const struct properties *properties = &request->properties;

    dialect->fields = request->fields;
    dialect->delimiter = TEXT("\n");
    dialect->max_record_bytes =
        request->max_record_bytes ? request->max_record_bytes : DEFAULT_MAX_RECORD_BYTES;
    dialect->chunk_bytes = request->chunk_bytes;
    dialect->scanner = csv_scanner(0);
    dialect->take_batch = csv_take_batch;
    if (!read_separator(request, request->column_separator, "column_separator", "column separator",
                        arena, &dialect->separator, err) ||
        !read_separator(request, request->line_delimiter, "line_delimiter", "line delimiter", arena,
                        &dialect->delimiter, err) ||
        !read_marks(properties, arena, dialect, err) ||
        !read_header_lines(properties, named_lines, dialect, err) ||
        !read_cell_rules(properties, dialect, err) ||
        !property_integer(properties, "skip_footer", 0, MOST_FOOTER_LINES, &dialect->footer_lines,
                          err) ||
        !encoding_of_properties(properties, &dialect->encoding, err))
        return false;
    dialect->drops_return = text_equal(dialect->delimiter, TEXT("\n"));
    dialect->is_utf8 = utf8_is_valid(dialect->separator) && utf8_is_valid(dialect->delimiter) &&
                       !((dialect->enclose | dialect->escape) & 0x80);
    return true;
}

bool csv_configure(const struct read_request *request, uint64_t named_lines, struct arena *arena,
                   const void **options, struct lade_error *err)
{
    struct csv_dialect *dialect = ARENA_NEW(arena, struct csv_dialect);

    dialect->separator = TEXT("\t");
    dialect->pads_rows = dialect->cuts_rows = request->ragged;
    *options = dialect;
    return configure(request, named_lines, arena, dialect, err);
}

bool csv_configure_lines(const struct read_request *request, struct arena *arena,
                         struct csv_dialect *dialect, struct lade_error *err)
{
    dialect->separator = TEXT("\n");
    if (!configure(request, 0, arena, dialect, err))
        return false;
    /* Where both match, the line's end wins. */
    dialect->separator = dialect->delimiter;
    return true;
}

static bool check_names_differ(const struct read_request *request, struct arena *arena,
                               struct lade_error *err)
{
    struct names keys = { 0 };

    for (size_t i = 0; i < request->fields.count; i++) {
        const char *key = heading_key(arena, text_of(request->fields.items[i].name));
        size_t twin = names_find(&keys, key);

        if (twin != NOT_FOUND) {
            error_at(err, request->at, "a header cannot tell \"%s\" from \"%s\"",
                     request->fields.items[twin].name, request->fields.items[i].name);
            return error_hint(err, "Rename one of them, or load by position.");
        }
        *LIST_PUSH(arena, &keys) = key;
    }
    return true;
}

static bool states(const struct properties *properties, const char *key, const char *other)
{
    return property_find(properties, key) || property_find(properties, other);
}

static const bool *find_stated_marks(const struct read_request *request, struct arena *arena)
{
    const struct properties *properties = &request->properties;
    const bool is_for_all = states(properties, "decimal_separator", "thousands_separator");
    bool *is_stated = ARENA_ARRAY(arena, bool, request->fields.count);

    for (size_t i = 0; i < request->fields.count; i++)
        is_stated[i] = is_for_all || column_states_marks(properties, request->fields.items[i].name);
    return is_stated;
}

static bool read_shape(const struct properties *properties, struct csv_dialect *dialect,
                       struct lade_error *err)
{
    static const char *const missing_rules[] = { "fail", "null", NULL };
    struct csv_naming *naming = &dialect->naming;
    bool has_header = true, skips_blank_rows = true;
    int missing_rule = 0;

    if (!property_bool(properties, "header", &has_header, err) ||
        !property_bool(properties, "unique_names", &naming->makes_names, err) ||
        !property_bool(properties, "row_names", &naming->has_row_names, err) ||
        !property_integer(properties, "unnamed_fields", 0, MAX_COLUMNS, &naming->unnamed_fields,
                          err) ||
        !property_choice(properties, "missing_columns", missing_rules, &missing_rule, err) ||
        !property_bool(properties, "skip_blank_rows", &skips_blank_rows, err) ||
        !property_bool(properties, "merge_separators", &dialect->merges_separators, err))
        return false;
    naming->states_header = property_find(properties, "header");
    naming->states_enclose = states(properties, "enclose", "escape");
    naming->lacks_header = !has_header;
    naming->allows_missing = missing_rule == 1;
    naming->keeps_blank_rows = !skips_blank_rows;
    if (has_header || !(naming->makes_names || naming->has_row_names || naming->allows_missing))
        return true;
    error_at(err, property_find(properties, "header")->at,
             "without a header, \"unique_names\", \"row_names\" and \"missing_columns\" have no "
             "effect");
    return error_hint(err, "Leave them out.");
}

bool csv_configure_by_name(const struct read_request *request, struct arena *arena,
                           const void **options, struct lade_error *err)
{
    const struct properties *properties = &request->properties;
    struct csv_dialect *dialect = ARENA_NEW(arena, struct csv_dialect);
    enum extra_columns extra;

    *dialect = (struct csv_dialect){
        .separator = TEXT(","), .has_enclose = true, .enclose = '"', .footer_lines = FOOTER_UNSTATED
    };
    if (!configure(request, 0, arena, dialect, err) || !check_names_differ(request, arena, err) ||
        !extra_columns_of_request(request, EXTRA_WARN, &extra, err))
        return false;
    dialect->ends_at_return = dialect->drops_return;
    dialect->naming = (struct csv_naming){
        .is_on = true,
        .has_separator =
            request->column_separator.bytes || property_find(properties, "column_separator"),
        .has_trim = states(properties, "trim", "trim_space"),
        .has_skip_lines = states(properties, "skip_lines", "skip_header"),
        .has_decimal_mark = find_stated_marks(request, arena),
        .extra = extra,
        .uses = request->uses,
    };
    *options = dialect;
    return read_shape(properties, dialect, err);
}

static void describe_mark(struct buffer *out, const char *key, bool is_given, char mark)
{
    buffer_printf(out, ", %s ", key);
    if (is_given)
        separator_print(out, (struct text){ &mark, 1 });
    else
        buffer_add_string(out, "none");
}

static void describe_shape(const struct csv_dialect *dialect, struct buffer *out)
{
    const struct csv_naming *naming = &dialect->naming;

    buffer_printf(out, "%s%s%s%s%s%s", naming->lacks_header ? ", header false" : "",
                  naming->makes_names ? ", unique_names" : "",
                  naming->has_row_names ? ", row_names" : "",
                  naming->allows_missing ? ", missing_columns null" : "",
                  naming->keeps_blank_rows ? ", skip_blank_rows false" : "",
                  dialect->merges_separators ? ", merge_separators" : "");
    if (naming->unnamed_fields)
        buffer_printf(out, ", unnamed_fields %" PRId64, naming->unnamed_fields);
}

void csv_describe_lines(const struct csv_dialect *dialect, const char *encoding, struct buffer *out)
{
    if (dialect->empty_is_null)
        buffer_add_string(out, ", empty_field_as_null");
    if (!text_equal(dialect->null_text, TEXT("\\N")))
        buffer_printf(out, ", null_format \"%s\"", text_preview(dialect->null_text).string);
    if (dialect->pads_rows)
        buffer_add_string(out, ", pad_short_rows");
    if (dialect->footer_lines > 0)
        buffer_printf(out, ", skip_footer %" PRId64, dialect->footer_lines);
    if (encoding)
        buffer_printf(out, ", encoding %s", encoding);
}

void csv_describe_rows(const struct csv_dialect *dialect, struct buffer *out)
{
    buffer_printf(out, "%s%s", dialect->trims_quotes ? ", trim_double_quotes" : "",
                  dialect->trims_spaces ? ", trim_space" : "");
    csv_describe_lines(dialect, dialect->encoding, out);
    describe_shape(dialect, out);
    if (dialect->naming.is_on)
        buffer_printf(out, ", extra_columns %s", extra_columns_name(dialect->naming.extra));
}

void csv_describe(const void *options, struct buffer *out)
{
    const struct csv_dialect *dialect = options;

    buffer_add_string(out, "column_separator ");
    if (dialect->naming.is_on && !dialect->naming.has_separator && !dialect->naming.lacks_header)
        buffer_add_string(out, "as in the header");
    else
        separator_print(out, dialect->separator);
    buffer_add_string(out, ", line_delimiter ");
    separator_print(out, dialect->delimiter);
    describe_mark(out, "enclose", dialect->has_enclose, dialect->enclose);
    describe_mark(out, "escape", dialect->has_escape, dialect->escape);
    buffer_printf(out, ", skip_lines %" PRIu64, dialect->header_lines);
    csv_describe_rows(dialect, out);
}
