/* Chooses a view, reads its parameters and writes its JSON. */
#include "session/console/view.h"

#include <errno.h>
#include <inttypes.h>

#include "load/recovery.h"
#include "types/calendar.h"

static const struct view_kind {
    const char *name;
    view_function *write;
    const char *parameters;
    bool recovers; /* it first asks the targets how the loads of dead processes ended */
} kinds[] = {
    { "overview", view_overview, "", true },
    { "totals", view_totals, "by, database, table", false },
    { "loads", view_loads, "database, table, label, state, job, day, before, after, limit", true },
    { "load", view_load, "id, label", true },
    { "jobs", view_jobs, "", false },
    { "job", view_job, "name", false },
    { "run", view_run, "id", true },
    { "stream", view_stream, "kind, database, name", false },
    { "tables", view_tables, "", false },
    { "table", view_table, "database, name", false },
};

struct view view_start(const struct command *command, struct buffer *out)
{
    const struct planner *planner = command->planner;

    return (struct view){ command,         command->session->home,   planner->arena,
                          planner->rights, planner->environment.now, .out = out };
}

/* A misspelt filter would otherwise look as if everything matched it. */
static bool check_parameters(const struct view *view, const struct view_kind *kind,
                             struct lade_error *err)
{
    const struct names known = names_split(kind->parameters, view->arena);

    for (size_t i = 0; i < view->parameters.count; i++) {
        const char *key = view->parameters.items[i].key;

        if (names_find(&known, key) != NOT_FOUND)
            continue;
        error_set(err, ERROR_REFUSED, "unknown parameter \"%s\"",
                  text_preview(text_of(key)).string);
        return error_hint(err, "This route takes %s.", known.count ? kind->parameters : "none");
    }
    return true;
}

static bool read_view(struct view *view, const char *name, struct lade_error *err)
{
    const struct planner *planner = view->command->planner;
    const struct view_kind *kind = kinds;

    while (kind < kinds + COUNT(kinds) && strcmp(kind->name, name) != 0)
        kind++;
    if (kind == kinds + COUNT(kinds))
        return error_set(err, ERROR_NOT_FOUND, "there is no such path");
    if (!check_parameters(view, kind, err))
        return false;
    if (kind->recovers)
        recover_orphans_briefly(planner->catalog, NULL, planner->cancel);
    buffer_add_char(view->out, '{');
    if (!kind->write(view, err))
        return false;
    buffer_add_string(view->out, "}\n");
    return true;
}

bool session_read_view(struct session *session, const struct view_request *request,
                       struct buffer *out, bool *is_choice, struct lade_error *err)
{
    struct call call;

    if (!call_start(&call, session, NULL, "/", err))
        return call_end(&call, false);
    struct view view = view_start(&call.command, out);

    view.parameters = request->parameters;
    const bool ok = read_view(&view, request->name, err);

    *is_choice = view.is_choice;
    return call_end(&call, ok);
}

const char *view_parameter(const struct view *view, const char *name)
{
    return property_string(&view->parameters, name);
}

bool view_require(const struct view *view, const char *name, const char **out,
                  struct lade_error *err)
{
    *out = view_parameter(view, name);
    if (*out)
        return true;
    error_set(err, ERROR_REFUSED, "the parameter \"%s\" is missing", name);
    return error_hint(err, "Add %s=... to the query string.", name);
}

bool view_number(const struct view *view, const char *name, int64_t least, int64_t most,
                 int64_t *out, struct lade_error *err)
{
    const char *digits = view_parameter(view, name);
    char *end;

    if (!digits)
        return true;
    errno = 0;
    *out = strtoll(digits, &end, 10);
    if (is_digit(*digits) && !*end && !errno && *out >= least && *out <= most)
        return true;
    error_set(err, ERROR_REFUSED, "\"%s\" is no whole number from %" PRId64 " to %" PRId64,
              text_preview(text_of(digits)).string, least, most);
    return error_add_place(err, "parameter \"%s\"", name);
}

static void emit_key(struct view *view, const char *key)
{
    struct buffer *out = view->out;

    if (out->length && !strchr("{[:", out->bytes[out->length - 1]))
        buffer_add_char(out, ',');
    if (!key)
        return;
    buffer_add_char(out, '"');
    buffer_add_string(out, key);
    buffer_add_string(out, "\":");
}

void emit_open(struct view *view, const char *key, char bracket)
{
    emit_key(view, key);
    buffer_add_char(view->out, bracket);
}

void emit_close(struct view *view, char bracket)
{
    buffer_add_char(view->out, bracket);
}

void emit_null(struct view *view, const char *key)
{
    emit_key(view, key);
    buffer_add_string(view->out, "null");
}

void emit_bool(struct view *view, const char *key, bool value)
{
    emit_key(view, key);
    buffer_add_string(view->out, value ? "true" : "false");
}

void emit_string(struct view *view, const char *key, const char *value)
{
    emit_key(view, key);
    if (value)
        buffer_add_json(view->out, text_of(value));
    else
        buffer_add_string(view->out, "null");
}

void emit_number(struct view *view, const char *key, int64_t value)
{
    emit_key(view, key);
    if (value >= 0)
        buffer_printf(view->out, "%" PRId64, value);
    else
        buffer_add_string(view->out, "null");
}

void emit_instant(struct view *view, const char *key, int64_t instant)
{
    if (!instant) {
        emit_null(view, key);
        return;
    }
    emit_open(view, key, '"');
    instant_print(view->out, instant);
    emit_close(view, '"');
}

void emit_id(struct view *view, const char *key, int64_t id)
{
    emit_number(view, key, id ? id : -1);
}

void emit_names(struct view *view, const char *key, const struct names *names)
{
    emit_open(view, key, '[');
    for (size_t i = 0; i < names->count; i++)
        emit_string(view, NULL, names->items[i]);
    emit_close(view, ']');
}
