#include "inputs/changes/gatherer.h"

#include <assert.h>

#include "base/clock.h"
#include "base/thread.h"

/* So many changes within the spacing are a backlog, which is faster written in larger batches. */
#define BACKLOG_CHANGES 20000
#define BACKLOG_MICROS MICROS_PER_SECOND
#define FULL_BYTES (256 * MiB)
#define HOLD_MICROS (5 * MICROS_PER_MILLI)

struct gatherer {
    struct gatherer_settings settings;
    struct cancel cancel;
    pthread_t thread;
    struct log_reader *reader;
    _Atomic int64_t behind_since;
    atomic_bool is_wanted, has_acknowledgement;

    /* These are the thread's own. */
    struct fold *fold;
    struct change_set *set;                  /* that is being gathered */
    int64_t first_change_at, handed_over_at; /* on the steady clock */
    bool is_in_transaction, has_commits, is_silent, has_ended_snapshot;

    pthread_mutex_t lock; /* guards what follows */
    pthread_cond_t has_news;
    struct change_set *ready;
    char *acknowledged;
    struct lade_error failure; /* its code is 0 until the thread has ended */
};

static bool pass_acknowledgement(struct gatherer *self, struct lade_error *err)
{
    if (!self->has_acknowledgement)
        return true;
    pthread_mutex_lock(&self->lock);
    char *position = self->acknowledged;

    self->acknowledged = NULL;
    self->has_acknowledgement = false;
    pthread_mutex_unlock(&self->lock);
    bool ok = self->reader->methods->acknowledge(self->reader, position, err);

    free(position);
    return ok;
}

static bool keep_alive(struct gatherer *self, struct lade_error *err)
{
    const struct log_reader_methods *methods = self->reader->methods;

    return !methods->keep_alive || methods->keep_alive(self->reader, err);
}

static bool is_full(const struct gatherer *self)
{
    return fold_is_full(self->fold) || self->set->bytes >= FULL_BYTES || self->set->has_gaps;
}

static bool is_due(const struct gatherer *self)
{
    const struct gatherer_settings *settings = &self->settings;
    const int64_t now = clock_steady(), age = now - self->first_change_at;

    if (!self->set->changes)
        return now - self->handed_over_at >= settings->idle_micros;
    if (is_full(self))
        return true;
    if (now - self->handed_over_at < settings->spacing_micros)
        return false;
    if (self->is_silent)
        return true;
    return age >=
           (self->set->changes < BACKLOG_CHANGES ? settings->spacing_micros : BACKLOG_MICROS);
}

/* The batch is of use even if the connection has gone, and the next read will tell of that. */
static bool keep_alive_quietly(void *context, struct lade_error *err)
{
    keep_alive(context, err);
    return true;
}

static bool hand_over(struct gatherer *self, struct lade_error *err)
{
    const struct cancel cancel = { .parent = &self->cancel,
                                   .test = keep_alive_quietly,
                                   .context = self };
    struct change_set *set = self->set;

    assert(self->has_commits && !self->is_in_transaction);
    set->position = self->reader->methods->position(self->reader, &set->arena);
    if (!set->has_gaps && !fold_drain(self->fold, set, &cancel, err))
        return false;
    self->set = change_set_new(self->settings.request);
    self->has_commits = false;
    self->handed_over_at = clock_steady();

    pthread_mutex_lock(&self->lock);
    assert(!self->ready);
    self->ready = set;
    self->is_wanted = false;
    pthread_cond_signal(&self->has_news);
    pthread_mutex_unlock(&self->lock);
    return true;
}

static void note_commit(struct gatherer *self, const struct log_event *event)
{
    struct change_set *set = self->set;

    if (self->is_in_transaction && event->committed_at) {
        set->first_time = set->first_time ? set->first_time : event->committed_at;
        set->last_time = event->committed_at;
    }
    if (event->committed_at)
        self->behind_since = set->first_time ? set->first_time : event->committed_at;
    self->is_in_transaction = false;
    self->has_commits = true;
    self->has_ended_snapshot |= event->ends_snapshot;
}

static bool read_event(struct gatherer *self, struct lade_error *err)
{
    struct log_event event;

    if (!self->reader->methods->next(self->reader, &event, err))
        return false;
    self->is_silent = event.kind == LOG_SILENCE;
    if (event.kind == LOG_COMMIT) {
        note_commit(self, &event);
    } else if (event.kind != LOG_SILENCE) {
        if (!self->set->changes)
            self->first_change_at = clock_steady();
        self->is_in_transaction = true;
        return fold_add(self->fold, &event, self->set, err);
    } else if (!self->set->changes) {
        self->behind_since = 0;
    }
    return cancel_check(&self->cancel, err);
}

static bool hold(struct gatherer *self, struct lade_error *err)
{
    return keep_alive(self, err) && cancel_sleep(&self->cancel, HOLD_MICROS, err);
}

static bool gather_snapshot(struct gatherer *self, struct lade_error *err)
{
    while (!self->has_ended_snapshot)
        if (!pass_acknowledgement(self, err) || !read_event(self, err))
            return false;
    if (!hand_over(self, err))
        return false;
    while (hold(self, err))
        continue;
    return false;
}

static bool take_step(struct gatherer *self, struct lade_error *err)
{
    if (self->is_in_transaction)
        return read_event(self, err);
    if (!pass_acknowledgement(self, err))
        return false;
    if (self->has_commits && self->is_wanted && is_due(self))
        return hand_over(self, err);
    return is_full(self) ? hold(self, err) : read_event(self, err);
}

static void *gather(void *argument)
{
    struct gatherer *self = argument;
    struct lade_error failure;

    if (self->settings.request->snapshot)
        gather_snapshot(self, &failure);
    else
        while (take_step(self, &failure))
            continue;
    pthread_mutex_lock(&self->lock);
    self->failure = failure;
    pthread_cond_signal(&self->has_news);
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static void gatherer_free(struct gatherer *self)
{
    log_reader_close(self->reader);
    change_set_free(self->ready);
    change_set_free(self->set);
    fold_free(self->fold);
    free(self->acknowledged);
    free(self);
}

bool gatherer_start(const struct gatherer_settings *settings, struct gatherer **out,
                    struct lade_error *err)
{
    struct gatherer *self = memory_new(sizeof *self);
    struct target *source = settings->source;

    *self = (struct gatherer){ .settings = *settings,
                               .cancel.parent = settings->cancel,
                               .behind_since = -1,
                               .fold = fold_new(settings->request, settings->rules),
                               .set = change_set_new(settings->request),
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .has_news = PTHREAD_COND_INITIALIZER };
    if (!source->log->open(source, settings->request, &self->cancel, &self->reader, err) ||
        !thread_start(&self->thread, gather, self, err)) {
        gatherer_free(self);
        return false;
    }
    *out = self;
    return true;
}

bool gatherer_take(struct gatherer *self, struct change_set **out, struct lade_error *err)
{
    pthread_mutex_lock(&self->lock);
    if (!self->ready && !self->failure.code) {
        self->is_wanted = true;
        thread_wait_briefly(&self->has_news, &self->lock);
    }
    const bool ok = self->ready || !self->failure.code;

    *out = self->ready;
    self->ready = NULL;
    if (!ok)
        *err = self->failure;
    pthread_mutex_unlock(&self->lock);
    return ok;
}

void gatherer_acknowledge(struct gatherer *self, const char *position)
{
    if (!self->reader->methods->acknowledge)
        return;
    pthread_mutex_lock(&self->lock);
    free(self->acknowledged);
    self->acknowledged = memory_copy_string(position);
    self->has_acknowledgement = true;
    pthread_mutex_unlock(&self->lock);
}

const struct log_reader *gatherer_reader(const struct gatherer *self)
{
    return self->reader;
}

int64_t gatherer_behind_since(const struct gatherer *self)
{
    return self->behind_since;
}

void gatherer_stop(struct gatherer *self)
{
    if (!self)
        return;
    self->cancel.requested = true;
    pthread_join(self->thread, NULL);
    gatherer_free(self);
}
