/*
 * "lade apply". A first pass changes nothing, and so checks everything. A second changes the
 * targets, where it only adds. The home changes last, in one transaction that waits for nothing.
 */
#include "base/files.h"
#include "session/apply/pass.h"
#include "session/show/listing.h"

void pass_report(struct pass *pass, enum action action, const char *noun, const char *name,
                 const char *difference)
{
    static const char *const actions[] = { "create", "change", "remove", "leave" };
    const char *const cells[REPORT_WIDTH] = { actions[action], noun, name, difference };

    for (size_t i = 0; i < REPORT_WIDTH; i++)
        *LIST_PUSH(&pass->arena, &pass->report) = cells[i];
    pass->changes_something |= action != ACTION_LEAVE;
}

static struct client *user_of(struct client *client)
{
    return ((struct pass *)client)->user;
}

static struct sink *open_rows(struct client *client, const struct result *result)
{
    return user_of(client)->methods->open_rows(user_of(client), result);
}

static void show_progress(struct client *client, const struct load_progress *progress)
{
    user_of(client)->methods->show_progress(user_of(client), progress);
}

static void show_load(struct client *client, const struct load_summary *summary)
{
    user_of(client)->methods->show_load(user_of(client), summary);
}

static void show_error(struct client *client, const struct lade_error *err)
{
    user_of(client)->methods->show_error(user_of(client), err);
}

/* Both passes would give it, and it is true only once all has succeeded. */
static void hold_warning(struct client *client, const char *warning)
{
    struct pass *pass = (struct pass *)client;
    const char *copy = arena_string(&pass->arena, warning);

    if (names_find(&pass->warnings, copy) == NOT_FOUND)
        *LIST_PUSH(&pass->arena, &pass->warnings) = copy;
}

/* End it with pass_close(), also on failure. */
static bool pass_open(struct pass *pass, const struct session_settings *settings,
                      struct lade_error *err)
{
    static const struct client_methods methods = { open_rows, show_progress, show_load,
                                                   hold_warning, .show_error = show_error };

    *pass = (struct pass){ .client.methods = &methods,
                           .user = settings->client,
                           .settings = *settings };
    pass->settings.mode = HOME_DRY_RUN;
    pass->settings.client = &pass->client;
    if (!session_open(&pass->settings, &pass->session, err))
        return false;
    pass->session->keeps_references = true;
    return home_digest_definitions(pass->session->home, &pass->arena, &pass->digest, err);
}

static void pass_close(struct pass *pass)
{
    session_close(pass->session);
    arena_free(&pass->arena);
}

static bool pass_run(struct pass *pass, const struct apply_request *request, struct lade_error *err)
{
    if (!pass_collect(pass, request->scripts, err))
        return false;
    if (!pass_reconcile(pass, err))
        return false;
    return pass_prune(pass, request->prunes, err);
}

static bool pass_show(struct pass *pass, const struct apply_request *request, size_t *differences,
                      struct lade_error *err)
{
    struct call call;

    for (size_t i = 0; i < pass->warnings.count; i++)
        pass->user->methods->show_warning(pass->user, pass->warnings.items[i]);
    *differences = pass->report.count / REPORT_WIDTH;
    if (!*differences && !request->shows_empty_result)
        return true;

    /* The work is done, so neither a signal nor the home may keep the result from being shown. */
    call = (struct call){ .planner.arena = &call.arena };
    call.command = (struct command){ pass->session, &(struct statement){ 0 }, &call.planner };

    struct listing listing =
        listing_start(&call.command, CELLS("Action", "Kind", "Name", "Difference", NULL));

    listing.cells = pass->report;
    return call_end(&call, listing_show(&listing, err));
}

/* The check has passed, so a target may have changed since. Returns false. */
static bool advise_rerun(struct pass *pass, struct lade_error *err)
{
    if (err->code == ERROR_EXISTS)
        return error_hint(err, "Someone else, perhaps another apply, has just created it. Nothing "
                               "of this apply is in the home. Run it again.");
    if (!err->hint[0])
        return false;
    return error_hint(err, "%s If another apply ran meanwhile, run this one again.",
                      arena_string(&pass->arena, err->hint));
}

static bool change_all(const struct session_settings *settings, const struct apply_request *request,
                       size_t *differences, struct lade_error *err)
{
    struct pass pass;
    bool ok = pass_open(&pass, settings, err) &&
              make_folders(home_path(pass.session->home, &pass.arena, "data"), err);

    if (ok)
        catalog_use_real_targets(pass.session->catalog);
    if (ok && !pass_run(&pass, request, err))
        ok = advise_rerun(&pass, err);
    ok = ok && pass_store(&pass, err);
    if (!ok && !err->hint[0])
        error_hint(err, "The home is as it was. Tables and columns that were added stay, and "
                        "another apply does the rest.");
    ok = ok && pass_show(&pass, request, differences, err);
    pass_close(&pass);
    return ok;
}

bool session_apply(const struct session_settings *settings, const struct apply_request *request,
                   size_t *differences, struct lade_error *err)
{
    struct pass check;
    bool ok = pass_open(&check, settings, err) && pass_run(&check, request, err);
    const bool goes_on = check.changes_something && settings->mode != HOME_DRY_RUN;

    if (ok && !goes_on)
        ok = pass_show(&check, request, differences, err);
    pass_close(&check);
    return ok && (!goes_on || change_all(settings, request, differences, err));
}
