#include "base/errand.h"

#include "base/memory.h"
#include "base/thread.h"

struct errand {
    void (*work)(void *context), (*discard)(void *context);
    void *context;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t has_ended;
    bool is_done, is_abandoned;
};

static void errand_free(struct errand *errand)
{
    errand->discard(errand->context);
    pthread_cond_destroy(&errand->has_ended);
    pthread_mutex_destroy(&errand->lock);
    free(errand);
}

static void *run(void *argument)
{
    struct errand *errand = argument;

    errand->work(errand->context);
    pthread_mutex_lock(&errand->lock);
    const bool is_abandoned = errand->is_abandoned;

    errand->is_done = true;
    pthread_cond_signal(&errand->has_ended);
    pthread_mutex_unlock(&errand->lock);
    if (is_abandoned)
        errand_free(errand);
    return NULL;
}

bool errand_start(void (*work)(void *context), void (*discard)(void *context), void *context,
                  struct errand **out, struct lade_error *err)
{
    struct errand *errand = memory_new(sizeof *errand);

    *errand = (struct errand){ work, discard, context, .lock = PTHREAD_MUTEX_INITIALIZER,
                               .has_ended = PTHREAD_COND_INITIALIZER };
    if (!thread_start(&errand->thread, run, errand, err)) {
        errand_free(errand);
        return false;
    }
    *out = errand;
    return true;
}

bool errand_is_done(struct errand *errand)
{
    pthread_mutex_lock(&errand->lock);
    const bool is_done = errand->is_done;

    pthread_mutex_unlock(&errand->lock);
    return is_done;
}

bool errand_await(struct errand *errand, const struct cancel *cancel, struct lade_error *err)
{
    bool ok = true;

    pthread_mutex_lock(&errand->lock);
    while (!errand->is_done && (ok = cancel_check(cancel, err)))
        thread_wait_briefly(&errand->has_ended, &errand->lock);
    pthread_mutex_unlock(&errand->lock);
    return ok;
}

void errand_end(struct errand *errand)
{
    if (!errand)
        return;
    pthread_mutex_lock(&errand->lock);
    const pthread_t thread = errand->thread;
    const bool is_done = errand->is_done;

    errand->is_abandoned = !is_done;
    pthread_mutex_unlock(&errand->lock);
    if (!is_done) {
        pthread_detach(thread);
        return;
    }
    pthread_join(thread, NULL);
    errand_free(errand);
}
