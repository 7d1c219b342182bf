/* CSV that LOAD reads back unchanged, or else that a spreadsheet opens safely. */
#include "base/memory.h"
#include "formats/separator.h"
#include "formats/write/writer.h"
#include "types/delimited.h"

struct csv_options {
    const struct fields *columns;
    struct delimited style;
    bool is_separator_open; /* "auto": the first rows choose it */
    bool has_names, has_types, with_bom, for_spreadsheet;
};

static const char *const suffixes[] = { ".csv", ".tsv", ".txt", NULL };
static const char *const property_names[] = {
    "column_separator", "line_delimiter", "enclose", "with_bom", "spreadsheet", NULL,
};

/* The likeliest first. */
static const char automatic_separators[] = ",\t|;\x01";

static bool contains(struct text text, char byte)
{
    return text.length && memchr(text.bytes, byte, text.length);
}

static bool read_separator(const struct property *property, const char *what, struct arena *arena,
                           struct text *out, struct lade_error *err)
{
    if (!property)
        return true;
    if (!separator_decode(text_of(property->value), what, property->at, arena, out, err))
        return false;
    if (contains(*out, '\\') || out->bytes[0] == 'N') {
        error_at(err, property->at, "the %s could be mistaken for a part of \\N, which is NULL",
                 what);
        return error_hint(err, "Choose one that has no backslash and does not start with N.");
    }
    return true;
}

static bool is_fit_to_enclose(const struct delimited *style, char mark)
{
    return mark > ' ' && mark < 0x7F && mark != '\\' && !contains(style->separator, mark) &&
           !contains(style->delimiter, mark);
}

static bool read_enclose(const struct property *property, struct arena *arena,
                         struct delimited *style, struct lade_error *err)
{
    struct text marks = TEXT("\"'");

    if (property &&
        !separator_decode(text_of(property->value), "enclose", property->at, arena, &marks, err))
        return false;
    for (size_t i = 0; i < marks.length && (!property || marks.length == 1); i++) {
        style->enclose = marks.bytes[i];
        if (is_fit_to_enclose(style, style->enclose))
            return true;
    }
    if (property)
        return property_refuse(
            property, "one visible ASCII character, not a backslash, that is in neither separator",
            err);
    error_set(err, ERROR_REFUSED, "the separators hold both kinds of quote");
    return error_hint(err, "Set \"enclose\" to a character that is in neither.");
}

/* A spreadsheet splits at the separator that it knows, and would so find formulas inside text. */
static bool check_spreadsheet(const struct csv_options *csv, struct lade_error *err)
{
    const struct delimited *style = &csv->style;

    if (!csv->is_separator_open && style->enclose == '"' && style->separator.length == 1 &&
        contains(TEXT(",;\t"), style->separator.bytes[0]) &&
        (text_equal(style->delimiter, TEXT("\r\n")) || text_equal(style->delimiter, TEXT("\n"))))
        return true;
    error_set(err, ERROR_REFUSED, "a spreadsheet would misread these separators or this enclose");
    return error_hint(err, "With \"spreadsheet\", use a comma, a semicolon or a tab, and leave "
                           "out \"line_delimiter\" and \"enclose\".");
}

static bool read_style(const struct properties *properties, struct arena *arena,
                       struct csv_options *csv, struct lade_error *err)
{
    const struct property *separator = property_find(properties, "column_separator");
    struct delimited *style = &csv->style;

    csv->is_separator_open = separator && text_is(text_of(separator->value), "auto");
    style->separator = csv->for_spreadsheet ? TEXT(",") : TEXT("\t");
    style->delimiter = csv->for_spreadsheet ? TEXT("\r\n") : TEXT("\n");
    if (csv->is_separator_open)
        style->separator = TEXT("");
    else if (!read_separator(separator, "column separator", arena, &style->separator, err))
        return false;
    if (!read_separator(property_find(properties, "line_delimiter"), "line delimiter", arena,
                        &style->delimiter, err) ||
        !read_enclose(property_find(properties, "enclose"), arena, style, err))
        return false;
    if (text_starts_with(style->separator, style->delimiter)) {
        error_set(err, ERROR_REFUSED, "the column separator starts with the line delimiter");
        return error_hint(err, "Every field would be read as a line. Change one of them.");
    }
    *style =
        delimited_style(style->separator, style->delimiter, style->enclose, csv->columns->count);
    return !csv->for_spreadsheet || check_spreadsheet(csv, err);
}

static bool configure(struct csv_options csv, const struct properties *properties,
                      struct arena *arena, const void **options, struct lade_error *err)
{
    if (!property_bool(properties, "spreadsheet", &csv.for_spreadsheet, err))
        return false;
    csv.with_bom = csv.for_spreadsheet;
    if (!property_bool(properties, "with_bom", &csv.with_bom, err) ||
        !read_style(properties, arena, &csv, err))
        return false;
    *options = arena_copy(arena, &csv, sizeof csv);
    return true;
}

static bool configure_plain(const struct fields *columns, const struct properties *properties,
                            struct arena *arena, const void **options, struct lade_error *err)
{
    return configure((struct csv_options){ .columns = columns }, properties, arena, options, err);
}

static bool configure_with_names(const struct fields *columns, const struct properties *properties,
                                 struct arena *arena, const void **options, struct lade_error *err)
{
    struct csv_options csv = { .columns = columns, .has_names = true };

    return configure(csv, properties, arena, options, err);
}

static bool configure_with_types(const struct fields *columns, const struct properties *properties,
                                 struct arena *arena, const void **options, struct lade_error *err)
{
    struct csv_options csv = { .columns = columns, .has_names = true, .has_types = true };

    return configure(csv, properties, arena, options, err);
}

static size_t count_holders(const struct csv_options *csv, const struct value *rows,
                            size_t row_count, char byte)
{
    struct buffer text = { 0 };
    size_t holders = 0;

    for (size_t i = 0; i < row_count * csv->columns->count; i++) {
        text.length = 0;
        value_print(&text, csv->columns->items[i % csv->columns->count].type, &rows[i]);
        holders += contains(buffer_text(&text), byte);
    }
    buffer_free(&text);
    return holders;
}

/* Any separator is safe, since values are enclosed. This one needs it least. */
static const void *settle(const void *options, const struct value *rows, size_t row_count,
                          struct arena *arena)
{
    struct csv_options *csv = arena_copy(arena, options, sizeof *csv);
    struct delimited asked = csv->style;
    size_t fewest = SIZE_MAX;

    for (const char *at = automatic_separators; csv->is_separator_open && *at && fewest; at++) {
        if (*at == asked.enclose || *at == asked.delimiter.bytes[0])
            continue;

        size_t holders = count_holders(csv, rows, row_count, *at);

        if (holders < fewest)
            csv->style = delimited_style((struct text){ at, 1 }, asked.delimiter, asked.enclose,
                                         csv->columns->count);
        fewest = MIN(fewest, holders);
    }
    return csv;
}

static bool starts_formula(struct text text)
{
    static const char *const starts[] = { "=", "+", "-", "@", "＝", "＋", "－", "＠" };
    struct text trimmed = text_trim(text);

    for (size_t i = 0; i < COUNT(starts); i++)
        if (text_starts_with(trimmed, text_of(starts[i])))
            return true;
    return text.length && contains(TEXT("\t\r\n"), text.bytes[0]);
}

static void add_text(const struct csv_options *csv, struct text text, struct buffer *out)
{
    if (!csv->for_spreadsheet) {
        delimited_add_field(out, &csv->style, text);
        return;
    }

    size_t start = out->length;

    buffer_add_quoted(out, text, '"');
    if (starts_formula(text)) {
        buffer_add_char(out, '"');
        memmove(out->bytes + start + 2, out->bytes + start + 1, out->length - start - 2);
        out->bytes[start + 1] = '\'';
    }
}

/* Most printed values can stay where they were printed. */
static void add_printed(const struct csv_options *csv, const struct zone *zone,
                        const struct type *type, const struct value *value, struct buffer *out)
{
    size_t start = out->length;

    value_print_in(out, zone, type, value);

    struct text printed = text_slice(buffer_text(out), start, out->length);

    if (delimited_must_enclose(&csv->style, printed) ||
        (csv->for_spreadsheet && type_is_nested(type))) {
        struct arena scratch = { 0 };

        out->length = start;
        add_text(csv, arena_text(&scratch, printed), out);
        arena_free(&scratch);
    }
}

static void end_field(const struct csv_options *csv, size_t column, struct buffer *out)
{
    buffer_add(out, column + 1 < csv->columns->count ? csv->style.separator : csv->style.delimiter);
}

static void add_row(const void *options, const struct zone *zone, const struct value *row,
                    struct buffer *out)
{
    const struct csv_options *csv = options;

    for (size_t i = 0; i < csv->columns->count; i++) {
        const struct type *type = csv->columns->items[i].type;

        if (!row[i].valid)
            buffer_add(out, csv->for_spreadsheet ? TEXT("") : NULL_FIELD);
        else if (type_layout(type) == LAYOUT_TEXT && !type_is_binary(type))
            add_text(csv, row[i].text, out);
        else
            add_printed(csv, zone, type, &row[i], out);
        end_field(csv, i, out);
    }
}

static void add_header(const void *options, struct buffer *out)
{
    const struct csv_options *csv = options;
    struct arena scratch = { 0 };

    if (csv->with_bom)
        buffer_add(out, BYTE_ORDER_MARK);
    for (size_t i = 0; csv->has_names && i < csv->columns->count; i++) {
        add_text(csv, text_of(csv->columns->items[i].name), out);
        end_field(csv, i, out);
    }
    for (size_t i = 0; csv->has_types && i < csv->columns->count; i++) {
        add_text(csv, text_of(type_name(&scratch, csv->columns->items[i].type)), out);
        end_field(csv, i, out);
    }
    arena_free(&scratch);
}

static bool describe_load(const void *options, struct buffer *out)
{
    const struct csv_options *csv = options;

    buffer_add_string(out, " PROPERTIES (\"column_separator\" = ");
    separator_print(out, csv->style.separator);
    if (!text_equal(csv->style.delimiter, TEXT("\n"))) {
        buffer_add_string(out, ", \"line_delimiter\" = ");
        separator_print(out, csv->style.delimiter);
    }
    buffer_add_string(out, ", \"enclose\" = ");
    separator_print(out, (struct text){ &csv->style.enclose, 1 });
    buffer_add_char(out, ')');
    return !csv->for_spreadsheet;
}

#define CSV_WRITER(name, configure)                                                                \
    {                                                                                              \
        name, suffixes, property_names, configure, settle, add_header, add_row,                    \
            .describe_load = describe_load                                                         \
    }

const struct writer csv_writer = CSV_WRITER("csv", configure_plain);
const struct writer csv_with_names_writer = CSV_WRITER("csv_with_names", configure_with_names);
const struct writer csv_with_names_and_types_writer =
    CSV_WRITER("csv_with_names_and_types", configure_with_types);
