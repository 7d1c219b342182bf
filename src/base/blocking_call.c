#include "base/blocking_call.h"

#include "base/memory.h"
#include "base/thread.h"

struct blocking_call {
    void (*work)(void *context), (*discard)(void *context);
    void *context;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t has_ended;
    bool is_done, is_abandoned;
};

static void blocking_call_free(struct blocking_call *call)
{
    call->discard(call->context);
    pthread_cond_destroy(&call->has_ended);
    pthread_mutex_destroy(&call->lock);
    free(call);
}

static void *run(void *argument)
{
    struct blocking_call *call = argument;

    call->work(call->context);
    pthread_mutex_lock(&call->lock);
    const bool is_abandoned = call->is_abandoned;

    call->is_done = true;
    pthread_cond_signal(&call->has_ended);
    pthread_mutex_unlock(&call->lock);
    if (is_abandoned)
        blocking_call_free(call);
    return NULL;
}

bool blocking_call_start(void (*work)(void *context), void (*discard)(void *context), void *context,
                         struct blocking_call **out, struct lade_error *err)
{
    struct blocking_call *call = memory_new(sizeof *call);

    *call = (struct blocking_call){ work, discard, context, .lock = PTHREAD_MUTEX_INITIALIZER,
                                    .has_ended = PTHREAD_COND_INITIALIZER };
    if (!thread_start(&call->thread, run, call, err)) {
        blocking_call_free(call);
        return false;
    }
    *out = call;
    return true;
}

bool blocking_call_is_done(struct blocking_call *call)
{
    pthread_mutex_lock(&call->lock);
    const bool is_done = call->is_done;

    pthread_mutex_unlock(&call->lock);
    return is_done;
}

bool blocking_call_await(struct blocking_call *call, const struct cancel *cancel,
                         struct lade_error *err)
{
    bool ok = true;

    pthread_mutex_lock(&call->lock);
    while (!call->is_done && (ok = cancel_check(cancel, err)))
        thread_wait_briefly(&call->has_ended, &call->lock);
    pthread_mutex_unlock(&call->lock);
    return ok;
}

void blocking_call_end(struct blocking_call *call)
{
    if (!call)
        return;
    pthread_mutex_lock(&call->lock);
    const pthread_t thread = call->thread;
    const bool is_done = call->is_done;

    call->is_abandoned = !is_done;
    pthread_mutex_unlock(&call->lock);
    if (!is_done) {
        pthread_detach(thread);
        return;
    }
    pthread_join(thread, NULL);
    blocking_call_free(call);
}
