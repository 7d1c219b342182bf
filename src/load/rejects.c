#include "load/rejects.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/limits.h"

#define HEADING "lade rejects 1\n"
#define INPUT_FIELDS 10
#define ROW_FIELDS 8

static void add_text(struct buffer *out, struct text text)
{
    if (!text.bytes) {
        buffer_add_string(out, "-,");
        return;
    }
    buffer_printf(out, "%zu:", text.length);
    buffer_add(out, text);
    buffer_add_char(out, ',');
}

static void add_string(struct buffer *out, const char *string)
{
    add_text(out, string ? text_of(string) : (struct text){ 0 });
}

static void add_number(struct buffer *out, uint64_t number)
{
    char digits[24];

    add_text(out, (struct text){ digits, (size_t)sprintf(digits, "%" PRIu64, number) });
}

static bool can_frame(const struct input *input)
{
    return input->format && input->format->frame_record;
}

static const char *framed_as(const struct input *input)
{
    const struct format *format = input->format;

    if (!can_frame(input))
        return NULL;
    return format->rejects_format ? format->rejects_format->name : format->name;
}

static void describe_input(struct reject_log *log, const struct input_account *account)
{
    const struct input *input = log->input = account->input;
    const struct clause_plan *clause = log->clause;
    size_t value_count = clause->input.files ? clause->input.files->path_columns.count : 0;
    bool uses_name =
        clause->input.files && clause->fields_used[clause->input.fields.count - ORIGIN_FIELDS];
    struct buffer *out = &log->record, head = { 0 }, kinship = { 0 };

    if (input->head.length)
        buffer_add(&head, input->head);
    else if (can_frame(input))
        input->format->frame_file(input->options, &head);
    add_number(&kinship, clause->number);
    add_string(&kinship, framed_as(input));
    add_string(&kinship, uses_name ? input->origin.name : NULL);
    buffer_add(&kinship, input->head);
    for (size_t i = 0; i < value_count; i++)
        add_text(&kinship, input->origin.path_values[i]);

    add_string(out, "F");
    add_string(out, input->name);
    add_string(out, account->table);
    add_number(out, clause->number);
    add_string(out, framed_as(input));
    add_text(out, buffer_text(&head));
    add_string(out, input->origin.name);
    add_string(out, input->origin.url);
    add_string(out, input->origin.version);
    add_text(out, buffer_text(&kinship));
    add_number(out, value_count);
    for (size_t i = 0; i < value_count; i++)
        add_text(out, input->origin.path_values[i]);
    buffer_free(&head);
    buffer_free(&kinship);
}

static void describe_row(struct reject_log *log, const struct reject *reject)
{
    struct buffer *out = &log->record;

    log->before.length = log->after.length = 0;
    if (can_frame(log->input))
        log->input->format->frame_record(log->input->options, reject->origin.raw, &log->before,
                                         &log->after);
    add_string(out, "R");
    add_number(out, reject->origin.line);
    add_text(out, reject->origin.raw);
    add_string(out, reject->column);
    add_text(out, reject->value);
    add_string(out, reject->reason);
    add_string(out, reject->hint);
    add_text(out, buffer_text(&log->before));
    add_text(out, buffer_text(&log->after));
}

void reject_log_add(void *context, const struct input_account *input, const struct reject *reject)
{
    struct reject_log *log = context;

    if (log->failure || log->is_full)
        return;
    log->record.length = 0;
    buffer_add_string(&log->record, log->file ? "" : HEADING);
    if (input->input != log->input)
        describe_input(log, input);
    describe_row(log, reject);
    log->bytes += log->record.length;
    log->is_full = log->bytes > log->most_bytes;
    if (log->is_full)
        return;
    if ((log->file || (log->file = fopen(log->path, "we"))) &&
        fwrite(log->record.bytes, log->record.length, 1, log->file) == 1)
        log->kept++;
    else
        log->failure = errno;
}

bool reject_log_sync(struct reject_log *log, struct lade_error *err)
{
    if (!log->failure && log->file && (fflush(log->file) != 0 || fdatasync(fileno(log->file)) != 0))
        log->failure = errno;
    errno = log->failure;
    return !log->failure || error_errno(err, "cannot keep the rejected rows in \"%s\"", log->path);
}

void reject_log_close(struct reject_log *log)
{
    if (log->file)
        fclose(log->file);
    buffer_free(&log->record);
    buffer_free(&log->before);
    buffer_free(&log->after);
    *log = (struct reject_log){ 0 };
}

/* Each ends in a NUL. False at the end, which a load that was killed may have left anywhere. */
static bool read_fields(FILE *file, struct arena *arena, struct text *fields, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        unsigned length;
        int first = getc(file);

        fields[i] = (struct text){ 0 };
        if (first != '-') {
            if (ungetc(first, file) == EOF || fscanf(file, "%10u", &length) != 1 ||
                getc(file) != ':')
                return false;
            char *bytes = arena_zeroed(arena, (size_t)length + 1);

            fields[i] = (struct text){ bytes, fread(bytes, 1, length, file) };
        }
        if (getc(file) != ',')
            return false;
    }
    return true;
}

static uint64_t number_of(struct text field)
{
    return field.bytes ? strtoull(field.bytes, NULL, 10) : 0;
}

static const struct kept_input *read_input(FILE *file, struct arena *arena)
{
    struct kept_input *input = ARENA_NEW(arena, struct kept_input);
    struct text field[INPUT_FIELDS];

    if (!read_fields(file, arena, field, INPUT_FIELDS))
        return NULL;
    size_t count = MIN(number_of(field[9]), MAX_COLUMNS);
    struct text *values = ARENA_ARRAY(arena, struct text, count);

    *input =
        (struct kept_input){ .name = field[0].bytes,
                             .table = field[1].bytes,
                             .clause = number_of(field[2]),
                             .format = field[3].bytes,
                             .head = field[4],
                             .origin = { field[5].bytes, field[6].bytes, field[7].bytes, values },
                             .kinship = field[8].bytes,
                             .path_value_count = count };
    return read_fields(file, arena, values, count) ? input : NULL;
}

static bool read_row(FILE *file, struct arena *arena, struct arena *scratch,
                     struct kept_reject *row)
{
    struct text field[ROW_FIELDS];

    if (!read_fields(file, scratch, field, 1))
        return false;
    if (text_equal(field[0], TEXT("F")))
        return (row->input = read_input(file, arena)) && read_row(file, arena, scratch, row);
    if (!row->input || !read_fields(file, scratch, field, ROW_FIELDS))
        return false;
    row->reject = (struct reject){ { number_of(field[0]), field[1] },
                                   field[2].bytes,
                                   field[3],
                                   field[4].bytes,
                                   .hint = field[5].bytes };
    row->before = field[6];
    row->after = field[7];
    return true;
}

bool rejects_read(const char *path, struct arena *arena,
                  bool (*visit)(void *context, const struct kept_reject *reject,
                                struct lade_error *err),
                  void *context, struct lade_error *err)
{
    FILE *file = fopen(path, "re");
    struct kept_reject row = { 0 };
    struct arena scratch = { 0 };
    char heading[sizeof HEADING];
    bool ok = true;

    if (!file)
        return errno == ENOENT || error_errno(err, "cannot read \"%s\"", path);
    if (fgets(heading, sizeof heading, file) && strcmp(heading, HEADING) != 0)
        ok = error_set(err, ERROR_UNSUPPORTED, "\"%s\" has a format that this lade does not know",
                       path);
    for (; ok && read_row(file, arena, &scratch, &row); arena_free(&scratch))
        ok = visit(context, &row, err);
    ok = ok && (!ferror(file) || error_errno(err, "cannot read \"%s\"", path));
    arena_free(&scratch);
    fclose(file);
    return ok;
}
