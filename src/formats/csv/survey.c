#include "formats/csv/survey.h"

#include "formats/csv/faults.h"

static size_t after_last_delimiter(const void *options, struct text bytes)
{
    struct text delimiter = ((const struct csv_dialect *)options)->delimiter;
    const char *last;

    while ((last = memrchr(bytes.bytes, delimiter.bytes[delimiter.length - 1], bytes.length))) {
        bytes.length = (size_t)(last - bytes.bytes) + 1;
        if (text_ends_with(bytes, delimiter))
            return bytes.length;
        bytes.length--;
    }
    return 0;
}

struct chunker *csv_chunker_open(const struct csv_dialect *dialect, struct stream *stream)
{
    return chunker_open(stream, dialect->chunk_bytes, after_last_delimiter, dialect);
}

static struct text unsurveyed(const struct chunk *chunk, const struct csv_survey *survey)
{
    return text_slice(chunk->bytes, survey->whole.length, chunk->bytes.length);
}

/* Whether another record ends in the chunk. */
static bool peek_record(const struct csv_dialect *dialect, const struct chunk *chunk,
                        struct csv_survey *survey)
{
    struct text rest = unsurveyed(chunk, survey);

    survey->ending = rest.length
                         ? csv_read_record(dialect, rest, chunk->is_last, NULL, 0, &survey->record)
                         : CSV_UNDECIDED;
    survey->is_spoilt = survey->ending == CSV_UNCLOSED || survey->ending == CSV_TOO_LONG;
    return survey->ending == CSV_ENDED;
}

static void pass_record(struct csv_survey *survey)
{
    survey->whole.length += survey->record.length;
    survey->whole.lines += survey->record.breaks + 1;
}

/* A well-formed header may enclose a line break, but in a title a quote may mean anything. */
static bool peek_header_line(const struct csv_dialect *dialect, const struct chunk *chunk,
                             struct csv_survey *survey)
{
    bool has_ended = peek_record(dialect, chunk, survey);

    if (survey->is_spoilt || (has_ended && survey->record.stray_field)) {
        struct csv_dialect unquoted = *dialect;

        unquoted.has_enclose = false;
        has_ended = peek_record(&unquoted, chunk, survey);
    }
    if (has_ended &&
        csv_is_undivided_file(&survey->record, chunk->start.lines + survey->whole.lines + 1))
        survey->is_spoilt = true;
    return has_ended && !survey->is_spoilt;
}

/* From the record that was last peeked at. */
static void survey_records(const struct csv_dialect *dialect, const struct chunk *chunk,
                           struct csv_survey *survey)
{
    do {
        pass_record(survey);

        struct csv_extent regular = dialect->scanner->measure(dialect, unsurveyed(chunk, survey));

        survey->whole.length += regular.length;
        survey->whole.lines += regular.lines;
    } while (peek_record(dialect, chunk, survey));
}

struct csv_survey csv_survey_header(const struct csv_dialect *dialect, const struct chunk *chunk,
                                    uint64_t skipped)
{
    struct csv_survey survey = { .skipped = skipped };

    while (survey.skipped < dialect->header_lines && peek_header_line(dialect, chunk, &survey)) {
        survey.skipped += survey.record.raw.length || !dialect->header_has_names;
        pass_record(&survey);
    }
    survey.header = survey.whole;
    if (survey.skipped == dialect->header_lines)
        peek_record(dialect, chunk, &survey);
    return survey;
}

struct csv_survey csv_survey_chunk(const struct csv_dialect *dialect, const struct chunk *chunk,
                                   uint64_t skipped)
{
    struct csv_survey survey = csv_survey_header(dialect, chunk, skipped);

    if (survey.skipped == dialect->header_lines && survey.ending == CSV_ENDED)
        survey_records(dialect, chunk, &survey);
    return survey;
}

void csv_survey_encoding(const struct csv_dialect *dialect, const struct chunk *chunk,
                         struct csv_survey *survey)
{
    struct csv_survey first = { 0 };

    if (!peek_record(dialect, chunk, &first) || !csv_guess_utf16(dialect, first.record.raw))
        return;
    *survey = first;
    survey->is_spoilt = true;
}
