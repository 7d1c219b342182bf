#include "plan/deletion.h"

#include <strings.h>

struct scanned {
    const struct table_def *table;
    size_t *items;
    size_t count;
};

static bool resolve_column(struct binder *binder, const struct ast_expr *node,
                           const struct expr **out, struct lade_error *err)
{
    struct scanned *scanned = binder->scope;
    size_t slot = 0;

    if (node->kind != AST_COLUMN)
        return true;
    if (node->table && strcasecmp(node->table, scanned->table->name) != 0)
        return error_at(err, node->at, "DELETE cannot read table \"%s\"", node->table);
    size_t index = table_find_column(scanned->table, node->name);

    if (index == NOT_FOUND)
        return table_refuse_column(scanned->table, node->name, node->at, err);
    while (slot < scanned->count && scanned->items[slot] != index)
        slot++;
    if (slot == scanned->count)
        *LIST_PUSH(binder->arena, scanned) = index;
    *out = expr_input(binder, slot, scanned->table->columns.items[index].type);
    return true;
}

bool plan_deletion(const struct planner *planner, const struct table_def *table,
                   const struct ast_partitions *partitions, const struct ast_expr *where,
                   struct location at, struct deletion *out, struct lade_error *err)
{
    const struct ast_expr *parts[2];
    struct ast_expr both = { AST_CALL, at, .name = "and", .args = { parts, 0 } };
    const struct partition_set *set = NULL;
    struct scanned scanned = { .table = table };
    struct binder binder = planner_binder(planner);

    if ((partitions->names.count || partitions->temporary) &&
        !partition_set_make(planner, table, partitions, at, &set, err))
        return false;
    if (set)
        parts[both.args.count++] = partition_set_condition(set, NULL, planner->arena);
    if (where)
        parts[both.args.count++] = where;
    *out = (struct deletion){ 0 };
    binder.resolve = resolve_column;
    binder.scope = &scanned;
    if (both.args.count && !expr_bind_condition(&binder, both.args.count == 2 ? &both : parts[0],
                                                &out->condition, err))
        return false;
    out->scan = (struct scan_request){ table, scanned.items, .column_count = scanned.count };
    return true;
}
