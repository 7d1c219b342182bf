/* What the home and the client learn of an attempt: its history entry, warnings and report. */
#include <assert.h>
#include <inttypes.h>

#include "base/clock.h"
#include "catalog/label.h"
#include "home/settings.h"
#include "home/sharing.h"
#include "load/report.h"
#include "load/running.h"
#include "types/calendar.h"

/* For the history, which counts a load for each of its tables. */
static const char *describe_tables(struct load *load)
{
    const struct load_plan *plan = load->plan;
    const struct account *account = &load->account;
    struct names tables = { 0 };
    struct buffer json = { 0 };

    for (size_t i = 0; plan->clauses.count > 1 && i < plan->clauses.count; i++)
        if (names_find(&tables, plan->clauses.items[i].table.def->name) == NOT_FOUND)
            *LIST_PUSH(&load->arena, &tables) = plan->clauses.items[i].table.def->name;
    if (tables.count < 2)
        return NULL;
    struct row_counts *counts = ARENA_ARRAY(&load->arena, struct row_counts, tables.count);

    for (size_t i = 0; i < account->inputs.count; i++) {
        const struct input_account *input = &account->inputs.items[i];
        const size_t table = names_find(&tables, input->table);

        assert(table != NOT_FOUND);
        counts[table].loaded += input->counts.loaded;
        counts[table].filtered += input->counts.filtered;
    }
    for (size_t i = 0; i < tables.count; i++) {
        buffer_add_char(&json, i ? ',' : '{');
        buffer_add_json(&json, text_of(tables.items[i]));
        buffer_printf(&json, ":[%" PRIu64 ",%" PRIu64 "]", counts[i].loaded, counts[i].filtered);
    }
    buffer_add_char(&json, '}');
    return buffer_finish(&json, &load->arena).bytes;
}

void load_describe_attempt(struct load *load)
{
    const struct load_plan *plan = load->plan;
    const int64_t now = clock_now();

    load->entry = (struct history_entry){ .database = plan->database,
                                          .label = plan->label,
                                          .attempt = label_generate(&load->arena, ""),
                                          .task = load->settings->task,
                                          .user = plan->user,
                                          .kind = plan->input->history_kind,
                                          .statement = plan->statement,
                                          .comment = plan->comment,
                                          .terms = load_options_terms(&plan->options, &load->arena),
                                          .zone = zone_name(plan->environment.zone),
                                          .table = plan->clauses.items->table.def->name,
                                          .tables = describe_tables(load),
                                          .job = load->settings->job,
                                          .created_at = now,
                                          .started_at = now };
    if (plan->input->describe)
        plan->input->describe(load, &load->entry);
}

static void explain_failure(const struct load *load, struct lade_error *err)
{
    if (load->summary.is_in_doubt) {
        const struct lade_error cause = *err;

        error_set(err, cause.code, "whether the load committed is not known yet: %s", cause.cause);
        error_hint(err, "\"lade status\" tells once the target answers. To run it again is safe "
                        "under the same label, which cannot load twice.");
    } else if (err->code == ERROR_CANCELLED && !load->summary.is_split) {
        error_set(err, ERROR_CANCELLED, "%s: the load was rolled back",
                  load->lease && *lease_cancellation(load->lease) ? "cancelled by CANCEL LOAD"
                                                                  : "interrupted");
        error_hint(err, "Nothing was loaded, and the label is free for another run.");
    } else if (err->code == ERROR_TIMEOUT && clock_steady() >= load->cancel.deadline) {
        error_set(err, ERROR_TIMEOUT, "the load was %s after %" PRId64 " seconds",
                  load->summary.is_split ? "stopped" : "rolled back",
                  load->plan->options.timeout_seconds);
        error_hint(err, "Allow more with %s.", load->plan->input->timeout_setting);
    }
    error_add_place(err, "load \"%s\"", load->plan->label);
}

static void warn(struct load *load, const char *warning)
{
    warning = arena_string(&load->arena, warning);
    *LIST_PUSH(&load->arena, &load->summary.warnings) = warning;
}

static void warn_of_all(struct load *load, const struct warnings *warnings)
{
    for (size_t i = 0; i < warnings->lines.count; i++)
        warn(load, warnings->lines.items[i]);
}

static void warn_of_diverted_rows(struct load *load)
{
    const uint64_t rows = load->account.conflicts.diverted;

    if (rows && !load->summary.failure)
        warn(load, arena_printf(&load->arena,
                                "a trigger or rule took %" PRIu64 " of the loaded rows, which the "
                                "table itself did not store; check that it kept them elsewhere",
                                rows));
}

static void gather_warnings(struct load *load)
{
    const struct input_methods *input = load->plan->input;
    const char *of_input = input->warning ? input->warning(load) : NULL;

    if (of_input)
        warn(load, of_input);
    for (size_t i = 0; i < load->plan->clauses.count; i++)
        if (load->feeds[i])
            warn_of_all(load, &load->feeds[i]->warnings);
    warn_of_all(load, &load->input_warnings);
    for (size_t i = 0; i < load->account.warnings.count; i++)
        warn(load, load->account.warnings.items[i]);
    for (size_t i = 0; !load->summary.failure && i < load->altered.warnings.count; i++)
        warn(load, load->altered.warnings.items[i]);
    warn_of_diverted_rows(load);
    if (load->rejects.is_full)
        warn(load, arena_printf(&load->arena,
                                "only the first %" PRIu64
                                " filtered rows are kept; raise \"max_reject_bytes\" to keep more",
                                load->rejects.kept));
}

bool load_conclude_in_home(struct home *home, const struct history_entry *entry,
                           struct lade_error *err)
{
    struct arena arena = { 0 };
    struct home_settings settings;
    const bool ok =
        history_conclude(home, entry, err) && home_read_settings(home, &arena, &settings, err) &&
        history_prune(home, entry->ended_at, settings.history_days * MICROS_PER_DAY, err);

    arena_free(&arena);
    return ok;
}

static bool conclude_in_home(struct home *home, void *entry, struct lade_error *err)
{
    return load_conclude_in_home(home, entry, err);
}

bool load_enter_outcome(struct load *load, struct lade_error *err)
{
    struct history_entry *entry = &load->entry;

    history_set_outcome(entry, load->summary.failure);
    if (load->summary.is_prepared)
        entry->state = LOAD_PREPARED;
    entry->counts = load->account.counts;
    entry->files = load->plan->input->counts_files ? load->account.inputs.count : 0;
    entry->tables = describe_tables(load);
    entry->bytes = load->summary.bytes;
    return home_write_shared(load->home, conclude_in_home, entry, err);
}

/* The outcome stands by now, so trouble with the home is only a warning. */
static void record_end(struct load *load)
{
    const struct lade_error *failure = load->summary.failure;
    const char *report = history_file(load->home, &load->entry, REPORT_SUFFIX, &load->arena);
    struct lade_error trouble;

    /* Its parts have entries of their own. */
    if (load->summary.found_nothing ||
        (load->summary.is_split && (!failure || failure->code == ERROR_DATA))) {
        if (!history_discard(load->home, &load->entry, &trouble))
            warn(load, trouble.cause);
        return;
    }
    reject_log_sync(&load->rejects, &trouble);
    if (report_write(report, &load->summary,
                     history_file(load->home, &load->entry, REJECTS_SUFFIX, &load->arena),
                     &load->cancel, &trouble))
        load->summary.report = report;
    else
        warn(load, trouble.cause);
    /* One in doubt stays as an orphan, for the next look to settle. */
    if (!load->summary.is_in_doubt && !load->summary.is_prepared &&
        !load_enter_outcome(load, &trouble))
        warn(load, trouble.cause);
}

static bool start_in_home(struct home *home, void *context, struct lade_error *err)
{
    struct load *load = context;

    return history_start(home, &load->entry, &load->arena, &load->lease, err);
}

bool load_start_attempt(struct load *load, struct lade_error *err)
{
    const bool is_listed = !load->summary.is_dry_run && !load->plan->is_unlisted;

    if (is_listed && !home_write_shared(load->home, start_in_home, load, err))
        return false;
    load->cancel.from_outside = load->lease ? lease_cancellation(load->lease) : NULL;
    load->summary.entry = &load->entry;
    return true;
}

bool load_end_attempt(struct load *load, bool ok, struct lade_error *err)
{
    if (!ok) {
        explain_failure(load, err);
        load->summary.failure = err;
    }
    load->summary.elapsed = clock_steady() - load->clock_at_start;
    gather_warnings(load);
    if (load->lease)
        record_end(load);
    load->settings->on_end(load->settings->context, &load->summary);
    return ok;
}
