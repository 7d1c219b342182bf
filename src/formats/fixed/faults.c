#include "formats/fixed/faults.h"

#include "base/utf8.h"
#include "formats/fixed/lines.h"

#define SAMPLE_BYTES (4 * KiB)
/* What EBCDIC's line end is decoded to. */
#define NEXT_LINE "\xC2\x85"

static bool holds(struct text text, struct text part)
{
    return memmem(text.bytes, text.length, part.bytes, part.length);
}

/* Its space is the @ of ASCII, and its letters and digits lie above 0x80. */
static const char *hint_ebcdic(struct text text)
{
    const size_t length = MIN(text.length, SAMPLE_BYTES);
    size_t telling = 0;

    for (size_t i = 0; i < length; i++)
        telling += text.bytes[i] == '@' || (unsigned char)text.bytes[i] > 0x80;
    if (4 * telling < 3 * length || memchr(text.bytes, ' ', length) || utf8_is_valid(text))
        return NULL;
    return "The text seems to be EBCDIC. Name its code page in a data property, as in "
           "\"encoding\"=\"IBM037\".";
}

/* For a line that is long enough to hold several records. */
static const char *hint_undivided(const struct fixed_options *options, struct text line,
                                  bool is_whole, struct arena *arena)
{
    if (holds(line, TEXT(NEXT_LINE)))
        return "The lines seem to end in NEL, as on a mainframe: write LINES TERMINATED BY "
               "\"\\\\xC285\".";
    if (holds(line, TEXT("\n")))
        return "The lines seem to end in LF: write LINES TERMINATED BY \"\\n\".";
    if (holds(line, TEXT("\r")))
        return "The lines seem to end in CR alone: write LINES TERMINATED BY \"\\r\".";
    /* A wrong length would shift the fields, so none is offered that the line does not bear out. */
    if (!is_whole || utf8_count(line) % options->width != 0)
        return "If the records have no line ends, give their length in characters with the "
               "property \"record_length\".";
    return arena_printf(arena,
                        "If the records have no line ends, give their length in characters, as in "
                        "the property \"record_length\"=\"%zu\".",
                        options->width);
}

static const char *hint_short(const struct fixed_options *options, const struct csv_record *record,
                              uint64_t number)
{
    const struct text line = fixed_line_text(record->raw);

    if (options->record_length)
        return "The file is cut short, or its records have another length.";
    if (holds(line, TEXT("\t")))
        return "It has a tab, which counts as one character. Turn tabs into spaces.";
    if (line.length == options->width)
        return "It has that many bytes, but widths count characters. Have the fields padded in "
               "characters, or the file written in an encoding with one byte for each.";
    if (number == 1)
        return "If it is a title, add the property \"skip_lines\"=\"1\". If an editor has stripped "
               "the spaces at the ends of lines, add the property \"pad_short_rows\"=\"true\".";
    if (!record->is_delimited)
        return "It is the last line and has no line end, so the file may be cut short.";
    return "If an editor has stripped the spaces at the ends of lines, add the property "
           "\"pad_short_rows\"=\"true\". That would take a line that was cut, or a footer, too.";
}

static const char *hint_long(const struct fixed_options *options, struct text line, uint64_t number,
                             struct arena *arena)
{
    if (number == 1 && !options->record_length && utf8_count(line) >= 2 * options->width)
        return hint_undivided(options, line, true, arena);
    return "Give the rest a width and a name too. A field that is not a column is read and "
           "dropped.";
}

static void reject_encoding(struct origin origin, struct batch *batch)
{
    const char *ebcdic = hint_ebcdic(origin.raw);

    csv_reject_encoding(origin, NULL, (struct text){ 0 }, batch);
    if (ebcdic)
        batch->rejects.items[batch->rejects.count - 1].hint = ebcdic;
}

void fixed_reject(const struct fixed_options *options, enum fixed_fault fault,
                  const struct csv_record *record, uint64_t number, struct batch *batch)
{
    struct arena *arena = &batch->arena;
    const struct text line = fixed_line_text(record->raw);
    struct reject reject = { .origin = { number, record->raw } };
    const size_t length = utf8_count(line);

    if (fault == FIXED_NOT_UTF8) {
        reject_encoding(reject.origin, batch);
        return;
    }
    if (fault == FIXED_UNDIVIDED) {
        reject.reason = UNDIVIDED_CAUSE;
        reject.hint = hint_undivided(options, line, true, arena);
    } else if (fault == FIXED_SHORT) {
        reject.reason = arena_printf(arena, "the line is short: it has %zu character%s of %zu",
                                     length, plural(length), options->width);
        reject.hint = hint_short(options, record, number);
    } else {
        reject.reason = arena_printf(arena,
                                     "the line has text past its last field, which ends at "
                                     "character %zu",
                                     options->width);
        reject.hint = hint_long(options, line, number, arena);
    }
    *LIST_PUSH(arena, &batch->rejects) = reject;
}

/*
 * Records without line ends are one line. As a row that is filtered, but as a header or a footer it
 * would take the whole file with it.
 */
static bool hides_records(const struct fixed_options *options, struct text head, bool is_whole)
{
    const struct csv_dialect *lines = &options->lines;
    const char *end =
        memmem(head.bytes, head.length, lines->delimiter.bytes, lines->delimiter.length);
    const size_t length = utf8_count(text_trim(head));

    if (!is_whole)
        return !end && length >= 2 * options->width;
    if (!lines->header_lines && !lines->footer_lines)
        return false;
    if (!end)
        return length > options->width || (hint_ebcdic(head) && head.length > options->width);

    /* An editor has ended it, or it is a title that stands alone. */
    struct text first = text_slice(head, 0, (size_t)(end - head.bytes));
    const struct text rest = text_slice(head, first.length + lines->delimiter.length, head.length);

    first.length -= text_ends_with(first, TEXT("\r"));
    return !text_trim(rest).length && length > options->width &&
           utf8_count(first) % options->width == 0;
}

bool fixed_check_head(const struct fixed_options *options, struct text head, bool is_whole,
                      struct lade_error *err)
{
    const char *ebcdic = options->encoding ? NULL : hint_ebcdic(head);
    struct arena scratch = { 0 };

    if (options->record_length ? !ebcdic : !hides_records(options, head, is_whole))
        return true;
    if (ebcdic) {
        error_set(err, ERROR_DATA, "the text is not valid UTF-8");
        return error_hint(err, "%s", ebcdic);
    }
    while (head.length && is_one_of(head.bytes[head.length - 1], "\r\n"))
        head.length--;
    error_set(err, ERROR_DATA, "the first line is long enough for several records");
    error_hint(err, "%s", hint_undivided(options, head, is_whole, &scratch));
    arena_free(&scratch);
    return false;
}
