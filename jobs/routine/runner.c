#include "jobs/routine/runner.h"

#include <inttypes.h>

#include "base/clock.h"
#include "catalog/label.h"
#include "inputs/kafka/continuity.h"
#include "jobs/routine/filler.h"
#include "jobs/supervision.h"
#include "types/number.h"

/* How often it looks for new partitions, an outage and a dropped table. */
#define LOOK_MICROS (2 * MICROS_PER_SECOND)
#define FIRST_LOOK_MICROS (500 * MICROS_PER_MILLI)
/* Every so many looks it compares the fingerprints of all partitions, also of idle ones. */
#define LOOKS_PER_CHECK 5
#define BATCHES_IN_A_WINDOW 10

struct runner {
    struct arena arena;
    struct home *home;
    const struct load_settings *loads;
    struct cancel cancel;
    struct routine routine;
    struct routine_limits limits;
    struct kafka_source source;
    struct kafka *kafka;
    struct kafka_places places; /* as they are committed */
    struct filler *filler;
    int64_t told_ends; /* the sum of those that the home has */
    unsigned looks;
    bool is_dropped;
    /* These are made afresh for each batch and each look, so that both see what has changed. */
    struct arena scratch;
    struct planner planner;
    struct target *target;
    const struct lade_error *failure;
    int64_t ended_faults; /* how many in a row came before the latest batch */
};

static bool take_turn(struct routine *routine, void *context, struct lade_error *err)
{
    struct runner_claim *claim = context;

    if (!runner_is_due(claim->home, &routine->status))
        return true;
    /* The lag is not known until the runner has fetched. */
    routine->ends = (struct properties){ 0 };
    runner_enter_state(&routine->status, RUNNER_RUNNING, NULL);
    return runner_take_lease(claim, &routine->status, err);
}

bool routine_claim(struct home *home, int64_t *id, struct lease **lease, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct runner_claim claim = { home, .attempt = label_generate(&arena, "") };
    struct routines live;
    bool ok = home_list_routines(home, &(struct routine_search){ 0 }, &arena, &live, err);

    *id = 0;
    for (size_t i = 0; ok && !claim.lease && i < live.count; i++) {
        ok = !runner_is_due(home, &live.items[i].status) ||
             home_change_routine(home, live.items[i].id, take_turn, &claim, &arena, NULL, err);
        *id = ok && claim.lease ? live.items[i].id : 0;
    }
    if (*id)
        *lease = claim.lease;
    else
        lease_release(claim.lease);
    arena_free(&arena);
    return ok;
}

static bool refresh(struct runner *self, struct lade_error *err)
{
    const struct routine *routine = &self->routine;

    catalog_close(self->planner.catalog);
    arena_free(&self->scratch);
    self->planner = (struct planner){ .arena = &self->scratch,
                                      .catalog = catalog_open(self->home),
                                      .user = routine->user,
                                      .database = routine->database,
                                      .folder = "/",
                                      .environment = { clock_now(), .zone = zone_local() },
                                      .cancel = &self->cancel,
                                      .threads = self->loads->threads };
    if (!rights_read(self->home, routine->user, &self->scratch, &self->planner.rights, err))
        return false;
    self->is_dropped =
        !catalog_target(self->planner.catalog, routine->database, &self->target, err) ||
        !offsets_check_known(self->target, routine, err);
    if (!self->is_dropped)
        return true;
    self->is_dropped = err->code == ERROR_NOT_FOUND;
    return false;
}

static bool store_progress(struct routine *stored, void *context, struct lade_error *err)
{
    struct runner *self = context;

    (void)err;
    memcpy(stored->figures, self->routine.figures, FIGURES_IN_TARGET * sizeof *stored->figures);
    stored->figures[FIGURE_ROWS_BEFORE_WINDOW] = self->routine.figures[FIGURE_ROWS_BEFORE_WINDOW];
    stored->figures[FIGURE_FILTERED_BEFORE_WINDOW] =
        self->routine.figures[FIGURE_FILTERED_BEFORE_WINDOW];
    stored->offsets = (struct properties){ 0 };
    for (size_t i = 0; i < self->places.count; i++) {
        const char *partition = arena_digits(&self->scratch, self->places.items[i].partition);
        int64_t end = kafka_recall_end(self->kafka, self->places.items[i].partition);

        *LIST_PUSH(&self->scratch, &stored->offsets) =
            (struct property){ partition, .value = arena_digits(&self->scratch,
                                                                self->places.items[i].offset) };
        if (end >= 0)
            properties_set(
                &stored->ends,
                (struct property){ partition, .value = arena_digits(&self->scratch, end) },
                &self->scratch);
    }
    return true;
}

static bool store_health(struct routine *stored, void *context, struct lade_error *err)
{
    struct runner *self = context;

    self->ended_faults = stored->status.faults;
    stored->status.faults = 0;
    return store_progress(stored, context, err);
}

/* The window is emptied in the home together with the pause, so no crash can lose that. */
static bool check_window(struct runner *self, struct lade_error *err)
{
    int64_t *figures = self->routine.figures;
    int64_t rows = routine_count_rows(&self->routine) - figures[FIGURE_ROWS_BEFORE_WINDOW];
    int64_t errors = figures[FIGURE_FILTERED] - figures[FIGURE_FILTERED_BEFORE_WINDOW];
    struct number allowed;

    number_multiply((struct number){ rows, 0 }, self->limits.ratio, &allowed);
    bool ok =
        errors <= self->limits.errors && number_compare((struct number){ errors, 0 }, allowed) <= 0;

    if (!ok || rows > BATCHES_IN_A_WINDOW * self->limits.rows) {
        figures[FIGURE_ROWS_BEFORE_WINDOW] += rows;
        figures[FIGURE_FILTERED_BEFORE_WINDOW] += errors;
    }
    if (ok)
        return true;
    error_set(err, ERROR_QUALITY,
              "current error rows is more than max_error_number or the max_filter_ratio is more "
              "than the value set: %" PRId64 " of %" PRId64,
              errors, rows);
    return error_hint(err, "The other rows are loaded. \"lade status\" lists the loads with "
                           "rejects, and RESUME goes on after them.");
}

/* After each commit, and at the start, since the last runner may have died just after one. */
static bool take_stock(struct runner *self, routine_change *store, struct lade_error *err)
{
    if (!offsets_read(self->target, &self->routine, self->source.topic, &self->places, err))
        return false;
    kafka_publish(self->kafka, &self->places);
    return check_window(self, err) && home_change_routine(self->home, self->routine.id, store, self,
                                                          &self->scratch, NULL, err);
}

static bool read_fingerprints(struct runner *self, struct arena *arena, struct fingerprints *out,
                              struct lade_error *err)
{
    return offsets_read_fingerprints(self->target, &self->routine, self->source.topic,
                                     &self->places, arena, out, err);
}

/* Offsets that an earlier lade stored have none, so the log is taken as it is now. */
static bool add_fingerprints(struct runner *self, struct fingerprints *starts,
                             struct lade_error *err)
{
    struct message_batch batch = { .routine = &self->routine, .topic = self->source.topic };
    struct fingerprints taken = { 0 };

    for (size_t i = 0; i < starts->count; i++)
        if (!starts->items[i].count)
            *LIST_PUSH(&self->scratch, &taken) = starts->items[i];
    if (!taken.count)
        return true;
    if (!fingerprints_take(self->kafka, &taken, err))
        return false;
    for (size_t i = 0, next = 0; i < starts->count; i++) {
        struct fingerprint *start = &starts->items[i];

        if (start->count)
            continue;
        *start = taken.items[next++];
        if (start->count)
            *LIST_PUSH(&self->scratch, &batch.moves) =
                (struct offset_move){ start->next.offset, *start, *start };
    }
    if (!batch.moves.count)
        return true;
    return offsets_commit(self->target, &batch, &self->cancel, err);
}

static bool connect_to_topic(struct runner *self, struct lade_error *err)
{
    const struct properties *read_before = &self->routine.offsets;
    struct planner lasting = self->planner;

    lasting.arena = &self->arena;
    if (!routine_read_source(&lasting, &self->routine, &self->source, err))
        return false;
    if (!kafka_open(&self->source.client, self->source.topic, &self->cancel, &self->kafka, err))
        return false;
    if (!continuity_list_partitions(self->kafka, &self->arena, &self->places, err))
        return false;
    for (size_t i = 0; i < read_before->count; i++)
        if (!continuity_check_partition((int32_t)strtol(read_before->items[i].key, NULL, 10),
                                        &self->places, err))
            return false;
    if (self->source.partitions.count)
        self->places = self->source.partitions;
    return true;
}

static bool start(struct runner *self, struct lade_error *err)
{
    struct fingerprints starts;

    if (!refresh(self, err))
        return false;
    if (!routine_read_limits(&self->routine.properties, &self->limits, err))
        return false;
    if (!connect_to_topic(self, err))
        return false;
    if (!take_stock(self, store_progress, err))
        return false;
    if (!read_fingerprints(self, &self->arena, &starts, err))
        return false;
    if (!add_fingerprints(self, &starts, err))
        return false;
    for (size_t i = 0; i < self->places.count; i++)
        if (!kafka_assign(self->kafka, self->places.items[i], err))
            return false;
    return filler_start(&(struct filler_settings){ self->kafka, self->source.topic,
                                                   home_path(self->home, &self->arena, "spool"),
                                                   self->limits, starts },
                        &self->filler, err);
}

/* Gives all that the topic has, which must include those that the job reads. */
static bool list_partitions(struct runner *self, struct kafka_places *all, struct lade_error *err)
{
    if (!continuity_list_partitions(self->kafka, &self->scratch, all, err))
        return false;
    for (size_t i = 0; i < self->places.count; i++)
        if (!continuity_check_partition(self->places.items[i].partition, all, err))
            return false;
    return true;
}

static bool check_fingerprints(struct runner *self, struct lade_error *err)
{
    struct fingerprints committed;

    if (!read_fingerprints(self, &self->scratch, &committed, err))
        return false;
    return continuity_check(self->kafka, &committed, err);
}

static bool watch_topic(struct runner *self, struct lade_error *err)
{
    struct kafka_places all;

    if (!list_partitions(self, &all, err))
        return false;
    if (self->looks++ % LOOKS_PER_CHECK == 0 && !check_fingerprints(self, err))
        return false;
    for (size_t i = self->places.count; !self->source.partitions.count && i < all.count; i++)
        if (!kafka_assign(self->kafka, *LIST_PUSH(&self->arena, &self->places) = all.items[i], err))
            return false;
    return true;
}

static bool store_ends(struct runner *self, struct lade_error *err)
{
    int64_t ends = 0;

    for (size_t i = 0; i < self->places.count; i++)
        ends += 2 + MAX(kafka_recall_end(self->kafka, self->places.items[i].partition), -1);
    if (ends == self->told_ends)
        return true;
    self->told_ends = ends;
    return home_change_routine(self->home, self->routine.id, store_progress, self, &self->scratch,
                               NULL, err);
}

static bool has_same_login(const struct properties *old, const struct properties *new)
{
    for (size_t i = 0; old->count == new->count &&i < new->count; i++)
        if (strcmp(old->items[i].key, new->items[i].key) != 0 ||
            strcmp(old->items[i].value, new->items[i].value) != 0)
            return false;
    return old->count == new->count;
}

static bool look_around(struct runner *self, struct lade_error *err)
{
    struct kafka_source still_allowed;

    if (!refresh(self, err))
        return false;
    if (!routine_read_source(&self->planner, &self->routine, &still_allowed, err))
        return false;
    /* Its resource has changed. A runner that is stopped starts again, and reads that anew. */
    if (!has_same_login(&self->source.client, &still_allowed.client))
        return lease_cancel(self->home, self->routine.status.attempt, err);
    if (watch_topic(self, err))
        return store_ends(self, err);
    if (!continuity_is_broken(err))
        return false;
    /* The batch that is being filled may be all that is left of its messages, so it is loaded. */
    filler_fail(self->filler, err);
    return true;
}

static bool load_batch(struct runner *self, const struct message_batch *batch,
                       struct lade_error *err)
{
    struct load_settings settings = *self->loads;
    struct load_plan *plan;

    if (!batch->count)
        return offsets_commit(self->target, batch, &self->cancel, err);
    if (!plan_routine_batch(&self->planner, &self->routine, &plan, err))
        return false;
    plan->input_data = batch;
    settings.catalog = self->planner.catalog;
    settings.cancel = &self->cancel;
    settings.job = arena_string(self->planner.arena, self->routine.name);
    return load_run(plan, &settings, err);
}

static bool commit_batch(struct runner *self, struct message_batch *batch, struct lade_error *err)
{
    struct lade_error trouble;

    if (!refresh(self, err))
        return false;
    batch->routine = &self->routine;
    if (!continuity_check_batch(self->kafka, batch, err))
        return false;
    if (!load_batch(self, batch, err))
        return false;
    if (!take_stock(self, store_health, err))
        return false;
    if (!runner_notify_recovery(self->home, self->routine.name, &(struct properties){ 0 },
                                self->ended_faults, &self->cancel, &trouble))
        self->loads->on_failure(self->loads->context, &trouble);
    return true;
}

/* A fetch that fails says little, so Kafka is asked what has become of the topic. */
static bool explain_failure(struct runner *self, const struct filled_batch *filled,
                            struct lade_error *err)
{
    struct kafka_places all;

    if (filled->failure.code == ERROR_UNAVAILABLE) {
        if (!list_partitions(self, &all, err))
            return false;
        if (!check_fingerprints(self, err))
            return false;
    }
    if (filled->is_out_of_range && !continuity_check_range(self->kafka, filled->wanted, err))
        return false;
    *err = filled->failure;
    return false;
}

static bool load_next_batch(struct runner *self, struct lade_error *err)
{
    struct filled_batch *filled = filler_take(self->filler);
    bool ok = true;

    if (!filled)
        return true;
    if (filled->batch.moves.count)
        ok = commit_batch(self, &filled->batch, err);
    if (ok && filled->failure.code)
        ok = explain_failure(self, filled, err);
    filled_batch_free(filled);
    return ok;
}

static bool load_batches(struct runner *self, struct lade_error *err)
{
    int64_t look_at = clock_steady() + FIRST_LOOK_MICROS;

    while (cancel_check(&self->cancel, err)) {
        if (!load_next_batch(self, err))
            return false;
        /*
         * Not before the partitions are assigned, which librdkafka would put off until the group
         * answers. Nobody watches a group whose name lade made up, so that one may be denied.
         */
        if (!kafka_tell_group(self->kafka, err) && self->source.names_group)
            return false;
        if (clock_steady() < look_at)
            continue;
        if (!look_around(self, err))
            return false;
        look_at = clock_steady() + LOOK_MICROS;
    }
    return false;
}

static bool store_end(struct routine *stored, void *context, struct lade_error *err)
{
    struct runner *self = context;
    const struct lade_error *failure = self->failure;
    const char *reason = arena_printf(&self->arena, "%s%s%s", failure->cause,
                                      failure->hint[0] ? ". " : "", failure->hint);
    struct lade_error stopped;

    if (failure->code == ERROR_QUALITY)
        store_progress(stored, self, err);
    if (continuity_is_broken(failure))
        stored->ends = (struct properties){ 0 };
    if (!runner_is_current(&stored->status, self->routine.status.attempt))
        return true;
    if (failure->code != ERROR_QUALITY && !cancel_check(&self->cancel, &stopped)) {
        runner_enter_state(&stored->status, RUNNER_PENDING, NULL);
        return true;
    }
    if (self->is_dropped)
        runner_enter_state(&stored->status, RUNNER_CANCELLED, reason);
    else
        runner_pause(&stored->status, failure, reason);
    if (stored->status.resumes_at)
        stored->figures[FIGURE_ABORTED]++;
    return true;
}

static bool conclude(struct runner *self, struct lade_error *err)
{
    struct lade_error trouble;
    struct routine now;

    self->failure = err;
    if (!home_change_routine(self->home, self->routine.id, store_end, self, &self->arena, &now,
                             &trouble) ||
        !runner_notify(self->home, now.name, &(struct properties){ 0 }, &now.status, err,
                       self->loads->cancel, &trouble))
        self->loads->on_failure(self->loads->context, &trouble);
    return err->code == ERROR_CANCELLED || error_add_place(err, "job \"%s\"", self->routine.name);
}

bool routine_run(struct home *home, int64_t id, const struct load_settings *loads,
                 struct lade_error *err)
{
    struct runner self = { .home = home, .loads = loads, .cancel.parent = loads->cancel };
    struct lease *lease = NULL;
    struct routines found;
    bool ok =
        home_list_routines(home, &(struct routine_search){ .id = id, .with_ended = true },
                           &self.arena, &found, err) &&
        (found.count || error_set(err, ERROR_NOT_FOUND, "job %" PRId64 " is not to be run", id)) &&
        runner_inherit_lease(home, &found.items->status, &self.cancel, &lease, err);

    if (ok && found.items->status.state == RUNNER_RUNNING) {
        self.routine = *found.items;
        home_heed(home, &self.cancel);
        ok = (start(&self, err) && load_batches(&self, err)) || conclude(&self, err);
    }
    home_heed(home, NULL);
    lease_release(lease);
    filler_stop(self.filler);
    kafka_close(self.kafka);
    catalog_close(self.planner.catalog);
    arena_free(&self.scratch);
    arena_free(&self.arena);
    return ok;
}
