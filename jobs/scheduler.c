#include "jobs/scheduler.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "catalog/label.h"
#include "home/settings.h"
#include "jobs/outcome.h"
#include "jobs/routine/runner.h"
#include "jobs/schedule.h"
#include "load/recovery.h"
#include "load/two_phase.h"

#define MOST_WORKERS 256
#define ROUND_MICROS (250 * MICROS_PER_MILLI)
#define REAP_MICROS (5 * MICROS_PER_MILLI)
#define TROUBLE_MICROS (5 * MICROS_PER_SECOND)
#define CLOCK_CHECK_MICROS (10 * MICROS_PER_SECOND)

struct scheduler {
    const struct scheduler_settings *settings;
    struct home *home;
    int64_t started_at, clock_checked_at;
    int64_t clock_offset; /* from the steady clock; it changes when the clock jumps */
    pid_t workers[MOST_WORKERS];
    size_t worker_count;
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

/* The lease is never free in between, so no other scheduler can take the task for dead. */
static bool start_worker(struct scheduler *self, const char *work, struct lease *lease,
                         struct arena *arena, struct lade_error *err)
{
    posix_spawn_file_actions_t actions;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, lease_descriptor(lease), WORKER_LEASE_DESCRIPTOR);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    errno = posix_spawn(&self->workers[self->worker_count], "/proc/self/exe", &actions, NULL,
                        arguments_for(&self->settings->worker, work, arena), environ);
    bool ok = !errno || error_errno(err, "cannot start a process for a task");

    posix_spawn_file_actions_destroy(&actions);
    lease_hand_over(lease);
    self->worker_count += ok;
    return ok;
}

static void stop_workers(const struct scheduler *self)
{
    for (size_t i = 0; i < self->worker_count; i++)
        kill(self->workers[i], SIGTERM);
}

/* Clients see the home that is at the path now, so its jobs are the ones to run. */
static bool follow_home(struct scheduler *self, struct lade_error *err)
{
    if (!home_has_moved(self->home))
        return true;
    stop_workers(self);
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

    for (int64_t task = 1; ok && task && self->worker_count < MOST_WORKERS;) {
        struct lease *lease = NULL;

        ok = queue_claim(self->home, settings.max_running_jobs, label_generate(&arena, ""), &task,
                         &lease, err) &&
             (!task || start_worker(self, arena_digits(&arena, task), lease, &arena, err));
    }
    for (int64_t id = 1; ok && id && self->settings->stays && self->worker_count < MOST_WORKERS;) {
        struct lease *lease = NULL;

        ok = routine_claim(self->home, &id, &lease, err) &&
             (!id || start_worker(self, arena_printf(&arena, ROUTINE_WORK "%" PRId64, id), lease,
                                  &arena, err));
    }
    arena_free(&arena);
    return ok && expire_transactions(self, err);
}

/* Returns whether any has ended. The task of one that was killed is judged when it is recovered. */
static bool reap(struct scheduler *self, int options)
{
    size_t before = self->worker_count;

    for (size_t i = before; i-- > 0;) {
        int status = 0;
        pid_t ended = waitpid(self->workers[i], &status, options);

        if (ended > 0 || (ended < 0 && errno != EINTR)) {
            self->failures += WIFEXITED(status) && WEXITSTATUS(status);
            self->workers[i] = self->workers[--self->worker_count];
        }
    }
    return self->worker_count < before;
}

static void rest(struct scheduler *self, int64_t micros)
{
    struct lade_error seen_by_the_loop;

    for (int64_t end = clock_steady() + micros; !reap(self, WNOHANG) && clock_steady() < end;)
        if (!cancel_sleep(self->settings->cancel, self->worker_count ? REAP_MICROS : micros,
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

bool scheduler_run(const struct scheduler_settings *settings, unsigned *failures,
                   struct lade_error *err)
{
    struct scheduler self = { settings, .started_at = clock_now(),
                              .clock_offset = clock_now() - clock_steady() };
    struct lade_error trouble;
    bool is_done = false;

    if (!home_open(settings->home, settings->stays ? HOME_CREATE : HOME_EXISTING, &self.home, err))
        return false;
    if (settings->stays)
        recover_loads(&self);
    while (!is_done && cancel_check(settings->cancel, err)) {
        bool ok = play_round(&self, &trouble);

        if (!ok) {
            settings->on_trouble(&trouble);
            self.failures++;
        }
        is_done = !settings->stays && !self.worker_count;
        if (!is_done)
            rest(&self, ok ? ROUND_MICROS : TROUBLE_MICROS);
    }
    stop_workers(&self);
    while (self.worker_count)
        reap(&self, 0);
    home_close(self.home);
    *failures = self.failures;
    return is_done || settings->stays;
}
