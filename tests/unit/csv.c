/* Every scanner, chunk size and thread count must read what a plain reference reads. */
#include <inttypes.h>
#include <stdio.h>

#include "base/thread.h"
#include "formats/csv/csv_format.h"
#include "formats/csv/scanner.h"
#include "tests/lib/test.h"

#define WIDEST 4
#define MOST_THREADS 4

/* Both readers write a transcript: a line for each row, then one for each reject. */
struct transcript {
    struct buffer rows, rejects;
    bool has_failed;
};

static void note_row(struct transcript *out, struct origin origin)
{
    buffer_printf(&out->rows, "\n%" PRIu64 " ", origin.line);
    buffer_add_json(&out->rows, origin.raw);
}

static void note_value(struct transcript *out, bool valid, struct text value)
{
    if (valid)
        buffer_add_json(&out->rows, value);
    else
        buffer_add_string(&out->rows, "null");
}

static void note_reject(struct transcript *out, struct origin origin)
{
    buffer_printf(&out->rejects, "\n%" PRIu64 " ", origin.line);
    buffer_add_json(&out->rejects, origin.raw);
}

static void transcript_free(struct transcript *transcript)
{
    buffer_free(&transcript->rows);
    buffer_free(&transcript->rejects);
}

struct reference {
    const struct csv_dialect *dialect;
    struct text rest;
    uint64_t line;
    bool is_unclosed;
};

struct cell {
    struct buffer value;
    bool is_enclosed, has_stray_text;
};

static bool take(struct reference *in, struct text expected)
{
    if (!text_starts_with(in->rest, expected))
        return false;
    in->rest = text_slice(in->rest, expected.length, in->rest.length);
    return true;
}

static bool take_pair(struct reference *in, char first, char second)
{
    return take(in, (struct text){ (char[]){ first, second }, 2 });
}

static void take_byte(struct reference *in, struct buffer *value)
{
    buffer_add_char(value, in->rest.bytes[0]);
    in->rest = text_slice(in->rest, 1, in->rest.length);
}

static void read_enclosure(struct reference *in, struct buffer *value)
{
    bool has_escape = in->dialect->has_escape;

    while (in->rest.length) {
        if (take_pair(in, '"', '"') || (has_escape && take_pair(in, '\\', '"')))
            buffer_add_char(value, '"');
        else if (has_escape && take_pair(in, '\\', '\\'))
            buffer_add_char(value, '\\');
        else if (take(in, TEXT("\"")))
            return;
        else
            take_byte(in, value);
    }
    in->is_unclosed = true;
}

static void count_lines(struct reference *in, struct text value)
{
    struct text delimiter = in->dialect->delimiter;
    struct text mark = text_ends_with(delimiter, TEXT("\n")) ? TEXT("\n") : delimiter;

    for (struct reference inner = { .rest = value }; inner.rest.length;)
        if (take(&inner, mark))
            in->line++;
        else
            inner.rest = text_slice(inner.rest, 1, inner.rest.length);
}

/* Returns whether the record goes on, and else sets *end to where its text ends. */
static bool read_cell(struct reference *in, struct cell *cell, const char **end)
{
    const struct csv_dialect *dialect = in->dialect;
    bool goes_on = false;

    cell->is_enclosed = dialect->has_enclose && take(in, TEXT("\""));
    if (cell->is_enclosed)
        read_enclosure(in, &cell->value);
    count_lines(in, buffer_text(&cell->value));

    size_t enclosed = cell->value.length;

    while (*end = in->rest.bytes, in->rest.length && !take(in, dialect->delimiter) &&
                                      !(goes_on = take(in, dialect->separator)))
        take_byte(in, &cell->value);
    if (!goes_on && text_equal(dialect->delimiter, TEXT("\n")) && cell->value.length > enclosed &&
        cell->value.bytes[cell->value.length - 1] == '\r') {
        cell->value.length--;
        --*end;
    }
    cell->has_stray_text = cell->is_enclosed && cell->value.length > enclosed;
    return goes_on;
}

static void note_cell(const struct csv_dialect *dialect, const struct cell *cell,
                      struct transcript *out)
{
    struct text value = buffer_text(&cell->value);
    bool is_null = text_equal(value, TEXT("\\N")) || (dialect->empty_is_null && !value.length);

    if (!cell->is_enclosed && dialect->trims_quotes && value.length >= 2 &&
        text_starts_with(value, TEXT("\"")) && text_ends_with(value, TEXT("\"")))
        value = text_slice(value, 1, value.length - 1);
    note_value(out, cell->is_enclosed || !is_null, value);
}

static void read_record(struct reference *in, struct transcript *out)
{
    const struct csv_dialect *dialect = in->dialect;
    struct origin origin = { in->line++, in->rest };
    struct cell cells[WIDEST + 1] = { 0 };
    bool goes_on = true, has_stray_text = false;
    const char *end = NULL;
    size_t count = 0;

    while (goes_on) {
        struct cell *cell = &cells[MIN(count, WIDEST)];

        cell->value.length = 0;
        goes_on = read_cell(in, cell, &end);
        has_stray_text |= cell->has_stray_text;
        count++;
    }
    origin.raw.length = (size_t)(end - origin.raw.bytes);
    if (in->is_unclosed) {
        out->has_failed = true;
    } else if (origin.raw.length && origin.line > dialect->header_lines) {
        if (has_stray_text || (count != dialect->fields.count && !dialect->pads_rows)) {
            note_reject(out, origin);
        } else {
            note_row(out, origin);
            for (size_t i = 0; i < dialect->fields.count; i++)
                if (i < count)
                    note_cell(dialect, &cells[i], out);
                else
                    note_value(out, false, TEXT(""));
        }
    }
    for (size_t i = 0; i < COUNT(cells); i++)
        buffer_free(&cells[i].value);
}

static struct transcript read_plainly(const struct csv_dialect *dialect, struct text input)
{
    struct reference in = { dialect, input, 1, false };
    struct transcript out = { 0 };

    while (in.rest.length)
        read_record(&in, &out);
    return out;
}

struct job {
    struct source *piece;
    struct transcript transcript;
};

struct jobs {
    struct job *items;
    size_t count;
    atomic_size_t taken;
};

static void note_batch(const struct batch *batch, struct transcript *out)
{
    for (size_t row = 0; row < batch->rows; row++) {
        note_row(out, batch->origins[row]);
        for (size_t i = 0; i < batch->column_count; i++)
            note_value(out, batch->columns[i].valid[row], batch->columns[i].texts[row]);
    }
    for (size_t i = 0; i < batch->rejects.count; i++)
        note_reject(out, batch->rejects.items[i].origin);
}

static void *drain_pieces(void *argument)
{
    struct jobs *jobs = argument;
    struct lade_error err;
    struct batch *batch;

    for (size_t i; (i = jobs->taken++) < jobs->count;) {
        struct job *job = &jobs->items[i];
        bool ok;

        while ((ok = job->piece->methods->next(job->piece, &batch, &err)) && batch) {
            note_batch(batch, &job->transcript);
            batch_free(batch);
        }
        job->transcript.has_failed = !ok;
        source_close(job->piece);
    }
    return NULL;
}

static void cut_pieces(const struct csv_dialect *dialect, struct text input, struct arena *arena,
                       struct jobs *jobs)
{
    struct stream *stream = stream_of_text(input);
    struct reader *reader = NULL;
    struct source *piece;
    struct lade_error err;
    bool ok = csv_format.open(dialect, stream, NULL, &reader, &err);

    while (ok && (ok = reader->methods->next_piece(reader, &piece, &err)) && piece)
        LIST_PUSH(arena, jobs)->piece = piece;
    CHECK(ok);
    reader_close(reader);
    stream_close(stream);
}

static struct transcript read_in_parallel(const struct csv_dialect *dialect, struct text input,
                                          size_t helpers)
{
    pthread_t threads[MOST_THREADS];
    struct transcript out = { 0 };
    struct arena arena = { 0 };
    struct jobs jobs = { 0 };
    struct lade_error err;

    cut_pieces(dialect, input, &arena, &jobs);
    for (size_t i = 0; i < helpers; i++)
        CHECK(thread_start(&threads[i], drain_pieces, &jobs, &err));
    drain_pieces(&jobs);
    for (size_t i = 0; i < helpers; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < jobs.count; i++) {
        struct transcript *part = &jobs.items[i].transcript;

        buffer_add(&out.rows, buffer_text(&part->rows));
        buffer_add(&out.rejects, buffer_text(&part->rejects));
        out.has_failed |= part->has_failed;
        transcript_free(part);
    }
    arena_free(&arena);
    return out;
}

#define PICK(seed, choices) ((choices)[random_below(seed, COUNT(choices))])

static struct csv_dialect random_dialect(uint64_t *seed, struct arena *arena)
{
    static const char *const separators[] = { ",", ",", "||", "aba", "|", "é", "|\n|" };
    static const char *const delimiters[] = { "\n", "\n", "\n", "\r\n", "|||", "ab", "|", "|\n" };
    static const char *const truths[] = { "true", "false", "false" };
    static const char *const encloses[] = { "\"", "\"", "" }, *const escapes[] = { "\\", "\"", "" };
    static const char *const skips[] = { "0", "1" };
    struct read_request request = { .ragged = random_below(seed, 6) == 0 };
    const char *settings[][2] = {
        { "column_separator", NULL },
        { "line_delimiter", NULL },
        { "enclose", NULL },
        { "escape", NULL },
        { "empty_field_as_null", NULL },
        { "trim_double_quotes", NULL },
        { "skip_lines", NULL },
    };
    const void *options = NULL;
    struct lade_error err;

    settings[0][1] = PICK(seed, separators);
    settings[1][1] = PICK(seed, delimiters);
    settings[2][1] = PICK(seed, encloses);
    settings[3][1] = PICK(seed, escapes);
    settings[4][1] = PICK(seed, truths);
    settings[5][1] = PICK(seed, truths);
    settings[6][1] = PICK(seed, skips);
    for (size_t i = 0; i < COUNT(settings); i++)
        *LIST_PUSH(arena, &request.properties) =
            (struct property){ .key = settings[i][0], .value = settings[i][1] };
    for (size_t width = 1 + random_below(seed, WIDEST); width; width--)
        *LIST_PUSH(arena, &request.fields) = (struct field){ "f", type_of(TYPE_STRING) };
    if (!csv_format.configure(&request, arena, &options, &err))
        abort();
    return *(const struct csv_dialect *)options;
}

/* One part in `calm` is something that the vector scan has to leave to the slow path. */
static void add_field(uint64_t *seed, const struct csv_dialect *dialect, uint64_t calm,
                      struct buffer *out)
{
    static const char *const tame[] = {
        "1", "xyz", "\\N", " ", "ü", "twenty-seven simple letters"
    };
    static const char *const wild[] = { "\"", "\\", "\\\"", "\\\\", "\r", "\n", "|", "a", "ab" };
    bool is_enclosed = random_below(seed, 3) == 0;

    buffer_add_string(out, is_enclosed ? "\"" : "");
    for (uint64_t parts = random_below(seed, 4); parts; parts--) {
        const struct text protected[] = { dialect->separator, dialect->delimiter, TEXT("\"\"") };

        if (random_below(seed, calm) == 0)
            buffer_add_string(out, PICK(seed, wild));
        else if (is_enclosed && random_below(seed, 3) == 0)
            buffer_add(out, PICK(seed, protected));
        else
            buffer_add_string(out, PICK(seed, tame));
    }
    buffer_add_string(out, is_enclosed ? "\"" : "");
}

static struct text random_input(uint64_t *seed, const struct csv_dialect *dialect,
                                struct arena *arena)
{
    static const uint64_t calms[] = { 2, 10, 100, UINT64_MAX }, heights[] = { 3, 30, 30, 600 };
    uint64_t calm = PICK(seed, calms), height = PICK(seed, heights);
    struct buffer out = { 0 };

    /* A plain first line keeps clear of the rules for titles and undivided files. */
    buffer_add_char(&out, 'x');
    buffer_add(&out, dialect->delimiter);
    for (uint64_t lines = random_below(seed, height); lines; lines--) {
        size_t width = random_below(seed, 20) ? dialect->fields.count : random_below(seed, 7);

        for (size_t i = 0; i < width; i++) {
            buffer_add(&out, i ? dialect->separator : TEXT(""));
            add_field(seed, dialect, calm, &out);
        }
        buffer_add_string(&out, random_below(seed, 8) ? "" : "\r");
        if (lines > 1 || random_below(seed, 2))
            buffer_add(&out, dialect->delimiter);
    }
    return buffer_finish(&out, arena);
}

static bool transcripts_agree(const struct transcript *a, const struct transcript *b)
{
    return text_equal(buffer_text(&a->rows), buffer_text(&b->rows)) &&
           text_equal(buffer_text(&a->rejects), buffer_text(&b->rejects)) &&
           a->has_failed == b->has_failed;
}

static void check_every_scanner(uint64_t *seed, uint64_t round, struct csv_dialect dialect,
                                struct text input, const struct transcript *want)
{
    static const size_t most_chunk_bytes[] = { 8, 200, 5000, 100000 };
    char name[128];

    for (size_t rank = 0; (dialect.scanner = csv_scanner(rank)); rank++) {
        size_t helpers = random_below(seed, MOST_THREADS), most = PICK(seed, most_chunk_bytes);

        dialect.chunk_bytes = 1 + input.length / 500 + random_below(seed, most);

        struct transcript got = read_in_parallel(&dialect, input, helpers);

        snprintf(name, sizeof name, "round %" PRIu64 ", %s, chunks of %zu, %zu threads", round,
                 dialect.scanner->name, dialect.chunk_bytes, helpers + 1);
        CHECK_CASE(name, transcripts_agree(&got, want));
        transcript_free(&got);
    }
}

TEST(every_scanner_reads_what_the_reference_reads)
{
    size_t with_rows = 0, with_rejects = 0, failures = 0;

    for (uint64_t round = 0; round < 1500; round++) {
        struct arena arena = { 0 };
        uint64_t seed = round;
        struct csv_dialect dialect = random_dialect(&seed, &arena);
        struct text input = random_input(&seed, &dialect, &arena);
        struct transcript want = read_plainly(&dialect, input);

        check_every_scanner(&seed, round, dialect, input, &want);
        with_rows += want.rows.length > 0;
        with_rejects += want.rejects.length > 0;
        failures += want.has_failed;
        transcript_free(&want);
        arena_free(&arena);
    }
    CHECK(with_rows > 500 && with_rejects > 500 && failures > 10);
}

TEST(the_limit_on_records_holds_for_every_chunk_size)
{
    static const struct {
        const char *input;
        bool fails;
    } cases[] = {
        { "1\n12345678\n2\n", false },  { "1\n123456789\n2\n", true },
        { "1\n12345678\r\n", false },   { "1\n123456789", true },
        { "1\n\"12\n456\"\n2", false }, { "1\n\"12\n4567\"\n2", true },
    };
    struct property enclose = { .key = "enclose", .value = "\"" };
    struct field field = { "f", type_of(TYPE_STRING) };
    struct read_request request = { .fields = { &field, 1 },
                                    .properties = { &enclose, 1 },
                                    .max_record_bytes = 8 };
    struct arena arena = { 0 };
    struct lade_error err;
    const void *options;

    for (request.chunk_bytes = 1; request.chunk_bytes < 20; request.chunk_bytes++) {
        if (!CHECK(csv_format.configure(&request, &arena, &options, &err)))
            break;
        for (size_t i = 0; i < COUNT(cases); i++) {
            struct transcript got = read_in_parallel(options, text_of(cases[i].input), 0);

            CHECK_CASE(cases[i].input, got.has_failed == cases[i].fails);
            transcript_free(&got);
        }
    }
    arena_free(&arena);
}

TEST(inspecting_names_the_fields_for_every_chunk_size)
{
    static const struct {
        const struct format *format;
        const char *input, *want;
    } cases[] = {
        { &csv_format, "1,\"a,\n\",3\n4", "c1|c2|c3|" },
        { &csv_format, "", "" },
        { &csv_with_names_format, "\xEF\xBB\xBFid,\"a \"\"b\"\"\",\r\n1,2,3", "id|a \"b\"|c3|" },
        { &csv_with_names_and_types_format, "k,v\nint,int\n", "k|v|" },
        { &csv_with_names_format, "\nk,v\n",
          "the first line is empty, so the columns cannot be counted" },
        { &csv_format, "\"k,v\n", "the input ends inside an enclosed field that opens on line 1" },
        { &csv_with_names_format, "k,v\r1,2\r3,4\r",
          "the file has line breaks, but never the line delimiter" },
    };
    struct property enclose = { .key = "enclose", .value = "\"" };
    struct read_request request = { .column_separator = TEXT(","), .properties = { &enclose, 1 } };

    for (size_t i = 0; i < COUNT(cases); i++) {
        for (request.chunk_bytes = 1; request.chunk_bytes < 30; request.chunk_bytes++) {
            struct stream *stream = stream_of_text(text_of(cases[i].input));
            struct arena arena = { 0 };
            struct buffer got = { 0 };
            struct names names = { 0 };
            struct lade_error err;
            const void *options;

            if (!cases[i].format->configure(&request, &arena, &options, &err) ||
                !cases[i].format->inspect(options, stream, NULL, &arena, &names, &err))
                buffer_add_string(&got, err.cause);
            for (size_t n = 0; n < names.count; n++)
                buffer_printf(&got, "%s|", names.items[n]);
            CHECK_TEXT(cases[i].input, buffer_finish(&got, &arena), cases[i].want);
            stream_close(stream);
            arena_free(&arena);
        }
    }
}
