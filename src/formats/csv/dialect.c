#include "formats/csv/dialect.h"

#include <inttypes.h>

#include "base/limits.h"
#include "base/utf8.h"
#include "formats/csv/scanner.h"
#include "formats/separator.h"

/* skip_header and trim_space are StarRocks's names. */
const char *const csv_property_names[] = {
    "column_separator",   "line_delimiter",      "enclose",    "escape",      "trim_space",
    "trim_double_quotes", "empty_field_as_null", "skip_lines", "skip_header", NULL,
};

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

    *is_given = property && property->value[0];
    if (!*is_given)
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
        return property_refuse(property_find(properties, "enclose"),
                               "a byte that is in neither separator", err);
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

bool csv_configure(const struct read_request *request, uint64_t named_lines, struct arena *arena,
                   const void **options, struct lade_error *err)
{
    const struct properties *properties = &request->properties;
    struct csv_dialect *dialect = ARENA_NEW(arena, struct csv_dialect);

    dialect->fields = request->fields;
    dialect->is_ragged = request->ragged;
    dialect->separator = TEXT("\t");
    dialect->delimiter = TEXT("\n");
    dialect->max_record_bytes =
        request->max_record_bytes ? request->max_record_bytes : DEFAULT_MAX_RECORD_BYTES;
    dialect->chunk_bytes = request->chunk_bytes;
    dialect->scanner = csv_scanner(0);
    if (!read_separator(request, request->column_separator, "column_separator", "column separator",
                        arena, &dialect->separator, err) ||
        !read_separator(request, request->line_delimiter, "line_delimiter", "line delimiter", arena,
                        &dialect->delimiter, err) ||
        !read_marks(properties, arena, dialect, err) ||
        !read_header_lines(properties, named_lines, dialect, err) ||
        !property_bool(properties, "trim_double_quotes", &dialect->trims_quotes, err) ||
        !property_bool(properties, "trim_space", &dialect->trims_spaces, err) ||
        !property_bool(properties, "empty_field_as_null", &dialect->empty_is_null, err))
        return false;
    dialect->drops_return = text_equal(dialect->delimiter, TEXT("\n"));
    dialect->is_utf8 = utf8_is_valid(dialect->separator) && utf8_is_valid(dialect->delimiter) &&
                       !((dialect->enclose | dialect->escape) & 0x80);
    *options = dialect;
    return true;
}

static void describe_mark(struct buffer *out, const char *key, bool is_given, char mark)
{
    buffer_printf(out, ", %s ", key);
    if (is_given)
        separator_print(out, (struct text){ &mark, 1 });
    else
        buffer_add_string(out, "none");
}

void csv_describe(const void *options, struct buffer *out)
{
    const struct csv_dialect *dialect = options;

    buffer_add_string(out, "column_separator ");
    separator_print(out, dialect->separator);
    buffer_add_string(out, ", line_delimiter ");
    separator_print(out, dialect->delimiter);
    describe_mark(out, "enclose", dialect->has_enclose, dialect->enclose);
    describe_mark(out, "escape", dialect->has_escape, dialect->escape);
    buffer_printf(out, ", skip_lines %" PRIu64 "%s%s%s", dialect->header_lines,
                  dialect->trims_quotes ? ", trim_double_quotes" : "",
                  dialect->trims_spaces ? ", trim_space" : "",
                  dialect->empty_is_null ? ", empty_field_as_null" : "");
}
