/* What a capture tells its client. */
#include <stdarg.h>
#include <stdio.h>

#include "base/clock.h"
#include "inputs/changes/running.h"

#define REPORT_MICROS MICROS_PER_SECOND
#define MOST_WARNINGS 1000

void capture_warn(struct capture *self, const char *format, ...)
{
    char warning[2048];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(warning, sizeof warning, format, arguments);
    va_end(arguments);
    if (!self->client || names_find(&self->warned, warning) != NOT_FOUND)
        return;
    if (self->warned.count < MOST_WARNINGS) {
        const char *kept = arena_string(&self->arena, warning);

        *LIST_PUSH(&self->arena, &self->warned) = kept;
    }
    self->client->on_warning(self->client->context, warning);
}

void capture_warn_of_all(struct capture *self, const struct names *warnings)
{
    for (size_t i = 0; i < warnings->count; i++)
        capture_warn(self, "%s", warnings->items[i]);
}

bool capture_describe(struct capture *self, struct arena *arena, struct capture_status *out,
                      struct lade_error *err)
{
    const struct capture_state *state = &self->state;
    struct log_extent extent;

    *out = (struct capture_status){ .position = arena_string(arena, state->position),
                                    .lag_bytes = -1,
                                    .lag_seconds = -1,
                                    .kept_bytes = -1,
                                    .source_time = state->source_time,
                                    .committed_at = state->committed_at,
                                    .batches = state->batches,
                                    .rows = state->rows,
                                    .bytes = state->bytes,
                                    .altered = state->altered };
    if (!state->id || offset_kind_of(self->options.offset) == OFFSET_SNAPSHOT)
        return true;
    if (!self->source->log->measure(self->source, &self->pass.subscription, state->position, arena,
                                    &extent, err))
        return false;
    out->end = extent.end;
    out->lag_bytes = extent.lag_bytes;
    out->kept_bytes = extent.kept_bytes;
    return true;
}

static int64_t measure_lag(const struct capture *self)
{
    int64_t since = self->behind_since;

    if (self->pass.held_since)
        since = since > 0 ? MIN(since, self->pass.held_since) : self->pass.held_since;
    if (!since && (self->pass.has_snapshot || !self->pass.gatherer))
        return -1;
    if (!since)
        since = gatherer_behind_since(self->pass.gatherer);
    return since <= 0 ? since : MAX(clock_now() - since, 0) / MICROS_PER_SECOND;
}

bool capture_report(struct capture *self, const char *activity, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct capture_status status;
    struct lade_error shown_as_unknown;

    if (!self->client || clock_steady() - self->reported_at < REPORT_MICROS)
        return true;
    capture_describe(self, &arena, &status, &shown_as_unknown);
    status.lag_seconds = measure_lag(self);
    status.activity = activity;
    self->reported_at = clock_steady();
    bool ok = self->client->on_status(self->client->context, &status, err);

    arena_free(&arena);
    return ok;
}

bool capture_hint_recopy(const struct capture *self, struct lade_error *err)
{
    const struct capture_spec *spec = self->spec;

    if (!spec->name)
        return error_hint(
            err, "To make the copy equal again and go on from there, add --recopy '*' once.");
    if (!spec->insert)
        return error_hint(err,
                          "To make the copy equal again and go on from there, ALTER the job with "
                          "PROPERTIES (\"recopy_tables\" = \"*\"), and RESUME it.");
    return error_hint(err,
                      "To read the whole table again, ALTER the job with PROPERTIES (\"offset\" = "
                      "\"initial\"), and RESUME it. What it has loaded so far stays, unless you "
                      "remove that first.");
}
