#include "formats/csv/inspect.h"

#include <inttypes.h>

#include "base/limits.h"
#include "base/utf8.h"
#include "formats/csv/faults.h"
#include "formats/csv/guess.h"
#include "formats/csv/input.h"
#include "formats/csv/match.h"
#include "formats/csv/survey.h"
#include "formats/heading.h"

static bool check_first_record(const struct csv_dialect *dialect, const struct csv_record *record,
                               struct lade_error *err)
{
    if (record->raw.length == 0) {
        error_set(err, ERROR_DATA, "the first line is empty, so the columns cannot be counted");
        return error_hint(err, "Pass over it with the property \"skip_lines\".");
    }
    if (record->field_count > MAX_COLUMNS)
        return error_set(err, ERROR_LIMIT, "the first line has %zu fields, and the limit is %d",
                         record->field_count, MAX_COLUMNS);
    if (dialect->header_has_names && record->stray_field)
        return error_set(err, ERROR_DATA, "name %zu of the header has text after its closing quote",
                         record->stray_field);
    return true;
}

static bool name_fields(const struct csv_dialect *dialect, struct text raw, size_t count,
                        struct arena *arena, struct names *names, struct lade_error *err)
{
    struct text *fields = ARENA_ARRAY(arena, struct text, count);
    struct csv_record record;

    if (dialect->header_has_names)
        csv_read_record(dialect, raw, true, fields, count, &record);
    for (size_t i = 0; i < count; i++) {
        struct text name = fields[i];
        bool is_named = name.length && csv_decode_field(dialect, &name, arena) && name.length;

        if (is_named && (!utf8_is_valid(name) || memchr(name.bytes, '\0', name.length)))
            return error_set(err, ERROR_DATA, "name %zu of the header is not UTF-8 text", i + 1);
        *LIST_PUSH(arena, names) =
            is_named ? arena_text(arena, name).bytes : arena_printf(arena, "c%zu", i + 1);
    }
    return true;
}

static bool is_misread(const struct csv_dialect *dialect, const struct csv_record *record,
                       uint64_t line)
{
    return (line == 1 && csv_guess_utf16(dialect, record->raw)) ||
           (!record->breaks && csv_is_undivided_file(record, line));
}

static bool inspect_chunk(const struct csv_dialect *dialect, struct chunk *chunk,
                          struct arena *arena, struct names *names, struct lade_error *err)
{
    bool grew;

    if (!chunk_settle(chunk, &grew, err))
        return false;

    struct csv_survey survey = csv_survey_header(dialect, chunk, chunk->start.mode);
    const struct csv_record *record = &survey.record;
    uint64_t line = chunk->start.lines + survey.whole.lines + 1;

    if (survey.is_spoilt || (survey.ending == CSV_ENDED && is_misread(dialect, record, line)))
        return csv_fail(dialect, survey.ending, record, line, err);
    if (survey.ending == CSV_UNDECIDED) {
        chunk_pass_on(chunk, survey.whole.length, line - 1, survey.skipped);
        return true;
    }
    return (check_first_record(dialect, record, err) &&
            name_fields(dialect, record->raw, record->field_count, arena, names, err)) ||
           error_add_place(err, "line %" PRIu64, line);
}

static bool inspect_by_position(const struct csv_dialect *options, struct stream *stream,
                                struct arena *arena, struct names *out, struct lade_error *err)
{
    struct csv_dialect dialect = *options;
    struct chunker *chunker = csv_chunker_open(options, stream);
    struct chunk *chunk;
    bool ok = true;

    if (dialect.header_has_names)
        dialect.header_lines = 0;
    while (ok && out->count == 0 && (ok = chunker_next(chunker, &chunk, err)) && chunk) {
        ok = inspect_chunk(&dialect, chunk, arena, out, err);
        chunk_close(chunk);
    }
    chunker_close(chunker);
    return ok;
}

static bool name_by_position(const struct csv_dialect *dialect, const struct csv_head *head,
                             struct arena *arena, struct names *out, struct lade_error *err)
{
    struct csv_dialect pinned = *dialect;
    struct csv_header row;

    for (size_t i = 0; i < dialect->fields.count; i++)
        *LIST_PUSH(arena, out) = heading_key(arena, text_of(dialect->fields.items[i].name));
    if (out->count)
        return true;
    pinned.naming.has_separator = pinned.naming.has_skip_lines = true;
    if (!csv_guess_header(head, &pinned, arena, &row, err))
        return false;
    for (size_t i = 1; i + (size_t)dialect->naming.unnamed_fields <= row.record.field_count; i++)
        *LIST_PUSH(arena, out) = arena_printf(arena, "c%zu", i);
    return true;
}

static bool inspect_by_name(const struct csv_dialect *dialect, const struct csv_head *head,
                            struct arena *arena, struct names *out, struct lade_error *err)
{
    size_t *picks = ARENA_ARRAY(arena, size_t, dialect->fields.count);
    struct csv_header header;

    if (dialect->naming.lacks_header)
        return name_by_position(dialect, head, arena, out, err);
    if (dialect->fields.count ? !csv_match_header(head, dialect, arena, &header, picks, err)
                              : !csv_guess_header(head, dialect, arena, &header, err))
        return false;
    for (size_t i = 0; i < dialect->fields.count; i++)
        if (picks[i] != NOT_FOUND)
            header.named = MAX(header.named, picks[i] + 1);
    for (size_t i = 0; i < header.named; i++)
        if (*header.keys.items[i] && names_find(out, header.keys.items[i]) == NOT_FOUND)
            *LIST_PUSH(arena, out) = header.keys.items[i];
    return true;
}

bool csv_inspect(const void *options, struct stream *stream, const struct cancel *cancel,
                 struct arena *arena, struct names *out, struct lade_error *err)
{
    const struct csv_dialect *dialect = options;
    struct csv_input input;
    bool ok = csv_input_open(dialect, stream, &input, err);

    (void)cancel; /* little is done between two reads, and the stream checks it */
    *out = (struct names){ 0 };
    if (ok && !dialect->naming.is_on)
        ok = inspect_by_position(dialect, input.text, arena, out, err);
    else if (ok && !csv_input_is_blank(&input))
        ok = inspect_by_name(dialect, input.head, arena, out, err);
    csv_input_close(&input);
    return ok;
}
