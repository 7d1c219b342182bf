#include "load/table_order.h"

#include <assert.h>
#include <strings.h>

enum visit { UNVISITED, VISITING, VISITED };

struct walk {
    const struct load_plan *plan;
    struct table_order *order;
    enum visit *visits;
    size_t placed;
    bool skips_deferrable;
};

size_t table_order_find(const struct load_plan *plan, const struct referrer *referrer)
{
    for (size_t i = 0; i < plan->clauses.count; i++) {
        const char *name = plan->clauses.items[i].table.def->name;

        if (strcasecmp(name, referrer->table) == 0)
            return i;
        if (referrer->whole && strcasecmp(name, referrer->whole) == 0)
            return i;
    }
    return NOT_FOUND;
}

static void place_after_children(struct walk *walk, size_t index)
{
    const struct referrers *referrers = &walk->order->referrers[index];

    walk->order->has_circle |= walk->visits[index] == VISITING;
    if (walk->visits[index] != UNVISITED)
        return;
    walk->visits[index] = VISITING;
    for (size_t i = 0; i < referrers->count; i++) {
        const size_t child = table_order_find(walk->plan, &referrers->items[i]);

        if (walk->skips_deferrable && referrers->items[i].is_deferrable)
            continue;
        if (child != NOT_FOUND && child != index)
            place_after_children(walk, child);
    }
    walk->visits[index] = VISITED;
    walk->order->children_first[walk->placed++] = index;
}

/* From the last, so that tables without foreign keys are written in the plan's order. */
static void place_all(const struct load_plan *plan, bool skips_deferrable, struct arena *arena,
                      struct table_order *order)
{
    const size_t count = plan->clauses.count;
    struct walk walk = { plan, order, ARENA_ARRAY(arena, enum visit, count),
                         .skips_deferrable = skips_deferrable };

    for (size_t i = count; i-- > 0;)
        place_after_children(&walk, i);
    assert(walk.placed == count);
}

bool table_order_make(struct txn *txn, const struct load_plan *plan, struct arena *arena,
                      struct table_order *out, struct lade_error *err)
{
    const size_t count = plan->clauses.count;
    struct target *target = txn->target;

    out->children_first = ARENA_ARRAY(arena, size_t, count);
    out->referrers = ARENA_ARRAY(arena, struct referrers, count);
    for (size_t i = 0; target->methods->list_referrers && i < count; i++) {
        const struct clause_plan *clause = &plan->clauses.items[i];

        if (!target->methods->list_referrers(target, clause->table.def, arena, &out->referrers[i],
                                             err))
            return false;
    }
    place_all(plan, false, arena, out);
    if (!out->has_circle || !txn->methods->defer_foreign_keys)
        return true;
    place_all(plan, true, arena, out);
    return txn->methods->defer_foreign_keys(txn, err);
}
