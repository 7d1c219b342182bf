#include "formats/csv/record.h"

#define NEAR_BYTES 32
#define STRIDE_BYTES 1024

enum boundary { NO_BOUNDARY, FIELD_END, LINE_END, INPUT_END, MAYBE_BOUNDARY };

struct cursor {
    const struct csv_dialect *dialect;
    const char *at, *end;
    bool is_final;
};

static enum boundary match(const struct cursor *cursor, struct text separator, enum boundary kind)
{
    size_t left = (size_t)(cursor->end - cursor->at);

    if (*cursor->at != separator.bytes[0])
        return NO_BOUNDARY;
    if (separator.length > 1 && memcmp(cursor->at, separator.bytes, MIN(left, separator.length)))
        return NO_BOUNDARY;
    if (left >= separator.length)
        return kind;
    return cursor->is_final ? NO_BOUNDARY : MAYBE_BOUNDARY;
}

static enum boundary boundary_here(const struct cursor *cursor)
{
    if (cursor->at == cursor->end)
        return cursor->is_final ? INPUT_END : MAYBE_BOUNDARY;

    if (cursor->dialect->ends_at_return && *cursor->at == '\r') {
        if (cursor->at + 1 == cursor->end)
            return cursor->is_final ? LINE_END : MAYBE_BOUNDARY;
        return cursor->at[1] == '\n' ? NO_BOUNDARY : LINE_END;
    }

    enum boundary boundary = match(cursor, cursor->dialect->delimiter, LINE_END);

    return boundary ? boundary : match(cursor, cursor->dialect->separator, FIELD_END);
}

/* The first of any of three bytes, or `end`. Most fields are short, but some take megabytes. */
static const char *find_any(const char *at, const char *end, char a, char b, char c)
{
    for (const char *near = at + MIN(end - at, NEAR_BYTES); at < near; at++)
        if (*at == a || *at == b || *at == c)
            return at;
    for (const char wanted[] = { a, b, c }; at < end; at += MIN(end - at, STRIDE_BYTES)) {
        size_t stride = (size_t)MIN(end - at, STRIDE_BYTES), clear = stride;

        for (size_t i = 0; i < sizeof wanted; i++) {
            const char *found = memchr(at, wanted[i], clear);

            clear = found ? (size_t)(found - at) : clear;
        }
        if (clear < stride)
            return at + clear;
    }
    return end;
}

static enum boundary seek_boundary(struct cursor *cursor)
{
    char separator = cursor->dialect->separator.bytes[0];
    char delimiter = cursor->dialect->delimiter.bytes[0];
    char other_end = cursor->dialect->ends_at_return ? '\r' : delimiter;

    for (const char *at = cursor->at;; at++) {
        cursor->at = at = find_any(at, cursor->end, separator, delimiter, other_end);

        enum boundary boundary = boundary_here(cursor);

        if (boundary)
            return boundary;
    }
}

/* If the field is enclosed, moves past its opening mark. */
static bool enter_enclosure(struct cursor *cursor)
{
    const struct csv_dialect *dialect = cursor->dialect;

    if (!dialect->has_enclose)
        return false;
    while (dialect->trims_spaces && !boundary_here(cursor) && *cursor->at == ' ')
        cursor->at++;
    if (cursor->at == cursor->end || *cursor->at != dialect->enclose)
        return false;
    cursor->at++;
    return true;
}

/* Whether the byte at `at`, inside an enclosure, only serves to make the next one literal. */
static bool protects_next(const struct csv_dialect *dialect, const char *at, const char *end)
{
    if (dialect->has_escape && *at == dialect->escape)
        return at + 1 < end && (at[1] == dialect->enclose || at[1] == dialect->escape);
    return *at == dialect->enclose && at + 1 < end && at[1] == dialect->enclose;
}

/* Lines are numbered as an editor would, unless the delimiter is nothing that an editor knows. */
static uint64_t count_breaks(const struct csv_dialect *dialect, const char *at, const char *end)
{
    struct text delimiter = dialect->delimiter;
    struct text mark = text_ends_with(delimiter, TEXT("\n")) ? TEXT("\n") : delimiter;
    uint64_t count = 0;

    /* The closing mark stands at `end`. */
    for (const char *byte = at; dialect->ends_at_return && byte < end; byte++)
        count += byte[0] == '\r' && byte[1] != '\n';
    for (; (at = memmem(at, (size_t)(end - at), mark.bytes, mark.length)); at += mark.length)
        count++;
    return count;
}

/* Moves past the closing mark, if there is one. */
static bool leave_enclosure(struct cursor *cursor, uint64_t *breaks)
{
    const struct csv_dialect *dialect = cursor->dialect;
    char escape = dialect->has_escape ? dialect->escape : dialect->enclose;

    for (const char *at = cursor->at;
         (at = find_any(at, cursor->end, dialect->enclose, escape, escape)) < cursor->end; at++) {
        if (protects_next(dialect, at, cursor->end)) {
            at++;
        } else if (*at == dialect->enclose) {
            *breaks += count_breaks(dialect, cursor->at, at);
            cursor->at = at + 1;
            return true;
        }
    }
    return false;
}

static struct text between(const char *start, const char *end)
{
    return (struct text){ start, (size_t)(end - start) };
}

static struct text trim_as_asked(const struct csv_dialect *dialect, struct text text)
{
    while (dialect->trims_spaces && text.length && text.bytes[0] == ' ')
        text = text_slice(text, 1, text.length);
    while (dialect->trims_spaces && text.length && text.bytes[text.length - 1] == ' ')
        text.length--;
    return text;
}

/* Stops at the boundary after the field. */
static enum boundary read_field(struct cursor *cursor, struct csv_record *record,
                                struct text *field)
{
    const char *start = cursor->at;
    bool is_enclosed = enter_enclosure(cursor);

    record->is_open = is_enclosed && !leave_enclosure(cursor, &record->breaks);
    if (record->is_open)
        return MAYBE_BOUNDARY;

    const char *after_enclosure = cursor->at;
    enum boundary boundary = seek_boundary(cursor);
    const char *end = cursor->at;

    if (boundary == MAYBE_BOUNDARY)
        return boundary;
    if (boundary != FIELD_END && cursor->dialect->drops_return && end > start && end[-1] == '\r')
        end--;
    *field = between(start, end);
    record->field_count++;
    if (is_enclosed && !record->stray_field &&
        trim_as_asked(cursor->dialect, between(after_enclosure, end)).length)
        record->stray_field = record->field_count;
    return boundary;
}

/* Moves past a run of separators, and tells what follows it. */
static enum boundary skip_separators(struct cursor *cursor)
{
    enum boundary boundary;

    while ((boundary = boundary_here(cursor)) == FIELD_END)
        cursor->at += cursor->dialect->separator.length;
    if (cursor->dialect->drops_return &&
        text_starts_with(between(cursor->at, cursor->end), TEXT("\r\n"))) {
        cursor->at++;
        return LINE_END;
    }
    return boundary;
}

enum csv_ending csv_read_record(const struct csv_dialect *dialect, struct text text, bool is_final,
                                struct text *fields, size_t capacity, struct csv_record *record)
{
    /* Enough to see the end of any record within the limit. What follows must not matter. */
    size_t horizon =
        dialect->max_record_bytes + dialect->separator.length + dialect->delimiter.length + 1;
    bool reaches_horizon = text.length >= horizon;
    struct cursor cursor = { dialect, text.bytes, text.bytes + MIN(text.length, horizon),
                             is_final && !reaches_horizon };
    struct text field;
    enum boundary boundary;

    *record = (struct csv_record){ .raw = between(cursor.at, cursor.end) };
    if (dialect->merges_separators)
        skip_separators(&cursor);
    while ((boundary = read_field(&cursor, record, &field)) != MAYBE_BOUNDARY) {
        if (record->field_count <= capacity)
            fields[record->field_count - 1] = field;
        if (boundary != FIELD_END)
            break;
        cursor.at += dialect->separator.length;
        if (dialect->merges_separators && (boundary = skip_separators(&cursor)) != NO_BOUNDARY)
            break;
    }
    if (boundary == MAYBE_BOUNDARY)
        return reaches_horizon ? CSV_TOO_LONG : is_final ? CSV_UNCLOSED : CSV_UNDECIDED;
    record->raw = between(text.bytes, field.bytes + field.length);
    record->is_delimited = boundary == LINE_END;
    record->length =
        (size_t)(cursor.at - text.bytes) + (record->is_delimited ? dialect->delimiter.length : 0);
    return record->raw.length > dialect->max_record_bytes ? CSV_TOO_LONG : CSV_ENDED;
}

struct text csv_unescape(const struct csv_dialect *dialect, struct text text, struct arena *arena)
{
    if (!memchr(text.bytes, dialect->enclose, text.length) &&
        !(dialect->has_escape && memchr(text.bytes, dialect->escape, text.length)))
        return text;

    char *copy = arena_alloc(arena, text.length + BLOCK_PADDING), *to = copy;
    const char enclose = dialect->enclose, escape = dialect->has_escape ? dialect->escape : enclose;

    for (const char *at = text.bytes, *end = at + text.length; at < end; at++) {
        if ((*at == enclose || *at == escape) && protects_next(dialect, at, end))
            at++;
        *to++ = *at;
    }
    memset(to, 0, BLOCK_PADDING);
    return between(copy, to);
}

static bool is_wrapped(struct text text, char mark)
{
    return text.length >= 2 && text.bytes[0] == mark && text.bytes[text.length - 1] == mark;
}

bool csv_decode_field(const struct csv_dialect *dialect, struct text *field, struct arena *arena)
{
    struct text text = trim_as_asked(dialect, *field);

    if (dialect->has_enclose && is_wrapped(text, dialect->enclose)) {
        *field = csv_unescape(dialect, text_slice(text, 1, text.length - 1), arena);
    } else if (dialect->trims_quotes && is_wrapped(text, '"')) {
        *field = text_slice(text, 1, text.length - 1);
    } else if (text_equal(text, dialect->null_text) ||
               (text.length == 0 && dialect->empty_is_null)) {
        field->length = 0;
        return false;
    } else {
        *field = text;
    }
    return true;
}

bool csv_is_blank(const struct csv_dialect *dialect, struct text raw)
{
    const struct text empty = { (char[]){ dialect->enclose, dialect->enclose }, 2 };

    for (size_t length; raw.length; raw = text_slice(raw, length, raw.length)) {
        if (text_starts_with(raw, dialect->separator))
            length = dialect->separator.length;
        else if (is_blank(raw.bytes[0]))
            length = 1;
        else if (dialect->has_enclose && text_starts_with(raw, empty) &&
                 !(raw.length > 2 && raw.bytes[2] == dialect->enclose))
            length = 2;
        else
            return false;
    }
    return true;
}
