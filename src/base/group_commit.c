#include "base/group_commit.h"

#include <string.h>

#include "base/thread.h"

/* A thread, from when it brings its request until that is done. */
struct visit {
    struct visit *next;
    struct commit_request *request;
    const struct visit *runner; /* NULL until one has taken it */
    pthread_cond_t has_news;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct visit *visits; /* in the order of their coming */

static bool go_together(const struct visit *a, const struct visit *b)
{
    return a->request->run_all == b->request->run_all &&
           strcmp(a->request->place, b->request->place) == 0;
}

static struct visit *first_like(const struct visit *self)
{
    struct visit *visit = visits;

    while (visit && !go_together(visit, self))
        visit = visit->next;
    return visit;
}

static bool test_followers(void *context, struct lade_error *err)
{
    const struct commit_request *first = context;

    for (const struct commit_request *request = first->next; request; request = request->next)
        if (!cancel_check(request->cancel, err))
            return false;
    return true;
}

static void wake_successor(const struct visit *self)
{
    struct visit *successor = first_like(self);

    if (successor)
        pthread_cond_signal(&successor->has_news);
}

static void withdraw(const struct visit *self)
{
    struct visit **link = &visits;

    while (*link != self)
        link = &(*link)->next;
    *link = self->next;
    wake_successor(self);
}

static void run_for_all(struct visit *self)
{
    const struct cancel any = { .parent = self->request->cancel,
                                .test = test_followers,
                                .context = self->request };
    struct commit_request **end = &(struct commit_request *){ NULL };

    for (struct visit *visit = self; visit; visit = visit->next) {
        if (go_together(visit, self)) {
            visit->runner = self;
            *end = visit->request;
            end = &visit->request->next;
        }
    }
    *end = NULL;
    pthread_mutex_unlock(&lock);
    self->request->run_all(self->request, &any);
    pthread_mutex_lock(&lock);
    for (struct visit **link = &visits, *visit; (visit = *link);) {
        if (visit->runner != self) {
            link = &visit->next;
            continue;
        }
        *link = visit->next;
        visit->request->is_done = true;
        pthread_cond_signal(&visit->has_news);
    }
    wake_successor(self);
}

bool group_commit_join(struct commit_request *request, struct lade_error *err)
{
    struct visit self = { .request = request, .has_news = PTHREAD_COND_INITIALIZER },
                 **end = &visits;

    pthread_mutex_lock(&lock);
    while (*end)
        end = &(*end)->next;
    *end = &self;
    request->is_done = false;
    while (!request->is_done) {
        if (first_like(&self) == &self) {
            run_for_all(&self);
            break;
        }
        thread_wait_briefly(&self.has_news, &lock);
        /* Once it is taken, its runner heeds its token. */
        if (!self.runner && !cancel_check(request->cancel, err)) {
            withdraw(&self);
            break;
        }
    }
    pthread_mutex_unlock(&lock);
    pthread_cond_destroy(&self.has_news);
    return request->is_done;
}
