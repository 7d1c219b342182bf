/* "lade sync": SYNC DATABASE between two databases, of which each may be only a URL. */
#include <unistd.h>

#include "grammar/parser.h"
#include "grammar/print.h"
#include "home/registry.h"
#include "session/follow.h"
#include "targets/database_url.h"

struct side {
    const char *name;
    /* Both resolved, and NULL if it is a database of the home. */
    const char *url, *url_without_secrets;
};

static bool read_name(const struct planner *planner, const char *word, struct side *out,
                      struct lade_error *err)
{
    struct target *target;

    *out = (struct side){ .name = word };
    /* It is not repeated, since it holds a password. */
    if (mask_url(planner->arena, word) != word) {
        error_set(err, ERROR_REFUSED, "a connection string is neither a URL nor a database's name");
        return hint_url_forms(err);
    }
    if (catalog_target(planner->catalog, word, &target, err))
        return true;
    if (err->code == ERROR_NOT_FOUND && access(word, F_OK) == 0)
        hint_url_forms(err);
    return false;
}

static bool read_side(const struct planner *planner, const char *word, struct side *out,
                      struct lade_error *err)
{
    struct target_binding binding = { word, .folder = planner->folder };
    struct arena *arena = planner->arena;
    struct server_url server;

    if (!target_is_url(word))
        return read_name(planner, word, out, err);
    if (is_server_url(word) && !server_url_parse(word, arena, &server, err))
        return false;
    if (!target_resolve_url(&binding, arena, &out->url, err))
        return false;
    if (!is_server_url(word)) {
        out->url_without_secrets = out->url;
        out->name = file_url_name(out->url, arena);
        return true;
    }
    out->name = server_url_name(&server, target_schema(out->url, arena), arena);
    server_url_drop_secrets(&server);
    binding.url = server_url_print(&server, arena);
    return target_resolve_url(&binding, arena, &out->url_without_secrets, err);
}

static bool refuse_same(struct lade_error *err)
{
    error_set(err, ERROR_REFUSED, "the source and the target are the same database");
    return error_hint(err, "If it has schemas and you mean two of them, end a URL with "
                           "?schema=NAME.");
}

/*
 * The source comes first, so that a mistake in it creates no target. The home keeps the target,
 * because after a kill only that can tell whether the sync has committed.
 */
static bool bind_sides(const struct planner *planner, const struct side *source,
                       const struct side *target, struct lade_error *err)
{
    struct catalog *catalog = planner->catalog;
    bool is_same = strcmp(source->name, target->name) == 0;

    if (is_same)
        return refuse_same(err);
    if (source->url &&
        !catalog_attach(catalog, source->name, source_url(source->url, planner->arena), err))
        return false;
    if (target->url && !catalog_attach(catalog, target->name, target->url, err))
        return false;
    if (!catalog_is_same(catalog, source->name, target->name, &is_same, err))
        return false;
    if (is_same)
        return refuse_same(err);
    return !target->url ||
           home_put_database(catalog_home(catalog), target->name, target->url_without_secrets, err);
}

/* It is parsed, so that the history has SQL that does the same. */
static bool make_statement(const struct side *source, const struct side *target,
                           const struct properties *properties, struct arena *arena,
                           struct script *out, struct lade_error *err)
{
    struct buffer sql = { 0 };

    buffer_add_string(&sql, "SYNC DATABASE ");
    print_word(&sql, source->name);
    buffer_add_string(&sql, " TO ");
    print_word(&sql, target->name);
    if (properties->count) {
        buffer_add_string(&sql, " PROPERTIES ");
        print_properties(&sql, properties);
    }
    return parse_script(arena, NULL, buffer_finish(&sql, arena), NULL, out, err);
}

static bool prepare(const struct planner *planner, const struct sync_request *request,
                    struct side *target, struct script *script, struct lade_error *err)
{
    struct side source;

    return read_side(planner, request->source, &source, err) &&
           read_side(planner, request->target, target, err) &&
           make_statement(&source, target, &request->properties, planner->arena, script, err) &&
           bind_sides(planner, &source, target, err);
}

/* A mirror that has run before waits for its servers. A first one had better fail at a typing
 * error. */
static bool has_run_before(const struct planner *planner, const char *target)
{
    struct lade_error unknown;
    const char *url;

    return home_find_database(catalog_home(planner->catalog), target, planner->arena, &url,
                              &unknown);
}

static bool run_request(const struct command *command, const struct sync_request *request,
                        struct lade_error *err)
{
    const struct planner *planner = command->planner;
    struct follower follower = follower_new(command);
    struct side target = { .name = request->target };
    struct script script;

    while (!prepare(planner, request, &target, &script, err)) {
        /* Until it is read, the target is the user's word, which may hold a password. */
        const bool is_named =
            target.name != request->target || has_run_before(planner, target.name);

        if (!request->follows && !request->drops)
            session_record_failed_command(command->session, "sync", is_named ? target.name : NULL,
                                          err);
        if (!request->follows || request->drops || !has_run_before(planner, target.name))
            return false;
        if (!follower_awaits_retry(&follower, err))
            return follower_is_stopped(&follower);
    }
    if (request->follows || request->drops || request->recopied.count)
        return follower_run(&follower, request, script.items, err);
    return session_run_statement(command->session, script.items, request->folder, err);
}

bool session_sync(struct session *session, const struct sync_request *request,
                  struct lade_error *err)
{
    struct call call;
    bool ok = call_start(&call, session, NULL, request->folder, err) &&
              run_request(&call.command, request, err);

    return call_end(&call, ok);
}
