#include "base/group_commit.h"

#include <pthread.h>
#include <string.h>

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

static void run_for_all(struct visit *self)
{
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
    self->request->run_all(self->request);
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
    struct visit *successor = first_like(self);

    if (successor)
        pthread_cond_signal(&successor->has_news);
}

void group_commit_join(struct commit_request *request)
{
    struct visit self = { .request = request, .has_news = PTHREAD_COND_INITIALIZER },
                 **end = &visits;

    pthread_mutex_lock(&lock);
    while (*end)
        end = &(*end)->next;
    *end = &self;
    request->is_done = false;
    while (!request->is_done) {
        if (first_like(&self) == &self)
            run_for_all(&self);
        else
            pthread_cond_wait(&self.has_news, &lock);
    }
    pthread_mutex_unlock(&lock);
    pthread_cond_destroy(&self.has_news);
}
