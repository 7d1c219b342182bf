/* How far a load has come, for its client and for other processes. */
#include "base/clock.h"
#include "load/running.h"

static struct load_progress measure(struct load *load, const char *activity)
{
    const struct row_counts *counts = &load->account.counts;
    struct load_progress progress = { .label = load->plan->label,
                                      .activity = activity,
                                      .rows =
                                          counts->loaded + counts->filtered + counts->unselected,
                                      .elapsed = clock_steady() - load->clock_at_start };

    for (size_t i = 0; i < load->plan->clauses.count; i++) {
        progress.bytes += load->feeds[i] ? load->feeds[i]->bytes_read : 0;
        progress.tables_begun += load->feeds[i] != NULL;
    }
    progress.table = load->table;
    progress.table_count = load->plan->clauses.count;
    progress.total_bytes = load->total_bytes >= progress.bytes ? load->total_bytes : 0;
    load->summary.bytes = progress.bytes;
    return progress;
}

static void publish(struct load *load, const struct load_progress *progress)
{
    struct activity *activity = lease_activity(load->lease);
    const struct account *account = &load->account;
    const char *phase = progress->activity ? progress->activity : "loading";
    size_t inputs = account->inputs.count;
    bool has_moved = progress->rows != activity->rows || progress->bytes != activity->bytes ||
                     strcmp(phase, activity->phase) != 0;

    if (has_moved)
        activity->progressed_at = clock_now();
    activity->rows = progress->rows;
    activity->bytes = progress->bytes;
    activity->total_bytes = progress->total_bytes;
    snprintf(activity->phase, sizeof activity->phase, "%s", phase);
    snprintf(activity->waits_for, sizeof activity->waits_for, "%s",
             has_moved || progress->activity ? "" : "its input");
    if (progress->table)
        snprintf(activity->file, sizeof activity->file, "table \"%s\"", progress->table);
    else if (inputs)
        snprintf(activity->file, sizeof activity->file, "%s",
                 account->inputs.items[inputs - 1].input->name);
    else if (load->feeds[0] && load->feeds[0]->files && load->feeds[0]->files->count)
        snprintf(activity->file, sizeof activity->file, "%s",
                 load->feeds[0]->files->items->entry.url);
}

void load_show_progress(struct load *load, const char *phase)
{
    struct load_progress progress = measure(load, phase);

    if (load->lease)
        publish(load, &progress);
    load->settings->on_progress(load->settings->context, &progress);
}

void load_show_table(struct load *load, size_t clause, const char *phase)
{
    if (load->plan->clauses.count > 1)
        load->table = load->plan->clauses.items[clause].table.def->name;
    load_show_progress(load, phase);
}

void load_show_wait(void *context, const char *holder)
{
    struct load *load = context;

    if (load->lease) {
        struct activity *activity = lease_activity(load->lease);

        snprintf(activity->waits_for, sizeof activity->waits_for, "%s", holder);
    }
}

void load_show_arrival(struct load *load, uint64_t bytes)
{
    load->summary.bytes = bytes;
    publish(load, &(struct load_progress){ .activity = "receiving", .bytes = bytes });
}
