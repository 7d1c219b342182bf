#include "load/rowless.h"

#include <assert.h>

#include "base/clock.h"
#include "catalog/label.h"
#include "load/commit.h"
#include "load/recovery.h"
#include "load/report.h"
#include "load/running.h"

#define MOST_TRIES 5

/* It must not move. */
struct attempt {
    struct commit base;
    struct arena arena;
    const struct load_settings *settings;
    struct input_methods input;
    struct load_plan plan;
    struct account account;
    struct history_entry entry;
    struct load_summary summary;
    struct lease *lease;
    const struct rowless_work *work;
    bool must_run_alone;
};

static void attempt_open(struct attempt *self, const struct rowless_run *run,
                         const struct load_settings *settings)
{
    *self = (struct attempt){ .settings = settings, .input.history_kind = run->kind };
    self->plan = (struct load_plan){ &self->input, .database = run->database, .label = run->label,
                                     .user = run->user, .environment.zone = run->zone };
    self->entry = (struct history_entry){ .task = settings->task,
                                          .database = run->database,
                                          .label = run->label,
                                          .attempt = label_generate(&self->arena, ""),
                                          .user = run->user,
                                          .kind = run->kind,
                                          .statement = run->statement,
                                          .terms = "",
                                          .zone = zone_name(run->zone),
                                          .table = run->table,
                                          .created_at = run->started_at,
                                          .started_at = run->started_at };
    self->summary = (struct load_summary){ &self->plan, &self->account, .is_rowless = true,
                                           .started_at = run->started_at };
    self->summary.is_dry_run = home_is_dry_run(catalog_home(settings->catalog));
}

static bool attempt_start(struct attempt *self, struct lade_error *err)
{
    if (!history_start(catalog_home(self->settings->catalog), &self->entry, &self->arena,
                       &self->lease, err))
        return false;
    self->summary.entry = &self->entry;
    return true;
}

/* The outcome stands by now, so trouble with the home is only a warning. */
static void record_end(struct attempt *self)
{
    struct home *home = catalog_home(self->settings->catalog);
    const char *report = history_file(home, &self->entry, REPORT_SUFFIX, &self->arena);
    const char *rejects = history_file(home, &self->entry, REJECTS_SUFFIX, &self->arena);
    struct lade_error trouble;

    if (report_write(report, &self->summary, rejects, self->settings->cancel, &trouble))
        self->summary.report = report;
    history_set_outcome(&self->entry, self->summary.failure);
    /* One in doubt stays as an orphan, for the next look to settle. */
    if (self->summary.is_in_doubt || load_conclude_in_home(home, &self->entry, &trouble))
        return;
    const char *warning = arena_string(&self->arena, trouble.cause);

    *LIST_PUSH(&self->arena, &self->summary.warnings) = warning;
}

static void attempt_end(struct attempt *self, const struct lade_error *failure)
{
    self->summary.failure = failure;
    self->summary.read_all = !failure;
    self->summary.elapsed = MAX(clock_now() - self->summary.started_at, 0);
    if (self->lease)
        record_end(self);
    self->settings->on_end(self->settings->context, &self->summary);
    lease_release(self->lease);
    arena_free(&self->arena);
}

/* It comes before the label, since a statement that commits by itself must not commit that too. */
static bool do_work(struct commit *commit, struct txn *txn, struct lade_error *err)
{
    struct attempt *self = (struct attempt *)commit;

    return self->work->run(self->work->context, txn, &self->must_run_alone, err);
}

static bool note_time(struct commit *commit, struct txn *txn, struct lade_error *err)
{
    (void)txn, (void)err;
    commit->label.finished_at = clock_now();
    return true;
}

static bool commit_work(struct attempt *self, struct lade_error *err)
{
    const struct load_settings *settings = self->settings;
    enum commit_outcome outcome;
    struct target *target;
    unsigned tries = 0;

    if (!catalog_target(settings->catalog, self->entry.database, &target, err))
        return false;
    do
        outcome = commit_run(target, &self->base, settings->cancel, err);
    while (outcome == COMMIT_FAILED && err->code == ERROR_ABORTED && ++tries < MOST_TRIES);
    if (self->must_run_alone) {
        assert(outcome == COMMIT_FAILED);
        if (!self->work->run_alone(self->work->context, target, err))
            return error_hint(err, "It cannot run in a transaction, so part of it may have taken "
                                   "effect. Look at that before it runs again.");
        self->base.hold = NULL;
        outcome = commit_run(target, &self->base, settings->cancel, err);
    }
    if (outcome != COMMIT_IN_DOUBT)
        return outcome == COMMIT_DONE;

    struct label_record record = { 0 };
    struct lade_error trouble;

    self->summary.is_in_doubt =
        !attempt_settle(target, &self->entry, settings->cancel, &self->arena, &record, &trouble);
    return record.label != NULL;
}

bool rowless_commit(const struct rowless_run *run, const struct rowless_work *work,
                    const struct load_settings *settings, struct lade_error *err)
{
    struct attempt self;

    attempt_open(&self, run, settings);
    self.work = work;
    self.base = (struct commit){ { run->label, self.entry.attempt, .digest = run->digest },
                                 do_work,
                                 note_time,
                                 .cancel = settings->cancel };
    recover_for_label(settings->catalog, run->database, run->label, settings->cancel);
    const bool ok = attempt_start(&self, err) && commit_work(&self, err);

    if (!ok)
        error_add_place(err, "load \"%s\"", run->label);
    attempt_end(&self, ok ? NULL : err);
    return ok;
}

void rowless_record(const struct rowless_run *run, const struct lade_error *failure,
                    const struct load_settings *settings)
{
    struct home *home = catalog_home(settings->catalog);
    const struct cancel no_wait = { .deadline = clock_steady() };
    /* Once its time is up it must end, and the home may be what it has waited for. */
    const bool is_late = failure && failure->code == ERROR_TIMEOUT;
    const struct cancel *heeded = home_heed(home, is_late ? &no_wait : settings->cancel);
    struct lade_error only_shown;
    struct attempt self;

    attempt_open(&self, run, settings);
    if (home_exists(home) && !home_is_dry_run(home))
        attempt_start(&self, &only_shown);
    attempt_end(&self, failure);
    home_heed(home, heeded);
}

void rowless_show(const struct rowless_run *run, const struct lade_error *failure,
                  const struct load_settings *settings)
{
    struct attempt self;

    attempt_open(&self, run, settings);
    attempt_end(&self, failure);
}

void rowless_show_skipped(const struct rowless_run *run, const struct row_counts *counts,
                          const struct load_settings *settings)
{
    struct attempt self;

    attempt_open(&self, run, settings);
    self.account.counts = *counts;
    self.summary.skipped = true;
    attempt_end(&self, NULL);
}
