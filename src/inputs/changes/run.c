/*
 * The passes of a capture. A function here that succeeds asks for another pass.
 *
 * Whatever the log cannot tell makes a table stale. Such a table is copied from a snapshot, while
 * the log is read on to where that was taken. The copy and those changes commit together, so all
 * tables of the target always show the source at one position.
 */
#include <assert.h>
#include <stdio.h>

#include "base/clock.h"
#include "inputs/changes/running.h"

#define MIRROR_SPACING_MICROS (200 * MICROS_PER_MILLI)
/* An idle source is looked at often, since its check may have to protect the application. */
#define LOOK_MICROS MICROS_PER_SECOND
/* A migration may make a table in several steps, of which only the last can be followed. */
#define MIGRATION_MICROS MICROS_PER_SECOND
/* The position of a capture that has only taken a snapshot. */
#define FINISHED "{}"

static bool is_stream(const struct capture *self)
{
    return self->spec->insert != NULL;
}

static bool refuse_gap(const struct capture *self, const char *reason, struct lade_error *err)
{
    error_set(err, ERROR_DATA, "the changes of table \"%s\" cannot be followed: %s",
              self->pass.names.items[0], reason);
    return capture_hint_recopy(self, err);
}

static void mark_stale(struct capture *self, size_t index, const char *reason)
{
    struct followed_table *table = &self->pass.tables[index];

    table->is_stale = true;
    self->client->on_warning(
        self->client->context,
        arena_printf(&self->pass.arena, "table \"%s\" is copied anew: %s", table->name, reason));
}

/* Has the state list only the tables that are true, before any other is touched. */
static bool store_staleness(struct capture *self, struct lade_error *err)
{
    struct pass *pass = &self->pass;
    struct properties kept = { 0 };

    for (const struct followed_table *table = pass->tables;
         table < pass->tables + pass->names.count; table++) {
        const char *printed = followed_table_print(table, &pass->arena);

        if (!table->is_stale)
            *LIST_PUSH(&pass->arena, &kept) = (struct property){ table->name, .value = printed };
    }
    if (kept.count == self->state.tables.count)
        return true;
    self->state.tables = kept;
    return state_commit(&self->state, self->target, pass->planner.cancel, err);
}

static struct names list_stale(struct capture *self)
{
    struct pass *pass = &self->pass;
    struct names stale = { 0 };

    for (size_t i = 0; i < pass->names.count; i++)
        if (pass->tables[i].is_stale)
            *LIST_PUSH(&pass->arena, &stale) = pass->tables[i].name;
    return stale;
}

static bool find_stale(struct capture *self, struct lade_error *err)
{
    struct pass *pass = &self->pass;
    const struct properties *stored = &self->state.tables;

    for (size_t i = 0; i < pass->names.count; i++) {
        struct followed_table *table = &pass->tables[i];
        const char *was = property_string(stored, table->name);

        if (!was)
            table->is_stale = true;
        else if (text_starts_with(text_of(was), text_of(table->version)) &&
                 strcmp(was, followed_table_print(table, &pass->arena)) != 0)
            mark_stale(self, i, "its copy has been emptied, dropped or synced otherwise");
        else if (text_starts_with(text_of(was), text_of(table->version)))
            continue;
        else if (is_stream(self))
            return refuse_gap(self, "it has been redefined, which may have changed its rows", err);
        else
            mark_stale(self, i, "it has changed in the source");
    }
    for (size_t i = 0; i < stored->count; i++)
        if (names_find(&pass->names, stored->items[i].key) == NOT_FOUND)
            capture_warn(self,
                         "table \"%s\" is no longer followed: it is gone, left out, or hidden from "
                         "the user. Its copy stays as it is",
                         stored->items[i].key);
    if (self->kind->spread_staleness && !self->kind->spread_staleness(self, err))
        return false;
    return store_staleness(self, err);
}

static bool mark_gaps(struct capture *self, const struct change_set *set, struct lade_error *err)
{
    if (is_stream(self))
        return refuse_gap(self, set->tables->gap, err);
    for (size_t i = 0; i < self->pass.names.count; i++)
        if (set->tables[i].gap)
            mark_stale(self, i, set->tables[i].gap);
    return store_staleness(self, err);
}

/*
 * Changes may fail where the rows that they lead to would not: a later one corrects a value, or
 * somebody has written to the copy. So their tables are copied, and only that may fail for good.
 */
static bool recover(struct capture *self, const struct capture_batch *batch, struct lade_error *err)
{
    const bool blames_rows =
        err->code == ERROR_QUALITY || err->code == ERROR_DATA || err->code == ERROR_REFUSED;
    const char *reason = self->refused[0] ? arena_printf(&self->pass.arena,
                                                         "the target has refused %s", self->refused)
                                          : err->cause;
    bool has_marked = false;

    if (batch->stale && self->refused[0])
        error_add_place(err, "after the target had refused %s", self->refused);
    if (is_stream(self) || !batch->set->changes || error_is_transient(err))
        return false;
    /* A new plan may be all that it takes, as for a copy that somebody has altered. */
    if (!self->has_just_failed &&
        (blames_rows || err->code == ERROR_IO || err->code == ERROR_NOT_FOUND))
        return self->has_just_failed = true;
    if (!blames_rows)
        return false;
    for (size_t i = 0; i < self->pass.names.count; i++) {
        const struct changed_table *changed = &batch->set->tables[i];
        const bool is_suspect = batch->failed_table == NOT_FOUND
                                    ? changed->parts || changed->is_truncated
                                    : batch->failed_table == i;

        if (!is_suspect || self->pass.tables[i].is_stale)
            continue;
        mark_stale(self, i, reason);
        has_marked = true;
    }
    return has_marked && store_staleness(self, err);
}

/* *goes_on tells whether the pass does. */
static bool apply(struct capture *self, const struct change_set *set, bool *goes_on,
                  struct lade_error *err)
{
    struct pass *pass = &self->pass;
    struct capture_batch batch = { self, .position = set->position, .set = set,
                                   .stale = pass->has_snapshot ? STALE_COPIED : STALE_NONE };
    bool is_outdated;

    *goes_on = false;
    /* Rows may have changed without events, before the transactions that are at hand. */
    if (!pass_is_outdated(self, &is_outdated, err))
        return false;
    if (is_outdated)
        return true;
    if (set->has_gaps)
        return mark_gaps(self, set, err);
    if (!batch_commit(&batch, err))
        return recover(self, &batch, err);
    gatherer_acknowledge(pass->gatherer, self->state.position);
    if (set->changes || pass->has_snapshot)
        self->has_just_failed = false;
    self->refused[0] = '\0';
    self->has_just_copied = pass->has_snapshot;
    if (self->has_just_copied)
        self->reported_at = 0;
    *goes_on = !pass->has_snapshot;
    return true;
}

static bool look_around(struct capture *self, bool *goes_on, struct lade_error *err)
{
    bool is_outdated;

    if (!state_check(&self->state, self->target, err) || !pass_is_outdated(self, &is_outdated, err))
        return false;
    *goes_on = !is_outdated;
    return true;
}

static bool start_gatherer(struct capture *self, const struct log_span *snapshot,
                           struct lade_error *err)
{
    struct pass *pass = &self->pass;
    const int64_t interval = self->spec->max_interval * MICROS_PER_SECOND;
    const char *start =
        arena_string(&pass->arena, self->state.position ? self->state.position : snapshot->from);
    const struct log_request request = { &pass->subscription, start, pass->logged,
                                         pass->names.count, snapshot };
    const struct gatherer_settings settings = {
        self->source, arena_copy(&pass->arena, &request, sizeof request),
        pass->rules,  is_stream(self) ? interval : MIRROR_SPACING_MICROS,
        interval,     pass->planner.cancel
    };

    for (size_t i = 0; i < pass->names.count; i++)
        pass->logged[i].is_copied = pass->rules[i].may_have_keys = pass->tables[i].is_stale;
    if (!gatherer_start(&settings, &pass->gatherer, err))
        return false;
    if (self->state.position)
        gatherer_acknowledge(pass->gatherer, start);
    return true;
}

static bool explain_log(const struct capture *self, struct lade_error *err)
{
    return err->code == ERROR_NOT_FOUND && capture_hint_recopy(self, err);
}

static bool follow_log(struct capture *self, const struct log_span *snapshot,
                       struct lade_error *err)
{
    int64_t looked_at = clock_steady();

    if (!start_gatherer(self, snapshot, err))
        return explain_log(self, err);
    self->has_followed |= !snapshot;
    for (bool goes_on = true; goes_on;) {
        struct change_set *set;

        if (!capture_report(self, snapshot ? "reading the log up to a snapshot" : NULL, err))
            return false;
        if (!gatherer_take(self->pass.gatherer, &set, err))
            return explain_log(self, err);
        if (!set && clock_steady() - looked_at < LOOK_MICROS)
            continue;
        const bool ok = set ? apply(self, set, &goes_on, err) : look_around(self, &goes_on, err);

        change_set_free(set);
        if (!ok)
            return false;
        looked_at = clock_steady();
    }
    return true;
}

/* A change can be replayed on a row that has seen it only if the row has a key. */
static bool needs_exact_snapshot(const struct capture *self)
{
    for (size_t i = 0; i < self->pass.names.count; i++)
        if (self->pass.tables[i].is_stale && self->pass.rules[i].needs_exact_snapshot)
            return true;
    return false;
}

static void show_wait(void *context, const char *holder)
{
    struct capture *self = context;
    struct lade_error seen_after_the_wait;
    char activity[320];

    snprintf(activity, sizeof activity, "waiting for %s", holder);
    capture_warn(self, "a snapshot of the source is %s", activity);
    capture_report(self, activity, &seen_after_the_wait);
}

static bool take_snapshot(struct capture *self, const struct names *stale, struct log_span *span,
                          struct lade_error *err)
{
    struct pass *pass = &self->pass;
    struct target *source = self->source;
    struct cancel *watched = ARENA_NEW(&pass->arena, struct cancel);

    *watched =
        (struct cancel){ .parent = pass->planner.cancel, .on_wait = show_wait, .context = self };
    if (self->state.position)
        pass->held_since = clock_now();
    if (!capture_report(self, "taking a snapshot", err))
        return false;
    if (offset_kind_of(self->options.offset) == OFFSET_SNAPSHOT)
        pass->has_snapshot = source->methods->begin_snapshot(source, stale, watched, err);
    else
        pass->has_snapshot = source->log->begin_snapshot(source, &pass->subscription, stale,
                                                         needs_exact_snapshot(self), watched,
                                                         &pass->arena, span, err);
    /* Other threads scan the snapshot, and only this one may report. */
    watched->on_wait = NULL;
    return pass->has_snapshot;
}

static bool copy(struct capture *self, const struct names *stale, struct lade_error *err)
{
    struct log_span *span = ARENA_NEW(&self->pass.arena, struct log_span);
    const bool is_last = offset_kind_of(self->options.offset) == OFFSET_SNAPSHOT;
    bool is_outdated;

    if (!take_snapshot(self, stale, span, err))
        return false;
    if (!pass_is_outdated(self, &is_outdated, err))
        return false;
    if (is_outdated)
        return true;
    if (!is_last && !is_stream(self))
        return follow_log(self, span, err);

    struct capture_batch batch = { self, .position = is_last ? FINISHED : span->from,
                                   .stale = STALE_COPIED };

    return batch_commit(&batch, err);
}

static bool refuse_dropped(struct lade_error *err)
{
    error_set(err, ERROR_NOT_FOUND, "the mirror has been dropped, or its target replaced");
    return error_hint(err, "To start it anew, run this again.");
}

/* Somebody may have dropped a copy between two of the plan's questions about it. */
static bool may_plan_again(struct capture *self, const struct lade_error *failure)
{
    const bool is_first = !self->has_failed_to_plan;

    self->has_failed_to_plan = true;
    return is_first && self->state.position &&
           (failure->code == ERROR_IO || failure->code == ERROR_NOT_FOUND);
}

static bool run_pass(struct capture *self, struct lade_error *err)
{
    bool is_outdated;

    if (self->spec->must_exist && !self->state.id)
        return refuse_dropped(err);
    if (!self->state.position && !capture_starts_with_copy(self))
        return capture_start_in_log(self, self->options.offset, err);
    if (!pass_plan(self, err))
        return may_plan_again(self, err);
    self->has_failed_to_plan = false;
    if (!subscription_make(self, !self->state.position, err))
        return false;
    if (!pass_is_outdated(self, &is_outdated, err))
        return false;
    if (is_outdated)
        return true;
    if (!find_stale(self, err))
        return false;
    const struct names stale = list_stale(self);

    assert(self->state.position || stale.count);
    return stale.count ? copy(self, &stale, err) : follow_log(self, NULL, err);
}

/* What has failed for a table as it was may well work for the table as it is. */
static bool has_changed_since(struct capture *self, const struct lade_error *failure)
{
    struct lade_error trouble;
    bool is_outdated;

    if (error_is_transient(failure) || !self->pass.versions.count)
        return false;
    if (!cancel_sleep(self->planner->cancel, self->has_followed ? MIGRATION_MICROS : 0, &trouble))
        return false;
    return pass_is_outdated(self, &is_outdated, &trouble) && is_outdated;
}

static bool run_passes(struct capture *self, struct lade_error *err)
{
    while (!self->state.position || strcmp(self->state.position, FINISHED) != 0) {
        if (!run_pass(self, err) && !has_changed_since(self, err))
            return false;
        if (!pass_begin(self, err))
            return false;
    }
    self->reported_at = 0;
    return capture_report(self, NULL, err);
}

bool capture_run(const struct planner *planner, const struct capture_spec *spec,
                 const struct capture_client *client, struct lade_error *err)
{
    struct capture self;

    if (!capture_open(&self, planner, spec, client, err))
        return capture_close(&self, false);
    if (run_passes(&self, err))
        return capture_close(&self, true);
    subscription_abandon(&self);
    return capture_close(&self, false);
}
