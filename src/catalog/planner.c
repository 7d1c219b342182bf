#include "catalog/planner.h"

#include "catalog/functions.h"
#include "catalog/table/drift.h"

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
    if (!drift_reconcile(planner, target, &stored, out, err))
        return false;
    return out->def || refuse_table(planner, name, out->database, target, err);
}

bool planner_find_engine(const struct planner *planner, const char *name, struct target **out,
                         struct lade_error *err)
{
    return rights_check_admin(planner->rights, "pass SQL to a database", err) &&
           catalog_engine(planner->catalog, name, out, err);
}

struct visible_names *planner_enter_scope(struct planner *planner)
{
    struct visible_names *visible = ARENA_NEW(planner->arena, struct visible_names);

    visible->outer = planner->outside;
    planner->visible = visible;
    return visible;
}

struct visible_names *planner_enter_table(struct planner *planner, const struct table_def *table)
{
    struct visible_names *visible = planner_enter_scope(planner);

    *LIST_PUSH(planner->arena, &visible->tables) = table->name;
    for (size_t i = 0; i < table->columns.count; i++)
        *LIST_PUSH(planner->arena, &visible->columns) = table->columns.items[i].name;
    return visible;
}

struct binder planner_binder(const struct planner *planner)
{
    struct planner *lasting = arena_copy(planner->arena, planner, sizeof *planner);

    return (struct binder){ .arena = planner->arena,
                            .environment = planner->environment,
                            .cancel = planner->cancel,
                            .find_functions = functions_find,
                            .catalog = lasting,
                            .find_subquery = planner->find_subquery,
                            .planner = lasting };
}

/* A column that was added since is none of the plan's business. */
static bool has_same_columns(const struct table_def *planned, const struct table_def *now)
{
    for (size_t i = 0; i < planned->columns.count; i++) {
        const struct column_def *was = &planned->columns.items[i];
        const struct column_def *is = drift_real_column(now, was->name);

        if (!is || is->is_key != was->is_key || !type_equal(is->type, was->type) ||
            (was->declared && strcmp(is->declared, was->declared) != 0))
            return false;
    }
    return true;
}

static bool is_current(const struct table_ref *table, const struct stored_table *now)
{
    if (!table->definition != !now->definition)
        return false;
    if (table->definition && strcmp(table->definition, now->definition) != 0)
        return false;
    return !table->real || (now->real && has_same_columns(table->real, now->real));
}

bool table_ref_check_current(const struct table_ref *table, struct target *target,
                             struct lade_error *err)
{
    struct arena arena = { 0 };
    struct stored_table now = { 0 };
    bool ok = target->methods->find_table(target, table->def->name, &arena, &now, err);

    if (ok && !is_current(table, &now)) {
        error_set(err, ERROR_REFUSED, "table \"%s\" was changed while the statement waited",
                  table->def->name);
        ok = error_hint(err, "Run the statement again.");
    }
    arena_free(&arena);
    return ok;
}
