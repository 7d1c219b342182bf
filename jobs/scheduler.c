#include "jobs/scheduler.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "catalog/label.h"
#include "home/settings.h"
#include "jobs/crew.h"
#include "jobs/outcome.h"
#include "jobs/routine/runner.h"
#include "jobs/schedule.h"
#include "jobs/streaming/claim.h"
#include "load/recovery.h"
#include "load/two_phase.h"

#define ROUND_MICROS (250 * MICROS_PER_MILLI)
#define REAP_MICROS (5 * MICROS_PER_MILLI)
#define TROUBLE_MICROS (5 * MICROS_PER_SECOND)
#define LAST_RECOVERY_MICROS (300 * MICROS_PER_MILLI)
#define CLOCK_CHECK_MICROS (10 * MICROS_PER_SECOND)

struct scheduler {
    const struct scheduler_settings *settings;
    struct home *home;
    int64_t started_at, clock_checked_at;
    int64_t clock_offset; /* from the steady clock; it changes when the clock jumps */
    struct crew *crew;
    unsigned failures;
};

static char **arguments_for(const struct names *worker, const char *work, struct arena *arena)
{
    char **arguments = ARENA_ARRAY(arena, char *, worker->count + 2);

    for (size_t i = 0; i <= worker->count; i++) {
        const char *argument = i < worker->count ? worker->items[i] : work;

        arguments[i] = arena_copy(arena, argument, strlen(argument) + 1);
    }
    return arguments;
}

static bool start_worker(struct scheduler *self, const char *work, struct lease *lease,
                         struct arena *arena, struct lade_error *err)
{
    return crew_start_worker(self->crew, arguments_for(&self->settings->worker, work, arena), lease,
                             err);
}

typedef bool job_claim(struct home *home, int64_t *id, struct lease **lease,
                       struct lade_error *err);

static bool start_runners(struct scheduler *self, job_claim *claim, const char *prefix,
                          struct arena *arena, struct lade_error *err)
{
    while (crew_size(self->crew) < MOST_WORKERS) {
        struct lease *lease = NULL;
        int64_t id;

        if (!claim(self->home, &id, &lease, err))
            return false;
        if (!id)
            break;
        if (!start_worker(self, arena_printf(arena, "%s%" PRId64, prefix, id), lease, arena, err))
            return false;
    }
    return true;
}

/* Clients see the home that is at the path now, so its jobs are the ones to run. */
static bool follow_home(struct scheduler *self, struct lade_error *err)
{
    if (!home_has_moved(self->home))
        return true;
    crew_dismiss(self->crew);
    return home_reopen(self->home, err);
}

static bool check_clock(struct scheduler *self, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct names rewound = { 0 };

    if (llabs(clock_now() - self->clock_checked_at) < CLOCK_CHECK_MICROS)
        return true;
    self->clock_checked_at = clock_now();
    bool ok = jobs_rewind(self->home, &arena, &rewound, err);

    for (size_t i = 0; i < rewound.count; i++)
        self->settings->on_warning(arena_printf(
            &arena, "the clock has gone back, so job \"%s\" goes on from the present time",
            rewound.items[i]));
    arena_free(&arena);
    return ok;
}

static bool expire_transactions(struct scheduler *self, struct lade_error *err)
{
    int64_t now = clock_now(), offset = now - clock_steady();
    bool has_jumped = llabs(offset - self->clock_offset) > CLOCK_CHECK_MICROS;

    self->clock_offset = offset;
    return transactions_expire(self->home, now, has_jumped, self->settings->cancel, err);
}

static bool play_round(struct scheduler *self, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct home_settings settings;

    if (!follow_home(self, err) || !check_clock(self, err))
        return false;
    bool ok =
        tasks_recover(self->home, self->settings->cancel, &self->failures, err) &&
        jobs_queue_due(self->home, self->settings->stays ? clock_now() : self->started_at, err) &&
        home_read_settings(self->home, &arena, &settings, err);

    for (int64_t task = 1; ok && task && crew_size(self->crew) < MOST_WORKERS;) {
        struct lease *lease = NULL;

        ok = queue_claim(self->home, settings.max_running_jobs, label_generate(&arena, ""), &task,
                         &lease, err) &&
             (!task || start_worker(self, arena_digits(&arena, task), lease, &arena, err));
    }
    if (ok && self->settings->stays)
        ok = start_runners(self, routine_claim, ROUTINE_WORK, &arena, err) &&
             start_runners(self, streaming_claim, STREAMING_WORK, &arena, err);
    arena_free(&arena);
    return ok && expire_transactions(self, err);
}

static void rest(struct scheduler *self, int64_t micros)
{
    struct lade_error seen_by_the_loop;

    for (int64_t end = clock_steady() + micros;
         !crew_reap(self->crew, &self->failures) && clock_steady() < end;)
        if (!cancel_sleep(self->settings->cancel, crew_size(self->crew) ? REAP_MICROS : micros,
                          &seen_by_the_loop))
            return;
}

/* The server before this one may have been killed in the middle of its loads. */
static void recover_loads(struct scheduler *self)
{
    struct catalog *catalog = catalog_open(self->home);

    recover_orphans_briefly(catalog, NULL, self->settings->cancel);
    catalog_close(catalog);
}

/* What is left of a worker that had to be killed is recorded now, if that is quick. */
static void shut_down(struct scheduler *self)
{
    const bool had_workers = crew_size(self->crew);
    struct lade_error left_to_the_next;

    crew_dismiss(self->crew);
    while (crew_size(self->crew))
        if (!crew_reap(self->crew, &self->failures))
            usleep(REAP_MICROS);
    crew_close(self->crew);

    const struct cancel brief = { .deadline = clock_steady() + LAST_RECOVERY_MICROS };

    home_heed(self->home, &brief);
    if (had_workers)
        tasks_recover(self->home, &brief, &self->failures, &left_to_the_next);
    home_heed(self->home, NULL);
}

bool scheduler_run(const struct scheduler_settings *settings, unsigned *failures,
                   struct lade_error *err)
{
    struct scheduler self = { settings, .started_at = clock_now(),
                              .clock_offset = clock_now() - clock_steady() };
    struct lade_error trouble;
    bool is_done = false;

    if (!home_open(settings->home, settings->stays ? HOME_CREATE : HOME_EXISTING, &self.home, err))
        return false;
    if (!crew_open(settings->cancel, &self.crew, err)) {
        home_close(self.home);
        return false;
    }
    home_heed(self.home, settings->cancel);
    if (settings->stays)
        recover_loads(&self);
    while (!is_done && cancel_check(settings->cancel, err)) {
        bool ok = play_round(&self, &trouble);

        if (!ok && cancel_check(settings->cancel, err)) {
            settings->on_trouble(&trouble);
            self.failures++;
        }
        is_done = !settings->stays && cancel_check(settings->cancel, err) && !crew_size(self.crew);
        if (!is_done)
            rest(&self, ok ? ROUND_MICROS : TROUBLE_MICROS);
    }
    shut_down(&self);
    home_close(self.home);
    *failures = self.failures;
    return is_done || settings->stays;
}
