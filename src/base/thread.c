#include "base/thread.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>

#include "base/cancel.h"
#include "base/clock.h"

bool thread_start(pthread_t *thread, void *(*body)(void *), void *argument, struct lade_error *err)
{
    sigset_t stopping, before;

    sigemptyset(&stopping);
    sigaddset(&stopping, SIGINT);
    sigaddset(&stopping, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stopping, &before);
    int failure = pthread_create(thread, NULL, body, argument);

    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = failure;
    return !failure || error_errno(err, "cannot start a thread");
}

void thread_set_batch_priority(void)
{
    if (sched_getscheduler(0) == SCHED_OTHER)
        sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });
}

void thread_wait_briefly(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    int64_t until = clock_now() + CANCEL_POLL_MILLIS * MICROS_PER_MILLI;
    struct timespec time = { until / MICROS_PER_SECOND, until % MICROS_PER_SECOND * 1000 };

    pthread_cond_timedwait(condition, mutex, &time);
}

unsigned thread_count_processors(void)
{
    cpu_set_t allowed;

    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
}
