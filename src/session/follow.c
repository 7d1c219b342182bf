#include "session/follow.h"

#include <inttypes.h>

#include "base/clock.h"
#include "inputs/changes/capture.h"

#define FIRST_PAUSE_MICROS (100 * MICROS_PER_MILLI)
#define LONGEST_PAUSE_MICROS (3 * MICROS_PER_SECOND)

struct follower {
    struct client *client;
    int64_t started_at;
    int64_t pause;             /* before the next try */
    struct lade_error trouble; /* the latest that was shown; its code is 0 while all is well */
};

static void show_warning(void *context, const char *warning)
{
    struct client *client = ((struct follower *)context)->client;

    client->methods->show_warning(client, warning);
}

static bool show_status(void *context, const struct capture_status *status, struct lade_error *err)
{
    struct follower *self = context;
    struct arena arena = { 0 };

    (void)err;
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

    self->client->methods->show_progress(self->client, &progress);
    arena_free(&arena);
    return true;
}

static void show_trouble(struct follower *self, const struct lade_error *err)
{
    struct arena arena = { 0 };

    if (!self->trouble.code || strcmp(self->trouble.cause, err->cause) != 0)
        show_warning(self, arena_printf(&arena, "%s; lade keeps trying", err->cause));
    self->trouble = *err;
    arena_free(&arena);
}

/* To be stopped is how it ends, and no failure. */
static bool follow(const struct planner *planner, const struct capture_spec *spec,
                   const struct capture_client *client, struct lade_error *err)
{
    struct follower *self = client->context;

    while (!capture_run(planner, spec, client, err)) {
        struct lade_error stop;

        if (!cancel_check(planner->cancel, &stop))
            return true;
        if (!error_is_transient(err))
            return false;
        show_trouble(self, err);
        if (!cancel_sleep(planner->cancel, self->pause, &stop))
            return true;
        self->pause = MIN(2 * self->pause, LONGEST_PAUSE_MICROS);
    }
    return true;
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

bool command_follow(const struct command *command, const struct sync_request *request,
                    const struct statement *sync, struct lade_error *err)
{
    const struct planner *planner = command->planner;
    const struct load_settings loads = load_settings_for(command->session->settings);
    struct follower self = { client_of(command), clock_steady(), .pause = FIRST_PAUSE_MICROS };
    const struct capture_client client = { &loads, show_status, show_warning, &self };
    struct capture_spec spec = { .source = sync->sync.source.name,
                                 .database = sync->name.name,
                                 .max_interval = 1,
                                 .statement = arena_text(planner->arena, sync->shown).bytes };

    properties_append(&spec.properties, &request->properties, planner->arena);
    if (!property_integer(&spec.properties, "max_interval", 1, INT32_MAX, &spec.max_interval, err))
        return false;
    properties_set(&spec.properties, (struct property){ .key = "max_interval" }, planner->arena);
    if (!property_find(&spec.properties, "offset"))
        properties_set(&spec.properties, (struct property){ "offset", .value = "initial" },
                       planner->arena);

    if (request->drops)
        return drop(planner, &spec, &self, err);
    if (is_dry_run(command))
        return capture_check(planner, &spec, &client, err);
    if (request->recopied.count && !capture_recopy(planner, &spec, &request->recopied, err))
        return false;
    return !request->follows || follow(planner, &spec, &client, err);
}
