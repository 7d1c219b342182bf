#include "session/follow.h"

#include <inttypes.h>

#include "base/clock.h"
#include "inputs/changes/capture.h"

#define USUAL_INTERVAL_SECONDS 10
#define FIRST_PAUSE_MICROS (100 * MICROS_PER_MILLI)
#define LONGEST_PAUSE_MICROS (3 * MICROS_PER_SECOND)

struct follower follower_new(const struct command *command)
{
    return (struct follower){ command, clock_steady(), .pause = FIRST_PAUSE_MICROS };
}

static void show_warning(void *context, const char *warning)
{
    struct client *client = client_of(((struct follower *)context)->command);

    client->methods->show_warning(client, warning);
}

static bool show_status(void *context, const struct capture_status *status, struct lade_error *err)
{
    struct follower *self = context;
    struct client *client = client_of(self->command);
    struct arena arena = { 0 };

    self->has_had_position |= status->position != NULL;
    if (catalog_is_outdated(self->command->planner->catalog))
        return error_set(err, ERROR_UNAVAILABLE, "a database has a new URL or login");
    if (status->activity || status->lag_seconds < 0)
        return true;
    if (self->trouble.code)
        show_warning(self, "lade follows the log again");
    self->trouble.code = 0;
    self->pause = FIRST_PAUSE_MICROS;
    const struct load_progress progress = {
        "following", arena_printf(&arena, "%" PRId64 " s behind", status->lag_seconds),
        .rows = (uint64_t)status->rows, .elapsed = clock_steady() - self->started_at
    };

    client->methods->show_progress(client, &progress);
    arena_free(&arena);
    return true;
}

bool follower_is_stopped(const struct follower *self)
{
    struct lade_error stop;

    return !cancel_check(self->command->planner->cancel, &stop);
}

bool follower_awaits_retry(struct follower *self, const struct lade_error *failure)
{
    const int64_t pause = self->pause;
    struct arena arena = { 0 };
    struct lade_error stop;

    if (!error_is_transient(failure) || follower_is_stopped(self))
        return false;
    if (!self->trouble.code || strcmp(self->trouble.cause, failure->cause) != 0)
        show_warning(self, arena_printf(&arena, "%s; lade keeps trying", failure->cause));
    arena_free(&arena);
    self->trouble = *failure;
    self->pause = MIN(2 * pause, LONGEST_PAUSE_MICROS);
    return cancel_sleep(self->command->planner->cancel, pause, &stop);
}

static bool drop(const struct planner *planner, const struct capture_spec *spec,
                 struct follower *self, struct lade_error *err)
{
    bool was_there;

    if (!capture_drop(planner, spec, &was_there, err))
        return false;
    if (!was_there)
        show_warning(self, "the target does not follow that source, so nothing was dropped");
    return true;
}

bool follower_run(struct follower *self, const struct sync_request *request,
                  const struct statement *sync, struct lade_error *err)
{
    const struct command *command = self->command;
    const struct planner *planner = command->planner;
    const struct load_settings loads = load_settings_for(command->session->settings);
    const struct capture_client client = { &loads, show_status, show_warning, self };
    struct capture_spec spec = { .source = sync->sync.source.name,
                                 .database = sync->name.name,
                                 .max_interval = USUAL_INTERVAL_SECONDS,
                                 .statement = arena_text(planner->arena, sync->shown).bytes };

    properties_append(&spec.properties, &request->properties, planner->arena);
    if (!property_integer(&spec.properties, "max_interval", 1, INT32_MAX, &spec.max_interval, err))
        return false;
    while (property_find(&spec.properties, "max_interval"))
        properties_set(&spec.properties, (struct property){ .key = "max_interval" },
                       planner->arena);
    if (!property_find(&spec.properties, "offset"))
        properties_set(&spec.properties, (struct property){ "offset", .value = "initial" },
                       planner->arena);

    if (request->drops)
        return drop(planner, &spec, self, err);
    if (is_dry_run(command))
        return capture_check(planner, &spec, &client, err);
    if (request->recopied.count && !capture_recopy(planner, &spec, &request->recopied, err))
        return false;
    while (request->follows && !capture_run(planner, &spec, &client, err)) {
        if (catalog_is_outdated(planner->catalog))
            catalog_close_outdated(planner->catalog);
        else if (!follower_awaits_retry(self, err))
            return follower_is_stopped(self);
        spec.must_exist = self->has_had_position;
    }
    return true;
}
