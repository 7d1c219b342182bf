#include "home/registry.h"

#include "home/state.h"

static bool refuse_taken(const char *kind, const char *name, struct lade_error *err)
{
    return error_set(err, ERROR_EXISTS, "%s \"%s\" already exists", kind, name);
}

static bool refuse_unknown(const char *kind, const char *name, struct lade_error *err)
{
    return error_set(err, ERROR_NOT_FOUND, "there is no %s \"%s\"", kind, name);
}

bool home_begin_change(struct home *home, struct lade_error *err)
{
    return state_begin(home, err);
}

bool home_end_change(struct home *home, bool ok, struct lade_error *err)
{
    return state_end(home, ok, err);
}

bool home_add_database(struct home *home, const char *name, const char *target,
                       struct lade_error *err)
{
    static const char add[] = "INSERT INTO databases SELECT ?1, ?2"
                              " WHERE NOT EXISTS (SELECT * FROM databases WHERE name = ?1)";

    return state_run(home, SQL(add, name, target), err) &&
           (state_changed(home) || refuse_taken("database", name, err));
}

bool home_put_database(struct home *home, const char *name, const char *target,
                       struct lade_error *err)
{
    bool ok = state_begin(home, err) &&
              state_run(home, SQL("UPDATE databases SET target = ?2 WHERE name = ?1", name, target),
                        err) &&
              (state_changed(home) || home_add_database(home, name, target, err));

    return state_end(home, ok, err);
}

bool home_find_database(struct home *home, const char *name, struct arena *arena,
                        const char **target, struct lade_error *err)
{
    struct names found = { 0 };

    if (!state_query(home, SQL("SELECT target FROM databases WHERE name = ?1", name), arena, &found,
                     err))
        return false;
    if (found.count) {
        *target = found.items[0];
        return true;
    }
    if (!home_list_databases(home, arena, &found, err))
        return false;
    refuse_unknown("database", name, err);
    error_hint(err, "Create it with CREATE DATABASE, or name the home that has it with --home.");
    return error_suggest_among(err, name, &found);
}

bool home_remove_database(struct home *home, const char *name, struct lade_error *err)
{
    bool ok = state_begin(home, err) &&
              state_run(home, SQL("DELETE FROM functions WHERE database = ?1", name), err) &&
              state_run(home, SQL("DELETE FROM databases WHERE name = ?1", name), err) &&
              (state_changed(home) || refuse_unknown("database", name, err));

    return state_end(home, ok, err);
}

bool home_list_databases(struct home *home, struct arena *arena, struct names *out,
                         struct lade_error *err)
{
    return state_query(home, SQL("SELECT name FROM databases ORDER BY 1"), arena, out, err);
}

bool home_add_resource(struct home *home, const char *name, const struct properties *properties,
                       struct lade_error *err)
{
    struct arena arena = { 0 };
    struct names found = { 0 };
    bool ok = state_begin(home, err) &&
              state_query(home, SQL("SELECT 1 FROM resources WHERE name = ?1", name), &arena,
                          &found, err) &&
              (!found.count || refuse_taken("resource", name, err));

    for (size_t i = 0; ok && i < properties->count; i++) {
        const struct property *property = &properties->items[i];

        ok = state_run(
            home,
            SQL("REPLACE INTO resources VALUES (?1, ?2, ?3)", name, property->key, property->value),
            err);
    }
    arena_free(&arena);
    return state_end(home, ok, err);
}

bool home_put_resource(struct home *home, const char *name, const struct properties *properties,
                       struct lade_error *err)
{
    bool ok = state_begin(home, err) &&
              state_run(home, SQL("DELETE FROM resources WHERE name = ?1", name), err) &&
              home_add_resource(home, name, properties, err);

    return state_end(home, ok, err);
}

bool home_find_resource(struct home *home, const char *name, struct arena *arena,
                        struct properties *out, struct lade_error *err)
{
    struct names cells = { 0 };

    if (!state_query(home,
                     SQL("SELECT key, value FROM resources WHERE name = ?1 ORDER BY rowid", name),
                     arena, &cells, err))
        return false;
    for (size_t i = 0; i < cells.count; i += 2)
        *LIST_PUSH(arena, out) =
            (struct property){ .key = cells.items[i], .value = cells.items[i + 1] };
    if (cells.count)
        return true;
    if (!home_list_resources(home, arena, &cells, err))
        return false;
    refuse_unknown("resource", name, err);
    error_hint(err, "Create it with CREATE RESOURCE.");
    return error_suggest_among(err, name, &cells);
}

bool home_remove_resource(struct home *home, const char *name, struct lade_error *err)
{
    static const char forget[] = "DELETE FROM applied WHERE kind = 'resource' AND name = ?1";
    bool ok = state_begin(home, err) && state_run(home, SQL(forget, name), err) &&
              state_run(home, SQL("DELETE FROM resources WHERE name = ?1", name), err) &&
              (state_changed(home) || refuse_unknown("resource", name, err));

    return state_end(home, ok, err);
}

bool home_list_resources(struct home *home, struct arena *arena, struct names *out,
                         struct lade_error *err)
{
    return state_query(home, SQL("SELECT DISTINCT name FROM resources ORDER BY 1"), arena, out,
                       err);
}

/* A catalog is a row of the settings, so that a home with one keeps its format. */
#define THIS_CATALOG "settings WHERE name = 'catalog:' || ?1"

bool home_add_catalog(struct home *home, const char *name, const struct properties *properties,
                      struct lade_error *err)
{
    static const char add[] = "INSERT INTO settings SELECT 'catalog:' || ?1, ?2"
                              " WHERE NOT EXISTS (SELECT * FROM " THIS_CATALOG ")";
    struct arena arena = { 0 };
    bool ok = state_run(home, SQL(add, name, state_encode(&arena, properties)), err);

    arena_free(&arena);
    return ok && (state_changed(home) || refuse_taken("catalog", name, err));
}

bool home_put_catalog(struct home *home, const char *name, const struct properties *properties,
                      struct lade_error *err)
{
    bool ok = state_begin(home, err) &&
              state_run(home, SQL("DELETE FROM " THIS_CATALOG, name), err) &&
              home_add_catalog(home, name, properties, err);

    return state_end(home, ok, err);
}

bool home_find_catalog(struct home *home, const char *name, struct arena *arena,
                       struct properties *out, struct lade_error *err)
{
    struct names found = { 0 };

    if (!state_query(home, SQL("SELECT value FROM " THIS_CATALOG, name), arena, &found, err))
        return false;
    if (found.count)
        return state_decode(home, found.items[0], arena, out, err);
    if (!home_list_catalogs(home, arena, &found, err))
        return false;
    refuse_unknown("catalog", name, err);
    error_hint(err, "Create it with CREATE CATALOG.");
    return error_suggest_among(err, name, &found);
}

bool home_remove_catalog(struct home *home, const char *name, struct lade_error *err)
{
    return state_run(home, SQL("DELETE FROM " THIS_CATALOG, name), err) &&
           (state_changed(home) || refuse_unknown("catalog", name, err));
}

bool home_list_catalogs(struct home *home, struct arena *arena, struct names *out,
                        struct lade_error *err)
{
    static const char list[] = "SELECT substr(name, length('catalog:') + 1) FROM settings"
                               " WHERE name GLOB 'catalog:*' ORDER BY 1";

    return state_query(home, SQL(list), arena, out, err);
}

#define THIS_SUBSCRIPTION "settings WHERE name = 'subscription:' || ?1"

bool home_put_subscription(struct home *home, const char *capture, const char *id,
                           struct lade_error *err)
{
    static const char put[] = "REPLACE INTO settings VALUES ('subscription:' || ?1, ?2)";

    if (id)
        return state_run(home, SQL(put, capture, id), err);
    return state_run(home, SQL("DELETE FROM " THIS_SUBSCRIPTION, capture), err);
}

bool home_find_subscription(struct home *home, const char *capture, struct arena *arena,
                            const char **id, struct lade_error *err)
{
    struct names found = { 0 };

    if (!state_query(home, SQL("SELECT value FROM " THIS_SUBSCRIPTION, capture), arena, &found,
                     err))
        return false;
    *id = found.count ? found.items[0] : NULL;
    return true;
}

#define THIS_FUNCTION "functions WHERE database = ?1 AND name = ?2 AND signature = ?3"

bool home_add_function(struct home *home, const struct stored_function *function,
                       struct lade_error *err)
{
    static const char add[] = "INSERT INTO functions SELECT ?1, ?2, ?3, ?4"
                              " WHERE NOT EXISTS (SELECT * FROM " THIS_FUNCTION ")";

    return state_run(home,
                     SQL(add, function->database, function->name, function->signature,
                         function->definition),
                     err) &&
           (state_changed(home) || error_set(err, ERROR_EXISTS, "function %s(%s) already exists",
                                             function->name, function->signature));
}

bool home_put_function(struct home *home, const struct stored_function *function,
                       struct lade_error *err)
{
    static const char remove[] = "DELETE FROM " THIS_FUNCTION;
    bool ok = state_begin(home, err) &&
              state_run(home, SQL(remove, function->database, function->name, function->signature),
                        err) &&
              home_add_function(home, function, err);

    return state_end(home, ok, err);
}

bool home_remove_function(struct home *home, const struct stored_function *function,
                          struct lade_error *err)
{
    if (!state_run(home,
                   SQL("DELETE FROM " THIS_FUNCTION, function->database, function->name,
                       function->signature),
                   err))
        return false;
    if (state_changed(home))
        return true;
    error_set(err, ERROR_NOT_FOUND, "there is no function %s(%s)", function->name,
              function->signature);
    return error_hint(err, "SHOW [GLOBAL] FUNCTIONS lists them with their argument types.");
}

bool home_list_functions(struct home *home, const char *database, const char *name,
                         struct arena *arena, struct stored_functions *out, struct lade_error *err)
{
    static const char list[] = "SELECT name, signature, definition FROM functions"
                               " WHERE database = ?1 AND name = ifnull(?2, name) ORDER BY 1, 2";
    struct names cells = { 0 };

    if (!state_query(home, SQL(list, database, name), arena, &cells, err))
        return false;
    for (size_t i = 0; i < cells.count; i += 3)
        *LIST_PUSH(arena, out) = (struct stored_function){ database, cells.items[i],
                                                           cells.items[i + 1], cells.items[i + 2] };
    return true;
}
