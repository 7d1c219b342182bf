/* Copies what a pass has changed in its draft of the home to the real one. It reaches no target. */
#include <assert.h>

#include "home/settings.h"
#include "session/apply/pass.h"

struct copy {
    struct home *draft, *home;
    struct arena *arena;
};

static bool copy_resource(const struct copy *copy, const struct object *object,
                          struct lade_error *err)
{
    struct properties stored = { 0 };

    return home_find_resource(copy->draft, object->name, copy->arena, &stored, err) &&
           home_put_resource(copy->home, object->name, &stored, err);
}

static bool copy_catalog(const struct copy *copy, const struct object *object,
                         struct lade_error *err)
{
    struct properties stored = { 0 };

    return home_find_catalog(copy->draft, object->name, copy->arena, &stored, err) &&
           home_put_catalog(copy->home, object->name, &stored, err);
}

static bool copy_database(const struct copy *copy, const struct object *object,
                          struct lade_error *err)
{
    const char *binding;

    return home_find_database(copy->draft, object->name, copy->arena, &binding, err) &&
           home_put_database(copy->home, object->name, binding, err);
}

static bool copy_user(const struct copy *copy, const struct object *object, struct lade_error *err)
{
    struct user user;

    if (!home_find_user(copy->draft, object->name, copy->arena, &user, err))
        return false;
    if (home_add_user(copy->home, &user, err))
        return true;
    return err->code == ERROR_EXISTS && home_store_password(copy->home, &user, err);
}

static bool copy_functions(const struct copy *copy, const struct object *object,
                           struct lade_error *err)
{
    struct stored_functions all = { 0 };

    if (!home_list_functions(copy->draft, object->function.database, object->function.name,
                             copy->arena, &all, err))
        return false;
    for (size_t i = 0; i < all.count; i++)
        if (!home_put_function(copy->home, &all.items[i], err))
            return false;
    return true;
}

/*
 * A runner that is stopped starts again with what the home then has. It is told before the commit,
 * so that no kill leaves it running by an old definition. Its end waits for this transaction.
 */
static bool stop_runner(const struct copy *copy, const struct job *job, struct lade_error *err)
{
    struct streaming_job stream;

    if (!home_find_streaming_job(copy->home, job->id, copy->arena, &stream, err))
        return false;
    return !runner_is_held(copy->home, &stream.status) ||
           lease_cancel(copy->home, stream.status.attempt, err);
}

static bool copy_streaming_job(const struct copy *copy, const struct job *wanted,
                               const struct job *stored, const struct kept_script *script,
                               struct lade_error *err)
{
    struct streaming_job job;

    if (!home_find_streaming_job(copy->draft, wanted->id, copy->arena, &job, err))
        return false;
    if (!stored)
        return home_add_streaming_job(copy->home, &job, script, err);
    return home_redefine_streaming_job(copy->home, &job, script, err) &&
           stop_runner(copy, stored, err);
}

static bool has_same_schedule(const struct job *one, const struct job *other)
{
    const struct schedule *a = &one->schedule, *b = &other->schedule;

    return a->every == b->every && a->starts_at == b->starts_at && a->ends_at == b->ends_at &&
           strcmp(a->cron ? a->cron : "", b->cron ? b->cron : "") == 0 &&
           strcmp(a->zone, b->zone) == 0 && !one->parents.count == !other->parents.count;
}

static bool copy_job(const struct copy *copy, const struct object *object, struct lade_error *err)
{
    struct kept_script script;
    struct job wanted, stored;

    if (!home_find_job(copy->draft, object->name, copy->arena, &wanted, err) ||
        !script_find(copy->draft, wanted.script, copy->arena, &script, err))
        return false;
    const bool exists = home_find_job(copy->home, object->name, copy->arena, &stored, err);

    if (!exists && err->code != ERROR_NOT_FOUND)
        return false;
    assert(!exists || (stored.id == wanted.id && stored.script == wanted.script));
    if (wanted.is_streaming)
        return copy_streaming_job(copy, &wanted, exists ? &stored : NULL, &script, err);
    if (!exists)
        return home_add_job(copy->home, &wanted, &script, err);
    return home_redefine_job(copy->home, &wanted, has_same_schedule(&stored, &wanted), &script,
                             err);
}

static bool remove_job(const struct copy *copy, const char *name, struct lade_error *err)
{
    struct job job;

    if (!home_find_job(copy->home, name, copy->arena, &job, err))
        return false;
    if (job.is_streaming && !stop_runner(copy, &job, err))
        return false;
    return home_remove_job(copy->home, &job, err);
}

static bool check_unchanged(const struct pass *pass, const struct copy *copy,
                            struct lade_error *err)
{
    const char *digest;

    if (!home_digest_definitions(copy->home, copy->arena, &digest, err))
        return false;
    if (strcmp(digest, pass->digest) == 0)
        return true;
    error_set(err, ERROR_REFUSED,
              "someone else has changed the home's definitions during the apply");
    return error_hint(err, "Nothing of this apply is in the home. Run it again.");
}

static bool copy_all(const struct pass *pass, const struct copy *copy, struct lade_error *err)
{
    static bool (*const copiers[OBJECT_KINDS])(const struct copy *, const struct object *,
                                               struct lade_error *) = {
        [OBJECT_RESOURCE] = copy_resource,  [OBJECT_CATALOG] = copy_catalog,
        [OBJECT_DATABASE] = copy_database,  [OBJECT_USER] = copy_user,
        [OBJECT_FUNCTION] = copy_functions, [OBJECT_JOB] = copy_job,
    };
    struct applied_list applied;

    if (!check_unchanged(pass, copy, err))
        return false;
    if (!home_change_settings(copy->home, &pass->changed_settings, err))
        return false;
    for (size_t i = 0; i < pass->changed.count; i++) {
        const struct object *object = pass->changed.items[i];

        if (object->kind != OBJECT_TABLE && !copiers[object->kind](copy, object, err))
            return false;
    }
    if (pass->changes_login && !logins_retry(copy->home, copy->arena, &(struct names){ 0 }, err))
        return false;
    for (size_t i = 0; i < pass->removed_jobs.count; i++)
        if (!remove_job(copy, pass->removed_jobs.items[i], err))
            return false;
    for (size_t i = 0; i < pass->removed_resources.count; i++)
        if (!home_remove_resource(copy->home, pass->removed_resources.items[i], err))
            return false;
    return home_list_applied(copy->draft, copy->arena, &applied, err) &&
           home_put_applied(copy->home, &applied, err);
}

bool pass_store(struct pass *pass, struct lade_error *err)
{
    struct copy copy = { pass->session->home, .arena = &pass->arena };

    if (!cancel_check(&pass->session->cancel, err))
        return false;
    if (!home_open(pass->settings.home, HOME_CREATE, &copy.home, err))
        return false;
    home_heed(copy.home, &pass->session->cancel);

    bool ok = home_begin_change(copy.home, err) && copy_all(pass, &copy, err);

    ok = home_end_change(copy.home, ok, err);
    home_close(copy.home);
    return ok;
}
