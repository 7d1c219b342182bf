#include "load/report.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/utf8.h"
#include "load/rejects.h"
#include "types/calendar.h"

#define REPORT_FORMAT 1
/* Of a rejected value or record. The reject log has the whole of it. */
#define LONGEST_QUOTE (64 * KiB)

static void add_key(struct buffer *out, const char *key)
{
    bool is_first = out->length && out->bytes[out->length - 1] == '{';

    buffer_printf(out, "%s\"%s\":", is_first ? "" : ",", key);
}

static void add_text(struct buffer *out, const char *key, struct text text)
{
    size_t length = MIN(text.length, LONGEST_QUOTE);

    while (length && length < text.length && utf8_is_continuation(text.bytes[length]))
        length--;
    add_key(out, key);
    if (text.bytes)
        buffer_add_json(out, text_slice(text, 0, length));
    else
        buffer_add_string(out, "null");
}

static void add_string(struct buffer *out, const char *key, const char *string)
{
    add_text(out, key, string ? text_of(string) : (struct text){ 0 });
}

static void add_number(struct buffer *out, const char *key, uint64_t number)
{
    add_key(out, key);
    buffer_printf(out, "%" PRIu64, number);
}

static void add_bool(struct buffer *out, const char *key, bool value)
{
    add_key(out, key);
    buffer_add_string(out, value ? "true" : "false");
}

static void add_instant(struct buffer *out, const char *key, int64_t instant)
{
    add_key(out, key);
    buffer_add_char(out, '"');
    instant_print(out, instant);
    buffer_add_char(out, '"');
}

static void add_counts(struct buffer *out, const struct row_counts *counts)
{
    add_number(out, "read_rows", counts->loaded + counts->filtered + counts->unselected);
    add_number(out, "loaded_rows", counts->loaded);
    add_number(out, "filtered_rows", counts->filtered);
    add_number(out, "unselected_rows", counts->unselected);
    add_number(out, "altered_values", counts->altered);
}

static void add_outcome(struct buffer *out, const struct load_summary *summary)
{
    const struct conflict_counts *conflicts = &summary->account->conflicts;

    add_string(out, "label", summary->found_nothing ? NULL : summary->plan->label);
    add_string(out, "database", summary->plan->database);
    add_string(out, "state",
               summary->is_queued     ? "PENDING"
               : summary->is_in_doubt ? "UNKNOWN"
               : summary->failure     ? "CANCELLED"
               : summary->is_prepared ? "PREPARED"
                                      : "FINISHED");
    /* Room for the longest state that may take its place. */
    buffer_add_string(out, summary->is_prepared ? " " : "");
    add_counts(out, &summary->account->counts);
    add_number(out, "merged_keys", conflicts->merged);
    add_number(out, "ignored_keys", conflicts->ignored);
    add_number(out, "rejected_keys", conflicts->rejected);
    add_number(out, "bytes", summary->bytes);
    add_number(out, "milliseconds", (uint64_t)(summary->elapsed / MICROS_PER_MILLI));
    add_bool(out, "read_all", summary->read_all);
    if (summary->failure) {
        add_key(out, "error");
        buffer_add_char(out, '{');
        add_string(out, "cause", summary->failure->cause);
        add_string(out, "place", summary->failure->place);
        add_string(out, "hint", summary->failure->hint);
        buffer_add_char(out, '}');
    }
}

static void add_change_counts(struct buffer *out, const struct change_counts *counts)
{
    add_number(out, "inserted_rows", counts->inserted);
    add_number(out, "updated_rows", counts->updated);
    add_number(out, "deleted_rows", counts->deleted);
    add_number(out, "unchanged_rows", counts->unchanged);
}

static void add_changes(struct buffer *out, const struct load_summary *summary)
{
    const struct account *account = summary->account;
    const struct change_counts sum = account_sum_changes(account);
    const struct names *uncarried = &summary->plan->uncarried;

    if (!account->changes.count)
        return;
    add_change_counts(out, &sum);
    buffer_add_string(out, ",\"tables\":{");
    for (size_t i = 0; i < account->changes.count; i++) {
        buffer_add_string(out, i ? "," : "");
        buffer_add_json(out, text_of(account->changes.items[i].table));
        buffer_add_string(out, ":{");
        add_change_counts(out, &account->changes.items[i].counts);
        buffer_add_char(out, '}');
    }
    buffer_add_string(out, "},\"not_carried\":[");
    for (size_t i = 0; i < uncarried->count; i++) {
        buffer_add_string(out, i ? "," : "");
        buffer_add_json(out, text_of(uncarried->items[i]));
    }
    buffer_add_char(out, ']');
}

static void add_file(struct buffer *out, const struct input_account *file)
{
    buffer_add_char(out, '{');
    add_string(out, "file", file->input->name);
    add_string(out, "table", file->table);
    if (file->input->size != SIZE_UNKNOWN)
        add_number(out, "bytes", file->input->size);
    add_counts(out, &file->counts);
    buffer_add_char(out, '}');
}

static void add_altered(struct buffer *out, const struct column_account *column)
{
    buffer_add_char(out, '{');
    add_string(out, "table", column->table);
    add_string(out, column->altered.is_filter ? "clause" : "column", column->altered.subject);
    add_number(out, "count", column->altered.count);
    add_string(out, "file", column->input->name);
    add_number(out, "line", column->altered.line);
    add_text(out, "value", column->altered.value);
    add_string(out, "reason", column->altered.reason);
    buffer_add_char(out, '}');
}

void summary_print_json(struct buffer *out, const struct load_summary *summary)
{
    const struct account *account = summary->account;

    buffer_add_char(out, '{');
    add_outcome(out, summary);
    add_changes(out, summary);
    add_bool(out, "skipped", summary->skipped);
    add_string(out, "report", summary->report);
    /* A dry run writes no report, so this is the one place to see what matched. */
    if (summary->is_dry_run) {
        buffer_add_string(out, ",\"files\":[");
        for (size_t i = 0; i < account->inputs.count; i++) {
            buffer_add_string(out, i ? "," : "");
            add_file(out, &account->inputs.items[i]);
        }
        buffer_add_char(out, ']');
    }
    buffer_add_char(out, '}');
}

/* How long a load that has been stopped goes on copying its rejects into the report. */
#define REJECTS_GRACE_MICROS (400 * MICROS_PER_MILLI)

struct report {
    FILE *file;
    struct buffer line;
    uint64_t rejects;
    const struct cancel *cancel;
    bool is_cut_short;
    int failure; /* the errno of the first write that failed */
};

static void write_line(struct report *report)
{
    struct text line = buffer_text(&report->line);

    if (!report->failure && fwrite(line.bytes, 1, line.length, report->file) != line.length)
        report->failure = errno;
    report->line.length = 0;
}

static bool write_reject(void *context, const struct kept_reject *kept, struct lade_error *err)
{
    const struct reject *reject = &kept->reject;
    struct report *report = context;
    struct buffer *out = &report->line;

    report->is_cut_short = !cancel_check(report->cancel, err);
    if (report->is_cut_short)
        return false;
    buffer_add_string(out, report->rejects++ ? ",\n{" : "\n{");
    add_string(out, "file", kept->input->name);
    add_number(out, "line", reject->origin.line);
    add_string(out, "table", kept->input->table);
    add_string(out, "column", reject->column);
    add_text(out, "value", reject->value);
    add_string(out, "reason", reject->reason);
    add_text(out, "record", reject->origin.raw);
    buffer_add_char(out, '}');
    write_line(report);
    return true;
}

static void write_totals(struct report *report, const struct load_summary *summary)
{
    const struct account *account = summary->account;
    struct buffer *out = &report->line;

    buffer_add_char(out, '{');
    add_number(out, "format", REPORT_FORMAT);
    add_outcome(out, summary);
    add_changes(out, summary);
    add_string(out, "user", summary->plan->user);
    add_string(out, "comment", summary->plan->comment);
    add_instant(out, "started_at", summary->started_at);
    add_instant(out, "ended_at", summary->started_at + summary->elapsed);
    add_string(out, "time_zone", zone_name(summary->plan->environment.zone));
    buffer_add_string(out, ",\n\"files\":[");
    for (size_t i = 0; i < account->inputs.count; i++, paged_pass(1)) {
        buffer_add_string(out, i ? ",\n" : "\n");
        add_file(out, &account->inputs.items[i]);
        write_line(report);
    }
    buffer_add_string(out, "],\n\"altered\":[");
    for (size_t i = 0; i < account->columns.count; i++) {
        buffer_add_string(out, i ? ",\n" : "\n");
        add_altered(out, &account->columns.items[i]);
    }
    buffer_add_string(out, "],\n\"warnings\":[");
    for (size_t i = 0; i < summary->warnings.count; i++) {
        buffer_add_string(out, i ? ",\n" : "\n");
        buffer_add_json(out, text_of(summary->warnings.items[i]));
    }
    buffer_add_string(out, "],\n\"rejects\":[");
}

bool report_write(const char *path, const struct load_summary *summary, const char *rejects,
                  const struct cancel *cancel, struct lade_error *err)
{
    struct grace grace;
    struct arena arena = { 0 };
    const char *draft = arena_printf(&arena, "%s.draft", path);
    struct report report = { .file = fopen(draft, "we"),
                             .cancel = grace_start(&grace, cancel, REJECTS_GRACE_MICROS) };
    bool ok = report.file || error_errno(err, "cannot write the report \"%s\"", path);

    if (ok) {
        write_totals(&report, summary);
        ok = rejects_read(rejects, &arena, write_reject, &report, err) || report.is_cut_short;
        buffer_add_string(&report.line,
                          report.is_cut_short ? "],\n\"rejects_cut_short\":true}\n" : "]}\n");
        write_line(&report);
        if (fclose(report.file) != 0 || (ok && !report.failure && rename(draft, path) != 0))
            report.failure = errno;
        errno = report.failure;
        ok = ok && (!report.failure || error_errno(err, "cannot write the report \"%s\"", path));
    }
    if (!ok)
        unlink(draft);
    buffer_free(&report.line);
    arena_free(&arena);
    return ok;
}

void report_restate(const char *path, const char *state)
{
    static const char key[] = "\"state\":", prepared[] = "\"state\":\"PREPARED\" ";
    FILE *file = fopen(path, "r+e");
    char head[2048];
    const char *at = file && fgets(head, sizeof head, file) ? strstr(head, prepared) : NULL;

    if (at && fseek(file, at - head, SEEK_SET) == 0)
        fprintf(file, "%s\"%s\"", key, state);
    if (file)
        fclose(file);
}
