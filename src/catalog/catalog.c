#include "catalog/catalog.h"

#include <assert.h>

#include "catalog/external.h"
#include "catalog/resource.h"
#include "home/registry.h"

#define MAX_DATABASE_FILE_NAME 200

struct open_database {
    const char *name;
    bool is_server;        /* of an external catalog, which is no database to load */
    const char *url;       /* with which the target was opened */
    struct target *target; /* NULL once dropped */
    bool is_attached;      /* its URL is not the home's */
    bool was_dropped;
};

struct catalog {
    struct arena arena;
    struct home *home;
    bool is_dry_run;
    struct {
        struct open_database *items;
        size_t count;
    } databases;
};

struct catalog *catalog_open(struct home *home)
{
    struct catalog *catalog = memory_new(sizeof *catalog);

    catalog->home = home;
    catalog->is_dry_run = home_is_dry_run(home);
    return catalog;
}

void catalog_use_real_targets(struct catalog *catalog)
{
    assert(!catalog->databases.count);
    catalog->is_dry_run = false;
}

struct home *catalog_home(const struct catalog *catalog)
{
    return catalog->home;
}

void catalog_close(struct catalog *catalog)
{
    if (!catalog)
        return;
    for (size_t i = 0; i < catalog->databases.count; i++)
        target_close(catalog->databases.items[i].target);
    arena_free(&catalog->arena);
    free(catalog);
}

static struct open_database *find_entry(struct catalog *catalog, const char *name, bool is_server)
{
    for (size_t i = 0; i < catalog->databases.count; i++)
        if (strcmp(catalog->databases.items[i].name, name) == 0 &&
            catalog->databases.items[i].is_server == is_server)
            return &catalog->databases.items[i];
    struct open_database *entry = LIST_PUSH(&catalog->arena, &catalog->databases);

    entry->name = arena_string(&catalog->arena, name);
    entry->is_server = is_server;
    return entry;
}

static struct open_database *entry_for(struct catalog *catalog, const char *name)
{
    return find_entry(catalog, name, false);
}

/* The file of a database that lives in the home. No name can lead out of the folder. */
static const char *own_url(struct catalog *catalog, const char *name, bool is_absent)
{
    struct buffer path = { 0 };

    buffer_add_string(&path, home_path(catalog->home, &catalog->arena, "data/"));
    for (; *name; name++) {
        if (*name == '/' || *name == '%')
            buffer_add_percent_encoded(&path, (struct text){ name, 1 }, "");
        else
            buffer_add_char(&path, *name);
    }
    return target_url_in_home(buffer_finish(&path, &catalog->arena).bytes, is_absent,
                              &catalog->arena);
}

/* A resource is looked up each time, so that its credentials can be replaced. */
static bool complete_url(struct catalog *catalog, const char **url, struct lade_error *err)
{
    const char *resource =
        target_resource(source_of(*url) ? source_of(*url) : *url, &catalog->arena);
    struct properties properties = { 0 };

    if (!resource)
        return true;
    if (!resource_read(catalog->home, resource, &catalog->arena, &properties, err)) {
        /* It is not the database that is missing. */
        err->code = err->code == ERROR_NOT_FOUND ? ERROR_REFUSED : err->code;
        return false;
    }
    *url = target_with_resource(*url, &properties, &catalog->arena);
    return true;
}

static bool url_of_binding(struct catalog *catalog, const char *name, const char *binding,
                           const char **url, struct lade_error *err)
{
    if (binding)
        return binding_resolve(name, binding, &catalog->arena, url, err) &&
               complete_url(catalog, url, err);
    /* In a dry run, DROP DATABASE leaves the file, which a new database must not see. */
    *url = own_url(catalog, name, catalog->is_dry_run && entry_for(catalog, name)->was_dropped);
    return true;
}

/* The catalog whose name, or whose database, this is; or NULL. */
static const char *find_owner(struct catalog *catalog, const char *name)
{
    struct lade_error unreadable;
    struct names all = { 0 };

    home_list_catalogs(catalog->home, &catalog->arena, &all, &unreadable);
    for (size_t i = 0; i < all.count; i++)
        if (external_owns(all.items[i], name))
            return all.items[i];
    return NULL;
}

/* For a name that is no database of the home, as the error says already. */
static bool find_external_url(struct catalog *catalog, const char *name, const char **url,
                              struct lade_error *err)
{
    const char *owner = find_owner(catalog, name), *dot = strchr(name, '.');
    struct external_catalog external;

    if (!owner && dot)
        return error_hint(err, "Nor is there a catalog \"%.*s\". SHOW CATALOGS lists them.",
                          (int)(dot - name), name);
    if (!owner)
        return false;
    if (!dot)
        return error_hint(err, "That is a catalog. Name one of its databases, as in %s.DATABASE.",
                          owner);
    if (!external_find(catalog->home, owner, &catalog->arena, &external, err))
        return false;
    if (!external_includes(&external, dot + 1))
        return error_hint(err, "The properties of catalog \"%s\" leave it out.", owner);
    if (!jdbc_database_url(&external.server, dot + 1, &catalog->arena, url, err))
        return false;
    *url = source_url(*url, &catalog->arena);
    return true;
}

bool catalog_target_url(struct catalog *catalog, const char *database, const char **url,
                        struct lade_error *err)
{
    const char *binding;

    if (!home_find_database(catalog->home, database, &catalog->arena, &binding, err))
        return err->code == ERROR_NOT_FOUND && find_external_url(catalog, database, url, err);
    return url_of_binding(catalog, database, binding, url, err);
}

static bool open_target(struct catalog *catalog, struct open_database *entry, const char *url,
                        enum target_mode mode, struct lade_error *err)
{
    const char *name = entry->name;
    const struct cancel *cancel = home_cancel(catalog->home);
    bool ok;

    target_close(entry->target);
    entry->target = NULL;
    entry->url = arena_string(&catalog->arena, source_of(url) ? source_of(url) : url);
    if (source_of(url))
        ok = target_open_source(entry->url, name, cancel, &entry->target, err);
    else
        ok = target_open(url, catalog->is_dry_run ? TARGET_DRY_RUN : mode, cancel, &entry->target,
                         err);
    return ok || error_add_place(err, "database \"%s\"", name);
}

bool catalog_target(struct catalog *catalog, const char *database, struct target **out,
                    struct lade_error *err)
{
    const char *url;

    if (!entry_for(catalog, database)->target &&
        !(catalog_target_url(catalog, database, &url, err) &&
          open_target(catalog, entry_for(catalog, database), url, TARGET_EXISTING, err)))
        return false;
    *out = entry_for(catalog, database)->target;
    return true;
}

bool catalog_engine(struct catalog *catalog, const char *name, struct target **out,
                    struct lade_error *err)
{
    struct external_catalog external;
    const char *url;

    if (strchr(name, '.') || !find_owner(catalog, name))
        return catalog_target(catalog, name, out, err);
    struct open_database *entry = find_entry(catalog, name, true);

    if (!entry->target && !(external_find(catalog->home, name, &catalog->arena, &external, err) &&
                            jdbc_database_url(&external.server, NULL, &catalog->arena, &url, err) &&
                            open_target(catalog, entry, url, TARGET_EXISTING, err)))
        return false;
    *out = entry->target;
    return true;
}

void catalog_close_external(struct catalog *catalog, const char *name)
{
    for (size_t i = 0; i < catalog->databases.count; i++) {
        struct open_database *entry = &catalog->databases.items[i];

        if (external_owns(name, entry->name)) {
            target_close(entry->target);
            entry->target = NULL;
        }
    }
}

/* It asks a catalog of its own, so that this one's arena does not grow with each look. */
static bool is_outdated(struct home *home, const struct open_database *entry)
{
    struct lade_error seen_at_the_next_opening;
    const char *url;

    if (!entry->target || entry->is_server || entry->is_attached)
        return false;
    struct catalog *fresh = catalog_open(home);
    const bool differs = catalog_target_url(fresh, entry->name, &url, &seen_at_the_next_opening) &&
                         strcmp(source_of(url) ? source_of(url) : url, entry->url) != 0;

    catalog_close(fresh);
    return differs;
}

bool catalog_is_outdated(const struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->databases.count; i++)
        if (is_outdated(catalog->home, &catalog->databases.items[i]))
            return true;
    return false;
}

void catalog_close_outdated(struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->databases.count; i++) {
        struct open_database *entry = &catalog->databases.items[i];

        if (is_outdated(catalog->home, entry)) {
            target_close(entry->target);
            entry->target = NULL;
        }
    }
}

bool catalog_probe(struct catalog *catalog, const char *name, const char *binding,
                   struct target **out, struct lade_error *err)
{
    const char *url;

    return url_of_binding(catalog, name, binding, &url, err) &&
           target_open(url, TARGET_DRY_RUN, home_cancel(catalog->home), out, err);
}

bool catalog_open_binding(struct catalog *catalog, const char *name, const char *binding,
                          struct lade_error *err)
{
    const char *url;

    return url_of_binding(catalog, name, binding, &url, err) &&
           open_target(catalog, entry_for(catalog, name), url, TARGET_CREATE, err);
}

bool catalog_create_database(struct catalog *catalog, const char *name, const char *binding,
                             struct lade_error *err)
{
    const char *taken;

    if (strlen(name) > MAX_DATABASE_FILE_NAME)
        return error_set(err, ERROR_LIMIT, "a database name may have at most %d bytes",
                         MAX_DATABASE_FILE_NAME);
    if (home_find_database(catalog->home, name, &catalog->arena, &taken, err))
        return error_set(err, ERROR_EXISTS, "database \"%s\" already exists", name);
    if (find_owner(catalog, name))
        return error_set(err, ERROR_REFUSED, "the catalog \"%s\" has taken that name",
                         find_owner(catalog, name));
    /* The target comes first, so that the home never names one that is not there. */
    return err->code == ERROR_NOT_FOUND && catalog_open_binding(catalog, name, binding, err) &&
           home_add_database(catalog->home, name, binding, err);
}

bool catalog_attach(struct catalog *catalog, const char *name, const char *url,
                    struct lade_error *err)
{
    entry_for(catalog, name)->is_attached = true;
    return open_target(catalog, entry_for(catalog, name), url, TARGET_CREATE, err);
}

static bool identify(struct catalog *catalog, const char *name, const char **out,
                     struct lade_error *err)
{
    const struct open_database *entry = entry_for(catalog, name);

    return target_identify(entry->target, entry->url, home_cancel(catalog->home), &catalog->arena,
                           out, err);
}

bool catalog_is_same(struct catalog *catalog, const char *one, const char *other, bool *out,
                     struct lade_error *err)
{
    const char *first, *second;
    struct target *a, *b;

    *out = false;
    if (!catalog_target(catalog, one, &a, err) || !catalog_target(catalog, other, &b, err))
        return false;
    if (strcmp(a->kind, b->kind) != 0)
        return true;
    if (!identify(catalog, one, &first, err) || !identify(catalog, other, &second, err))
        return false;
    *out = strcmp(first, second) == 0;
    return true;
}

bool catalog_drop_database(struct catalog *catalog, const char *name, const struct cancel *cancel,
                           struct lade_error *err)
{
    struct open_database *entry = entry_for(catalog, name);
    const char *url;

    if (!home_find_database(catalog->home, name, &catalog->arena, &url, err))
        return false;
    target_close(entry->target);
    entry->target = NULL;
    entry->was_dropped = true;
    /* The file goes first, or a crash would leave its rows to the next database of that name. */
    if (!url && !catalog->is_dry_run && !target_destroy(own_url(catalog, name, false), cancel, err))
        return false;
    return home_remove_database(catalog->home, name, err);
}
