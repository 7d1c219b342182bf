/* A query for the keys that a SYNC deletes, where it does not compare whole rows. */
#include "catalog/table/define.h"
#include "inputs/sync/planning.h"
#include "plan/mapping.h"

/* A DATETIME of the hour that repeats would never equal the later of its two instants. */
static const struct ast_expr *as_stored_key(const struct sync *sync, const char *name,
                                            const struct ast_expr *value)
{
    struct ast_expr cast = { AST_CAST, sync->statement->at,
                             .type = sync_destination_type(sync, name) };

    if (cast.type->kind != TYPE_DATETIME)
        return value;
    *LIST_PUSH(sync->planner->arena, &cast.args) = value;
    return arena_copy(sync->planner->arena, &cast, sizeof cast);
}

/* SELECT the keys, TRUE FROM destination d [LEFT] JOIN (the rows) s ON the keys [WHERE s is absent]
 */
bool sync_add_removals(const struct sync *sync, const struct ast_select *rows,
                       enum removed_keys which, struct load_plan *load, struct lade_error *err)
{
    const struct table_def *table = sync->destination.def;
    const struct ast_expr *truth = sync_constant(sync, AST_BOOLEAN, TEXT("1"));
    struct arena *arena = sync->planner->arena;
    struct ast_select gone = { .at = rows->at };
    struct ast_select *present = arena_copy(arena, rows, sizeof *rows);
    struct ast_from join = {
        .subquery = present, .alias = "s", .join = JOIN_INNER, .at = rows->at
    };

    if (which == KEYS_NOT_AMONG_ROWS) {
        join.join = JOIN_LEFT;
        gone.where = sync_call(sync, "isnull", sync_column(sync, "s", MARK_FIELD), NULL);
    }
    present->results.items = NULL;
    present->results.count = 0;
    sync_add_result(sync, present, MARK_FIELD, truth);
    for (size_t i = 0; i < rows->results.count; i++) {
        const char *name = rows->results.items[i].alias;

        if (names_find(&table->keys, name) == NOT_FOUND)
            continue;
        sync_add_result(sync, present, name,
                        as_stored_key(sync, name, rows->results.items[i].value));
        sync_add_result(sync, &gone, name, sync_column(sync, "d", name));
        join.on = sync_both(
            sync, join.on,
            sync_call(sync, "<=>", sync_column(sync, "d", name), sync_column(sync, "s", name)));
    }
    sync_add_result(sync, &gone, DELETE_SIGN, truth);
    *LIST_PUSH(arena, &gone.from) =
        (struct ast_from){ sync->statement->name, .alias = "d", .at = rows->at };
    *LIST_PUSH(arena, &gone.from) = join;
    return sync_add_clause(sync, &gone, load, err);
}
