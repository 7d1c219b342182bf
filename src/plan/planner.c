#include "plan/planner.h"

#include "plan/functions.h"
#include "plan/table/define.h"

bool planner_find_database(const struct planner *planner, const struct ast_name *name,
                           const char **database, struct target **target, struct lade_error *err)
{
    *database = name->database ? name->database : planner->database;
    if (!*database) {
        error_at(err, name->at, "no database is chosen");
        return error_hint(err, "Write db.name, or choose one with USE or --database.");
    }
    return (rights_check_sight(planner->rights, *database, NULL, err) &&
            catalog_target(planner->catalog, *database, target, err)) ||
           error_locate(err, name->at);
}

static bool refuse_table(const struct planner *planner, const struct ast_name *name,
                         const char *database, struct target *target, struct lade_error *err)
{
    struct names tables = { 0 };

    if (!target->methods->list_tables(target, planner->arena, &tables, err))
        return false;
    error_set(err, ERROR_NOT_FOUND, "there is no table \"%s\" in database \"%s\"", name->name,
              database);
    error_locate(err, name->at);
    error_hint(err, "Create it with CREATE TABLE; SHOW TABLES lists those that exist.");
    if (!rights_hold(planner->rights, ~0u, database, NULL))
        return false;
    error_suggest_among(err, name->name, &tables);
    if (target->methods->hint_table)
        target->methods->hint_table(target, name->name, err);
    return false;
}

bool planner_find_table(const struct planner *planner, const struct ast_name *name,
                        struct table_ref *out, struct lade_error *err)
{
    struct target *target;
    struct stored_table stored = { 0 };

    if (!planner_find_database(planner, name, &out->database, &target, err) ||
        !rights_check_sight(planner->rights, out->database, name->name, err) ||
        !target->methods->find_table(target, name->name, planner->arena, &stored, err))
        return false;
    struct table_def *def = stored.foreign;

    if (stored.definition && !table_from_sql(planner, stored.definition, &def, err))
        return false;
    out->def = def;
    out->definition = stored.definition;
    out->refusal = stored.refusal;
    return def || refuse_table(planner, name, out->database, target, err);
}

struct binder planner_binder(const struct planner *planner)
{
    return (struct binder){ .arena = planner->arena,
                            .environment = planner->environment,
                            .find_functions = functions_find,
                            .catalog = arena_copy(planner->arena, planner, sizeof *planner) };
}

bool table_ref_check_current(const struct table_ref *table, struct target *target,
                             struct lade_error *err)
{
    struct arena arena = { 0 };
    struct stored_table now = { 0 };
    bool ok = target->methods->find_table(target, table->def->name, &arena, &now, err);

    if (ok && !(table->definition ? now.definition && !strcmp(now.definition, table->definition)
                                  : now.foreign != NULL)) {
        error_set(err, ERROR_REFUSED, "table \"%s\" was changed while the statement waited",
                  table->def->name);
        ok = error_hint(err, "Run the statement again.");
    }
    arena_free(&arena);
    return ok;
}
