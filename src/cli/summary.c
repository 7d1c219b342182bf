#include "cli/summary.h"

#include <inttypes.h>

#include "base/clock.h"
#include "cli/results.h"

#define MOST_FILES_LISTED 50

static void add_count(struct buffer *out, uint64_t count)
{
    if (count < 1000) {
        buffer_printf(out, "%" PRIu64, count);
    } else {
        add_count(out, count / 1000);
        buffer_printf(out, ",%03" PRIu64, count % 1000);
    }
}

static void add_things(struct buffer *out, uint64_t count, const char *thing)
{
    add_count(out, count);
    buffer_printf(out, " %s%s", thing, plural(count));
}

static void add_bytes(struct buffer *out, double bytes)
{
    static const char *const units[] = { "B", "kB", "MB", "GB", "TB", "PB" };
    size_t unit = 0;

    for (; bytes >= 999.5 && unit + 1 < COUNT(units); unit++)
        bytes /= 1000;
    buffer_printf(out, "%.*f %s", unit && bytes < 99.95, bytes, units[unit]);
}

static double seconds_of(int64_t micros)
{
    return (double)micros / (double)MICROS_PER_SECOND;
}

static void add_duration(struct buffer *out, double seconds)
{
    long whole = (long)seconds;

    if (seconds < 60)
        buffer_printf(out, "%.*f s", seconds < 10 ? 2 : 0, seconds);
    else if (seconds < 3600)
        buffer_printf(out, "%ld min %ld s", whole / 60, whole % 60);
    else
        buffer_printf(out, "%ld h %ld min", whole / 3600, whole / 60 % 60);
}

void progress_print(struct buffer *out, const struct load_progress *progress)
{
    double bytes = (double)progress->bytes, rate = bytes / seconds_of(MAX(progress->elapsed, 1));

    buffer_printf(out, "%s: ", progress->label);
    if (progress->table) {
        buffer_add_visible(out, text_of(progress->table), false);
        if (!progress->activity)
            buffer_printf(out, " (table %zu of %zu)", progress->tables_begun,
                          progress->table_count);
        buffer_add_string(out, ": ");
    }
    if (progress->activity) {
        buffer_add_string(out, progress->activity);
        return;
    }
    add_things(out, progress->rows, "row");
    if (!progress->bytes)
        return;
    buffer_add_string(out, ", ");
    add_bytes(out, bytes);
    if (progress->total_bytes) {
        buffer_add_string(out, " of ");
        add_bytes(out, (double)progress->total_bytes);
    }
    buffer_add_string(out, ", ");
    add_bytes(out, rate);
    buffer_add_string(out, "/s");
    if (progress->total_bytes) {
        buffer_add_string(out, ", ");
        add_duration(out, ((double)progress->total_bytes - bytes) / rate);
        buffer_add_string(out, " left");
    }
}

static void add_counts(struct buffer *out, const struct row_counts *counts, const char *loaded)
{
    add_things(out, counts->loaded, "row");
    buffer_printf(out, " %s, ", loaded);
    add_count(out, counts->filtered);
    buffer_add_string(out, " filtered, ");
    add_count(out, counts->unselected);
    buffer_add_string(out, " unselected, ");
    add_things(out, counts->altered, "value");
    buffer_add_string(out, " altered\n");
}

static void add_conflicts(struct buffer *out, const struct conflict_counts *conflicts)
{
    const struct {
        uint64_t count;
        const char *fate;
    } kinds[] = { { conflicts->merged, "merged" },
                  { conflicts->ignored, "ignored" },
                  { conflicts->rejected, "rejected" } };

    for (size_t i = 0; i < COUNT(kinds); i++) {
        if (kinds[i].count) {
            buffer_add_string(out, "  ");
            add_things(out, kinds[i].count, "row");
            buffer_printf(out, " with a key that was there already: %s\n", kinds[i].fate);
        }
    }
}

static void add_change_counts(struct buffer *out, const struct change_counts *counts)
{
    add_count(out, counts->inserted);
    buffer_add_string(out, " inserted, ");
    add_count(out, counts->updated);
    buffer_add_string(out, " updated, ");
    add_count(out, counts->deleted);
    buffer_add_string(out, " deleted, ");
    add_count(out, counts->unchanged);
    buffer_add_string(out, " unchanged\n");
}

static void add_changes(struct buffer *out, const struct load_summary *summary)
{
    const struct account *account = summary->account;
    const struct change_counts sum = account_sum_changes(account);

    for (size_t i = 0; i < account->changes.count; i++) {
        buffer_add_string(out, "  ");
        buffer_add_visible(out, text_of(account->changes.items[i].table), false);
        buffer_add_string(out, ": ");
        add_change_counts(out, &account->changes.items[i].counts);
    }
    if (account->changes.count > 1) {
        buffer_printf(out, "  in all %zu tables: ", account->changes.count);
        add_change_counts(out, &sum);
    }
    for (size_t i = 0; i < summary->plan->uncarried.count; i++) {
        buffer_add_string(out, "  not carried: ");
        buffer_add_visible(out, text_of(summary->plan->uncarried.items[i]), false);
        buffer_add_char(out, '\n');
    }
}

static void add_files(struct buffer *out, const struct account *account)
{
    for (size_t i = 0; i < MIN(account->inputs.count, MOST_FILES_LISTED); i++) {
        const struct input_account *file = &account->inputs.items[i];

        buffer_add_string(out, "  ");
        buffer_add_visible(out, text_of(file->input->name), false);
        buffer_add_string(out, ": ");
        add_counts(out, &file->counts, "good");
    }
    if (account->inputs.count > MOST_FILES_LISTED) {
        buffer_add_string(out, "  and ");
        add_things(out, account->inputs.count - MOST_FILES_LISTED, "more file");
        buffer_add_string(out, ", which --format json lists\n");
    }
}

static void add_effort(struct buffer *out, const struct load_summary *summary)
{
    buffer_add_string(out, "  ");
    if (summary->plan->input->counts_files) {
        add_things(out, summary->account->inputs.count, "file");
        buffer_add_string(out, ", ");
        add_bytes(out, (double)summary->bytes);
        buffer_add_string(out, ", ");
    }
    add_duration(out, seconds_of(summary->elapsed));
    if (summary->report) {
        buffer_add_string(out, "; report: ");
        buffer_add_visible(out, text_of(summary->report), false);
    }
    buffer_add_char(out, '\n');
}

void summary_print(struct buffer *out, const struct load_summary *summary)
{
    const struct account *account = summary->account;
    bool changed_rows = !summary->failure && !summary->is_dry_run;

    if (summary->found_nothing) {
        buffer_add_string(out, summary->plan->replay ? "no rows loaded\n" : "no new files\n");
        return;
    }
    if (summary->is_rowless && !account->counts.loaded) {
        /* The error says all that there is to say of a failure. */
        if (!summary->failure)
            buffer_printf(out, "%s: %s\n", summary->plan->label,
                          summary->skipped ? "skipped; it finished before" : "FINISHED");
        return;
    }
    buffer_printf(out, "%s: ", summary->plan->label);
    if (summary->is_queued) {
        buffer_add_string(out, "PENDING; \"lade serve\" or \"lade tick\" runs it\n");
        return;
    }
    if (summary->skipped) {
        buffer_add_string(out, "skipped; it finished before with ");
        add_counts(out, &account->counts, "loaded");
        return;
    }
    if (summary->is_dry_run)
        buffer_add_string(out, summary->failure ? "would be CANCELLED; " : "would be FINISHED; ");
    else
        buffer_add_string(out, summary->is_in_doubt ? "UNKNOWN; "
                               : summary->failure   ? "CANCELLED, nothing loaded; "
                                                    : "FINISHED; ");
    if (!summary->read_all)
        buffer_add_string(out, "until it stopped, ");
    add_counts(out, &account->counts, changed_rows ? "loaded" : "good");
    if (!summary->plan->reconciles)
        add_conflicts(out, &account->conflicts);
    else if (!summary->failure)
        add_changes(out, summary);
    if (summary->is_dry_run && summary->plan->input->counts_files)
        add_files(out, account);
    add_effort(out, summary);
}
