#include "formats/csv/faults.h"

#include <inttypes.h>

#include "base/utf8.h"
#include "formats/encoding.h"
#include "formats/separator.h"

/* Hints are guessed from the start of a record. */
#define SAMPLE_BYTES (64 * KiB)
#define UTF16_SAMPLE_BYTES 16

static bool holds(struct text text, struct text part)
{
    return memmem(text.bytes, text.length, part.bytes, part.length);
}

static struct text sample_of(struct text raw)
{
    return text_slice(raw, 0, MIN(raw.length, SAMPLE_BYTES));
}

/* The kind of line break that the text holds before its end, as SQL spells it, or NULL. */
static const char *inner_line_break(struct text text)
{
    text = text_trim(text);
    if (holds(text, TEXT("\n")))
        return "\\n";
    return holds(text, TEXT("\r")) ? "\\r" : NULL;
}

bool csv_is_undivided_file(const struct csv_record *record, uint64_t line)
{
    return line == 1 && !record->is_delimited && inner_line_break(record->raw);
}

const char *csv_guess_utf16(const struct csv_dialect *dialect, struct text raw)
{
    if (raw.length < 4 || memchr(dialect->separator.bytes, '\0', dialect->separator.length))
        return NULL;

    bool is_big_endian = raw.bytes[0] == '\0';

    for (size_t i = 0; i < MIN(raw.length, UTF16_SAMPLE_BYTES); i++)
        if ((raw.bytes[i] == '\0') != (i % 2 != is_big_endian))
            return NULL;
    return is_big_endian ? "UTF-16BE" : "UTF-16LE";
}

static bool hint_binary_file(struct text raw, struct buffer *hint)
{
    static const struct {
        const char *magic, *kind, *suffix;
    } kinds[] = {
        { "\x1F\x8B", "gzip", "gz" },         { "BZh91AY&SY", "bzip2", "bz2" },
        { "\xFD\x37zXZ", "xz", "xz" },        { "\x28\xB5\x2F\xFD", "Zstandard", "zstd" },
        { "\x04\x22\x4D\x18", "LZ4", "lz4" }, { "\x89LZO", "lzop", "lzo" },
    };

    for (size_t i = 0; i < COUNT(kinds); i++)
        if (text_starts_with(raw, text_of(kinds[i].magic)))
            buffer_printf(hint, "The file is compressed with %s: add COMPRESS_TYPE AS \"%s\".",
                          kinds[i].kind, kinds[i].suffix);
    if (text_starts_with(raw, TEXT("PAR1\x15")))
        buffer_add_string(hint, "The file is Parquet: name the format \"parquet\".");
    if (text_starts_with(raw, TEXT("PK\x03\x04")))
        buffer_add_string(hint,
                          "The file is a zip archive or a workbook. Name an archive's members, "
                          "as in \"drop.zip!/*.csv\", or save the sheet as CSV.");
    return hint->length;
}

static bool hint_line_delimiter(const struct csv_dialect *dialect, const struct csv_record *record,
                                struct buffer *hint)
{
    const char *line_break = inner_line_break(sample_of(record->raw));

    /* Where lines end in LF, one inside a record was enclosed. */
    if (!line_break || record->is_delimited || (dialect->drops_return && line_break[1] == 'n'))
        return false;
    buffer_printf(hint, "The lines seem to end in %s: write LINES TERMINATED BY \"%s\".",
                  line_break[1] == 'r' ? "CR alone" : "LF", line_break);
    return true;
}

/* Outside double quotes. */
static size_t count_byte(struct text text, char byte)
{
    size_t count = 0;
    bool is_quoted = false;

    for (size_t i = 0; i < text.length; i++) {
        is_quoted ^= text.bytes[i] == '"';
        count += text.bytes[i] == byte && !is_quoted;
    }
    return count;
}

static bool has_quoted_field(struct text raw, struct text separator, struct text opening)
{
    for (const char *at = raw.bytes, *end = at + raw.length;; at += separator.length) {
        if (text_starts_with((struct text){ at, (size_t)(end - at) }, opening))
            return true;
        at = memmem(at, (size_t)(end - at), separator.bytes, separator.length);
        if (!at)
            return false;
    }
}

static bool hint_enclose(const struct csv_dialect *dialect, struct text raw, struct text separator,
                         struct buffer *hint)
{
    if (!dialect->has_enclose && has_quoted_field(raw, separator, TEXT("\"")))
        buffer_printf(hint, "%sFields seem to be quoted: add PROPERTIES(\"enclose\"=\"\\\"\").",
                      hint->length ? " " : "");
    else if (!hint->length && !dialect->trims_spaces &&
             (has_quoted_field(raw, separator, TEXT(" \"")) ||
              (dialect->has_enclose && text_ends_with(raw, TEXT("\" ")))))
        buffer_add_string(hint, "A space stands beside a quoted field: add the property "
                                "\"trim\"=\"true\".");
    return hint->length;
}

/* Offers the separator that gives the right count or, to an unsplit line, the commonest. */
static bool hint_separator(const struct csv_dialect *dialect, const struct csv_record *record,
                           struct buffer *hint)
{
    struct text raw = sample_of(record->raw), best = { 0 };
    size_t most = 0;

    for (const char *candidate = ",\t;|\x01"; *candidate; candidate++) {
        size_t count = count_byte(raw, *candidate);
        bool fits = count + 1 == dialect->fields.count;

        if (count == 0 || text_equal(dialect->separator, (struct text){ candidate, 1 }))
            continue;
        if (fits || (record->field_count == 1 && count > most)) {
            best = (struct text){ candidate, 1 };
            most = count;
        }
        if (fits)
            break;
    }
    if (!best.bytes)
        return false;
    buffer_add_string(hint, "The line is split at ");
    separator_print(hint, dialect->separator);
    buffer_add_string(hint, ", but seems to need COLUMNS TERMINATED BY ");
    separator_print(hint, best);
    buffer_add_char(hint, '.');
    return hint_enclose(dialect, raw, best, hint);
}

static const char *hint_for_shape(const struct csv_dialect *dialect,
                                  const struct csv_record *record, uint64_t line)
{
    size_t wanted = dialect->fields.count;

    if (record->stray_field && (holds(sample_of(record->raw), TEXT("\" ,")) ||
                                holds(sample_of(record->raw), TEXT("\" \t"))))
        return "If only spaces follow it, add the property \"trim\"=\"true\".";
    if (record->stray_field && !dialect->has_escape && holds(sample_of(record->raw), TEXT("\\\"")))
        return "Quotes seem to be escaped: add the property \"escape\"=\"\\\\\".";
    if (record->stray_field && dialect->naming.is_on)
        return "Inside an enclosed field, the enclose mark must be doubled or escaped. If quotes "
               "are text like any other, add the property \"enclose\"=\"\".";
    if (record->stray_field)
        return "Inside an enclosed field, the enclose mark must be doubled or escaped.";
    if (dialect->naming.is_on && wanted == 1 && text_equal(dialect->separator, TEXT(",")))
        return "A value that holds the separator must be quoted. If each line is one value, such "
               "as 1,5 with a decimal comma, add the property \"column_separator\"=\";\".";
    if (dialect->naming.lacks_header && record->field_count > wanted)
        return "A value that holds the separator must be quoted; the property "
               "\"column_separator\" names another.";
    if (dialect->naming.lacks_header)
        return "The property \"pad_short_rows\"=\"true\" fills in NULLs.";
    if (dialect->naming.is_on && record->field_count > wanted)
        return "The line has more fields than the header. A value that holds the separator must "
               "be quoted; the property \"column_separator\" names another.";
    if (dialect->naming.is_on)
        return "The line has fewer fields than the header. The property "
               "\"pad_short_rows\"=\"true\" "
               "fills in NULLs, and \"skip_footer\"=\"1\" passes over the last line of every file.";
    if (record->field_count == wanted + 1 && text_ends_with(record->raw, dialect->separator))
        return "The line ends with a separator: add a spare name to the end of the column list.";
    if (record->field_count > wanted)
        return "Name every field in the column list; one that is not a column is read and dropped.";
    if (text_trim(record->raw).length == 0)
        return "The line holds only blanks; only an empty one is skipped.";
    if (line == 1)
        return "If the file starts with a title, skip it with the property \"skip_lines\". If it "
               "lacks some columns, list those that it has.";
    return "If the file lacks some columns, list those that it has. If only some lines do, add "
           "the property \"pad_short_rows\"=\"true\".";
}

static const char *guess_hint(const struct csv_dialect *dialect, const struct csv_record *record,
                              uint64_t line, struct arena *arena)
{
    struct buffer hint = { 0 };

    if (hint_binary_file(record->raw, &hint) || hint_line_delimiter(dialect, record, &hint) ||
        (!dialect->naming.is_on && hint_separator(dialect, record, &hint)) ||
        hint_enclose(dialect, sample_of(record->raw), dialect->separator, &hint))
        return buffer_finish(&hint, arena).bytes;
    return hint_for_shape(dialect, record, line);
}

void csv_reject_malformed(const struct csv_dialect *dialect, const struct csv_record *record,
                          uint64_t line, struct batch *batch)
{
    if (dialect->naming.is_on && csv_is_blank(dialect, record->raw))
        return;

    struct arena *arena = &batch->arena;
    struct reject *reject = LIST_PUSH(arena, &batch->rejects);
    size_t wanted = dialect->fields.count;

    reject->origin = (struct origin){ line, record->raw };
    reject->hint = guess_hint(dialect, record, line, arena);
    if (record->stray_field)
        reject->reason =
            arena_printf(arena, "field %zu has text after its closing quote", record->stray_field);
    else if (record->field_count < wanted ? !dialect->pads_rows
                                          : record->field_count > wanted && !dialect->cuts_rows)
        reject->reason = arena_printf(arena, "expected %zu field%s, but found %zu", wanted,
                                      plural(wanted), record->field_count);
    else
        reject->reason = UNDIVIDED_CAUSE;
}

void csv_reject_encoding(struct origin origin, const char *column, struct text value,
                         struct batch *batch)
{
    struct reject *reject = LIST_PUSH(&batch->arena, &batch->rejects);
    struct buffer hint = { 0 };

    *reject = (struct reject){ origin, arena_string(&batch->arena, column), value,
                               .reason = "the text is not valid UTF-8" };
    if (hint_binary_file(origin.raw, &hint))
        reject->hint = buffer_finish(&hint, &batch->arena).bytes;
    else
        reject->hint = LEGACY_ENCODING_HINT;
}

bool csv_check_text(const struct csv_dialect *dialect, struct text text, struct lade_error *err)
{
    const char *encoding = csv_guess_utf16(dialect, text);
    struct buffer hint = { 0 };

    if (utf8_is_valid(text) && !memchr(text.bytes, '\0', text.length))
        return true;
    if (!hint_binary_file(text, &hint))
        buffer_printf(&hint, ENCODING_HINT, encoding ? encoding : "windows-1252");
    error_set(err, ERROR_DATA, "the text is not valid UTF-8");
    error_hint(err, "%s", buffer_string(&hint));
    buffer_free(&hint);
    return false;
}

static void hint_too_long(const struct csv_record *record, uint64_t line, struct buffer *hint)
{
    if (record->is_open)
        buffer_printf(hint, "Look for an unclosed quote on line %" PRIu64 ". ",
                      line + record->breaks);
    buffer_add_string(hint, "To load longer records, raise the property \"max_record_bytes\".");
}

bool csv_fail(const struct csv_dialect *dialect, enum csv_ending ending,
              const struct csv_record *record, uint64_t line, struct lade_error *err)
{
    const char *encoding = line == 1 ? csv_guess_utf16(dialect, record->raw) : NULL;
    struct buffer hint = { 0 };

    if (encoding) {
        error_set(err, ERROR_DATA, "the text seems to be %s, and not UTF-8", encoding);
        buffer_printf(&hint, ENCODING_HINT, encoding);
    } else if (ending == CSV_UNCLOSED) {
        line += record->breaks;
        error_set(err, ERROR_DATA,
                  "the input ends inside an enclosed field that opens on line %" PRIu64, line);
        if (!hint_binary_file(record->raw, &hint))
            buffer_add_string(&hint, "The file may be cut short, or a closing quote is missing.");
    } else if (ending == CSV_TOO_LONG) {
        error_set(err, ERROR_LIMIT, "a record is longer than the limit of %zu bytes",
                  dialect->max_record_bytes);
        if (record->is_open || !hint_line_delimiter(dialect, record, &hint))
            hint_too_long(record, line, &hint);
    } else {
        error_set(err, ERROR_DATA, "%s", UNDIVIDED_CAUSE);
        hint_line_delimiter(dialect, record, &hint);
    }
    error_hint(err, "%s", buffer_string(&hint));
    buffer_free(&hint);
    return error_add_place(err, "line %" PRIu64, line);
}
