/* Makes, changes and removes a capture. */
#include "base/clock.h"
#include "catalog/label.h"
#include "inputs/changes/running.h"

static bool open_databases(struct capture *self, struct lade_error *err)
{
    struct catalog *catalog = self->planner->catalog;

    if (!catalog_target(catalog, self->spec->source, &self->source, err))
        return false;
    if (!catalog_target(catalog, self->spec->database, &self->target, err))
        return false;
    if (!self->source->log && !self->source->read_only && home_is_dry_run(catalog_home(catalog)))
        return error_set(
            err, ERROR_UNSUPPORTED,
            "a dry run can check the log only of a database that is bound with \"source\"");
    if (!self->source->log) {
        error_set(err, ERROR_UNSUPPORTED, "a %s database has no log that lade can follow",
                  self->source->kind);
        return error_hint(err,
                          "Run SYNC DATABASE on a schedule. It writes only the rows that differ.");
    }
    if (!(self->target->abilities & ABILITY_MANY_TABLES))
        return error_set(err, ERROR_UNSUPPORTED, "a %s target cannot follow a log",
                         self->target->kind);
    return target_check_abilities(self->target, 0, err);
}

bool capture_open(struct capture *self, const struct planner *planner,
                  const struct capture_spec *spec, const struct capture_client *client,
                  struct lade_error *err)
{
    struct arena *arena = &self->arena;

    *self = (struct capture){ .planner = planner,
                              .spec = spec,
                              .client = client,
                              .kind = spec->insert ? &stream_kind : &mirror_kind,
                              .stem = spec->name ? spec->name : "follow" };
    if (!open_databases(self, err))
        return false;
    const struct log_methods *log = self->source->log;
    const char *source =
        arena_printf(arena, "%s %s", self->source->kind, log->name(self->source, arena));

    self->state.name = arena_printf(arena, "%s:%s", spec->name ? "job" : "command",
                                    label_join(arena, self->stem, label_hash(arena, source)));
    if (!capture_options_read(spec, log->property_names, arena, &self->options, err))
        return false;
    return pass_begin(self, err);
}

bool capture_close(struct capture *self, bool ok)
{
    pass_end(self);
    arena_free(&self->state.arena);
    arena_free(&self->arena);
    return ok;
}

bool capture_starts_with_copy(const struct capture *self)
{
    return self->state.wants_copy || offset_kind_of(self->options.offset) != OFFSET_IN_LOG;
}

/* To subscribe may change the versions, and the position must come after those that are stored. */
bool capture_start_in_log(struct capture *self, const char *offset, struct lade_error *err)
{
    struct pass *pass = &self->pass;
    const bool is_new = !self->state.position || strcmp(offset, "latest") == 0;
    struct capture_batch batch = { self, .stale = STALE_TAKEN_AS_THEY_ARE };

    for (bool is_outdated = true; is_outdated;) {
        if (!pass_begin(self, err) || !pass_plan(self, err))
            return false;
        if (!subscription_make(self, is_new, err))
            return false;
        if (!pass_is_outdated(self, &is_outdated, err))
            return false;
    }
    if (!self->source->log->find_position(self->source, &pass->subscription, offset, &pass->arena,
                                          &batch.position, err))
        return false;
    for (size_t i = 0; i < pass->names.count; i++)
        pass->tables[i].is_stale = true;
    return batch_commit(&batch, err);
}

static bool check_apart(const struct capture *self, struct lade_error *err)
{
    bool is_same;

    if (self->spec->insert)
        return true;
    if (!catalog_is_same(self->planner->catalog, self->spec->source, self->spec->database, &is_same,
                         err))
        return false;
    return !is_same ||
           error_set(err, ERROR_REFUSED, "a database cannot be kept in step with itself");
}

static bool check(struct capture *self, struct lade_error *err)
{
    if (!check_apart(self, err) || !pass_plan(self, err))
        return false;
    capture_warn_of_all(self, &self->options.warnings);
    return true;
}

bool capture_check(const struct planner *planner, const struct capture_spec *spec,
                   const struct capture_client *client, struct lade_error *err)
{
    struct capture self;

    return capture_close(&self,
                         capture_open(&self, planner, spec, client, err) && check(&self, err));
}

static bool create(struct capture *self, struct lade_error *err)
{
    if (!check(self, err))
        return false;
    if (self->state.position && self->spec->name)
        capture_warn(self, "the target has the position of an earlier job of this name, and this "
                           "one goes on from there");
    if (self->state.position || capture_starts_with_copy(self) ||
        home_is_dry_run(catalog_home(self->planner->catalog)))
        return true;
    if (capture_start_in_log(self, self->options.offset, err))
        return true;
    subscription_abandon(self);
    return false;
}

bool capture_create(const struct planner *planner, const struct capture_spec *spec,
                    const struct capture_client *client, struct lade_error *err)
{
    struct capture self;

    return capture_close(&self,
                         capture_open(&self, planner, spec, client, err) && create(&self, err));
}

bool capture_measure(const struct planner *planner, const struct capture_spec *spec,
                     struct capture_status *out, struct lade_error *err)
{
    struct capture self;
    struct lade_error is_for_a_run;
    bool ok = capture_open(&self, planner, spec, NULL, err) &&
              capture_describe(&self, planner->arena, out, err);

    /* The check stops publishing a table if that has come to harm the application. */
    if (ok && self.state.position && self.source->log->subscribe)
        pass_check(&self, &is_for_a_run);
    return capture_close(&self, ok);
}

static bool forget_table(struct capture *self, const char *name, struct lade_error *err)
{
    struct capture_state *state = &self->state;
    const struct names *known = &self->pass.names;

    if (property_find(&state->tables, name)) {
        properties_set(&state->tables, (struct property){ .key = name }, &state->arena);
        return true;
    }
    if (!pass_plan(self, err))
        return false;
    /* It is to be copied already. */
    if (names_find(known, name) != NOT_FOUND)
        return true;
    error_set(err, ERROR_NOT_FOUND, "no table \"%s\" is followed", name);
    return error_suggest_among(err, name, known);
}

static bool try_recopy(struct capture *self, const struct names *tables, struct lade_error *err)
{
    struct capture_state *state = &self->state;
    const bool is_all = names_find(tables, "*") != NOT_FOUND;

    for (size_t i = 0; !is_all && i < tables->count; i++)
        if (!forget_table(self, tables->items[i], err))
            return false;
    if (!state->id && capture_starts_with_copy(self))
        return true;
    if (is_all || self->spec->insert || !state->position) {
        state->id = self->pass.subscription.id;
        state->position = NULL;
        state->tables = (struct properties){ 0 };
        state->wants_copy = true;
    }
    state->edits++;
    return state_commit(state, self->target, self->planner->cancel, err);
}

/* A capture that runs moves its position all the time, and notices this change by itself. */
static bool recopy(struct capture *self, const struct names *tables, struct lade_error *err)
{
    struct lade_error moved;

    while (!try_recopy(self, tables, err)) {
        if (err->code != ERROR_UNAVAILABLE || state_check(&self->state, self->target, &moved))
            return false;
        if (!pass_begin(self, err))
            return false;
    }
    return true;
}

bool capture_recopy(const struct planner *planner, const struct capture_spec *spec,
                    const struct names *tables, struct lade_error *err)
{
    struct capture self;
    bool ok = capture_open(&self, planner, spec, NULL, err) && recopy(&self, tables, err);

    return capture_close(&self, ok);
}

static bool move(struct capture *self, const char *offset, struct lade_error *err)
{
    const char *all = "*";

    if (offset_kind_of(offset) == OFFSET_SNAPSHOT ||
        offset_kind_of(self->options.offset) == OFFSET_SNAPSHOT)
        return error_set(err, ERROR_REFUSED,
                         "the \"offset\" cannot change to or from \"snapshot\"");
    if (offset_kind_of(offset) == OFFSET_INITIAL)
        return recopy(self, &(struct names){ &all, 1 }, err);
    if (capture_start_in_log(self, offset, err))
        return true;
    subscription_abandon(self);
    return false;
}

bool capture_move(const struct planner *planner, const struct capture_spec *spec,
                  const char *offset, struct lade_error *err)
{
    struct capture self;

    return capture_close(&self,
                         capture_open(&self, planner, spec, NULL, err) && move(&self, offset, err));
}

bool capture_drop(const struct planner *planner, const struct capture_spec *spec, bool *was_there,
                  struct lade_error *err)
{
    struct capture self;
    bool ok =
        capture_open(&self, planner, spec, NULL, err) && subscription_remove(&self, was_there, err);

    return capture_close(&self, ok);
}
