#include "jobs/crew.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"
#include "jobs/scheduler.h"

/* How long a worker has to stop by itself, and then how long after SIGTERM. */
#define TERMINATE_AFTER_MICROS MICROS_PER_SECOND
#define KILL_AFTER_MICROS (3 * MICROS_PER_SECOND / 2)

struct worker {
    pid_t process;
    struct lease *view;
    int64_t overdue_since, terminated_at; /* 0 until then */
};

/* Workers are reaped under the lock, so no signal goes to an id that has passed to another. */
struct crew {
    pthread_mutex_t lock;
    pthread_cond_t is_wanted;
    pthread_t overseer;
    const struct cancel *cancel;
    bool is_closing;
    struct worker workers[MOST_WORKERS];
    size_t count;
};

static void terminate(struct worker *worker, enum lade_code verdict)
{
    if (worker->terminated_at)
        return;
    lease_set_verdict(worker->view, verdict);
    worker->terminated_at = clock_steady();
    kill(worker->process, SIGTERM);
}

static void oversee_one(const struct crew *crew, struct worker *worker)
{
    const int64_t now = clock_steady();
    struct lade_error reason;

    if (lease_check(worker->view, &reason))
        worker->overdue_since = 0;
    else if (!worker->overdue_since)
        worker->overdue_since = now;
    else if (now - worker->overdue_since > TERMINATE_AFTER_MICROS)
        terminate(worker, reason.code);

    if (!cancel_check(crew->cancel, &reason))
        terminate(worker, ERROR_CANCELLED);
    if (worker->terminated_at && now - worker->terminated_at > KILL_AFTER_MICROS)
        kill(worker->process, SIGKILL);
}

static void *oversee(void *argument)
{
    struct crew *crew = argument;

    pthread_mutex_lock(&crew->lock);
    while (!crew->is_closing) {
        for (size_t i = 0; i < crew->count; i++)
            oversee_one(crew, &crew->workers[i]);
        if (crew->count)
            thread_wait_briefly(&crew->is_wanted, &crew->lock);
        else
            pthread_cond_wait(&crew->is_wanted, &crew->lock);
    }
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

bool crew_open(const struct cancel *cancel, struct crew **out, struct lade_error *err)
{
    struct crew *crew = memory_new(sizeof *crew);

    pthread_mutex_init(&crew->lock, NULL);
    pthread_cond_init(&crew->is_wanted, NULL);
    crew->cancel = cancel;
    if (!thread_start(&crew->overseer, oversee, crew, err)) {
        free(crew);
        return false;
    }
    *out = crew;
    return true;
}

/* The lease is never free in between, so no other scheduler can take the task for dead. */
static bool spawn(char *const *arguments, const struct lease *lease, pid_t *out,
                  struct lade_error *err)
{
    posix_spawn_file_actions_t actions;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, lease_descriptor(lease), WORKER_LEASE_DESCRIPTOR);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    errno = posix_spawn(out, "/proc/self/exe", &actions, NULL, arguments, environ);
    bool ok = !errno || error_errno(err, "cannot start a process for a task");

    posix_spawn_file_actions_destroy(&actions);
    return ok;
}

bool crew_start_worker(struct crew *crew, char *const *arguments, struct lease *lease,
                       struct lade_error *err)
{
    struct worker worker = { 0 };
    bool ok =
        lease_open_view(lease, &worker.view, err) && spawn(arguments, lease, &worker.process, err);

    lease_hand_over(lease);
    if (!ok) {
        if (worker.view)
            lease_hand_over(worker.view);
        return false;
    }
    pthread_mutex_lock(&crew->lock);
    assert(crew->count < MOST_WORKERS);
    crew->workers[crew->count++] = worker;
    pthread_cond_signal(&crew->is_wanted);
    pthread_mutex_unlock(&crew->lock);
    return true;
}

/* Only the scheduler's thread changes it. */
size_t crew_size(const struct crew *crew)
{
    return crew->count;
}

/* The task of one that was killed is judged when it is recovered. */
bool crew_reap(struct crew *crew, unsigned *failures)
{
    const size_t before = crew->count;

    pthread_mutex_lock(&crew->lock);
    for (size_t i = before; i-- > 0;) {
        int status = 0;

        if (waitpid(crew->workers[i].process, &status, WNOHANG) == 0)
            continue;
        *failures += WIFEXITED(status) && WEXITSTATUS(status);
        lease_hand_over(crew->workers[i].view);
        crew->workers[i] = crew->workers[--crew->count];
    }
    pthread_mutex_unlock(&crew->lock);
    return crew->count < before;
}

void crew_dismiss(struct crew *crew)
{
    pthread_mutex_lock(&crew->lock);
    for (size_t i = 0; i < crew->count; i++)
        terminate(&crew->workers[i], ERROR_CANCELLED);
    pthread_mutex_unlock(&crew->lock);
}

void crew_close(struct crew *crew)
{
    assert(!crew->count);
    pthread_mutex_lock(&crew->lock);
    crew->is_closing = true;
    pthread_cond_signal(&crew->is_wanted);
    pthread_mutex_unlock(&crew->lock);
    pthread_join(crew->overseer, NULL);
    pthread_cond_destroy(&crew->is_wanted);
    pthread_mutex_destroy(&crew->lock);
    free(crew);
}
