/*
 * What the source keeps for a capture, which must never be forgotten. The target has its id before
 * the source keeps anything. So has the home, for when the target is deleted or cannot be reached.
 */
#include "base/clock.h"
#include "home/registry.h"
#include "inputs/changes/running.h"

/* To clean up may take so long after the work has been stopped. */
#define ABANDON_MICROS (700 * MICROS_PER_MILLI)

static struct home *home_of(const struct capture *self)
{
    return catalog_home(self->planner->catalog);
}

static bool keeps_log(const struct capture *self)
{
    return self->source->log->subscribe && offset_kind_of(self->options.offset) != OFFSET_SNAPSHOT;
}

static const char *key_in_home(struct capture *self)
{
    const struct capture_spec *spec = self->spec;

    if (spec->name)
        return capture_key_of_job(spec->name, &self->pass.arena);
    return arena_printf(&self->pass.arena, "%s %s", self->state.name, spec->database);
}

const char *capture_key_of_job(const char *job, struct arena *arena)
{
    return arena_printf(arena, "job:%s", job);
}

static bool unsubscribe(struct capture *self, const char *id, struct lade_error *err)
{
    const struct log_methods *log = self->source->log;
    const struct subscription subscription = { id, self->pass.subscription.properties };

    return !log->unsubscribe || log->unsubscribe(self->source, &subscription, err);
}

/* *out is NULL unless the home knows of a subscription that the target does not. */
static bool find_orphan(struct capture *self, const char **out, struct lade_error *err)
{
    if (!home_find_subscription(home_of(self), key_in_home(self), &self->pass.arena, out, err))
        return false;
    if (*out && self->state.id && strcmp(*out, self->state.id) == 0)
        *out = NULL;
    return true;
}

/* One that is in use stays: its copy may only have been moved. */
static bool remove_orphan(struct capture *self, struct lade_error *err)
{
    struct lade_error trouble;
    const char *orphan;

    if (!find_orphan(self, &orphan, err))
        return false;
    if (!orphan)
        return true;
    if (unsubscribe(self, orphan, &trouble))
        capture_warn(self, "the target has lost its position, so the source no longer keeps its "
                           "log for that earlier copy");
    else
        capture_warn(self,
                     "the target has lost its position, and the source may still keep its log for "
                     "that earlier copy, as lade_%s: %s",
                     orphan, trouble.cause);
    return cancel_check(self->planner->cancel, err);
}

bool subscription_make(struct capture *self, bool is_new, struct lade_error *err)
{
    struct pass *pass = &self->pass;

    /* This also waits for the first commit of a process that has just died. */
    if (is_new) {
        self->state.id = pass->subscription.id;
        if (!state_commit(&self->state, self->target, pass->planner.cancel, err))
            return false;
    }
    if (!keeps_log(self))
        return true;
    if (!remove_orphan(self, err))
        return false;
    if (!home_put_subscription(home_of(self), key_in_home(self), self->state.id, err))
        return false;
    if (self->source->log->subscribe(self->source, &pass->subscription, &pass->names, is_new, err))
        return true;
    return err->code == ERROR_NOT_FOUND && !is_new && capture_hint_recopy(self, err);
}

/* The first commit keeps a process that shares the subscription from committing a position. */
static bool remove_own(struct capture *self, const struct cancel *cancel, bool keeps_state,
                       struct lade_error *err)
{
    struct capture_state *state = &self->state;

    state->edits++;
    if (!state_commit(state, self->target, cancel, err))
        return false;
    if (!unsubscribe(self, self->pass.subscription.id, err))
        return false;
    if (keeps_state)
        return true;
    if (!home_put_subscription(home_of(self), key_in_home(self), NULL, err))
        return false;
    state->id = NULL;
    return state_commit(state, self->target, cancel, err);
}

bool subscription_remove(struct capture *self, bool *was_there, struct lade_error *err)
{
    const char *orphan;

    if (!find_orphan(self, &orphan, err))
        return false;
    *was_there = self->state.id || orphan;
    if (orphan && !unsubscribe(self, orphan, err))
        return false;
    if (self->state.id)
        return remove_own(self, self->planner->cancel, false, err);
    return home_put_subscription(home_of(self), key_in_home(self), NULL, err);
}

void subscription_abandon(struct capture *self)
{
    struct grace grace;
    const struct cancel *limit = grace_start(&grace, self->planner->cancel, ABANDON_MICROS);
    const struct cancel *heeded = home_heed(home_of(self), limit);
    const bool is_bare = self->state.id && !self->state.position;
    struct lade_error trouble;

    /* Only the target knows whether a commit that has failed has happened. */
    bool ok = !is_bare || pass_begin(self, &trouble);

    if (ok && is_bare && self->state.id && !self->state.position)
        ok = remove_own(self, limit, self->state.wants_copy, &trouble);
    if (!ok && self->source->log->unsubscribe)
        capture_warn(self,
                     "the source may keep its log for lade until this is run again or dropped: %s",
                     trouble.cause);
    home_heed(home_of(self), heeded);
}
