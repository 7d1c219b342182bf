#include "load/table_order.h"

#include <assert.h>
#include <strings.h>

enum visit { UNVISITED, VISITING, VISITED };

struct walk {
    const struct load_plan *plan;
    struct table_order *order;
    enum visit *visits;
    size_t placed;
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

        if (child != NOT_FOUND && child != index)
            place_after_children(walk, child);
    }
    walk->visits[index] = VISITED;
    walk->order->children_first[walk->placed++] = index;
}

bool table_order_make(struct txn *txn, const struct load_plan *plan, struct arena *arena,
                      struct table_order *out, struct lade_error *err)
{
    const size_t count = plan->clauses.count;
    struct target *target = txn->target;
    struct walk walk = { plan, out, .visits = ARENA_ARRAY(arena, enum visit, count) };

    out->children_first = ARENA_ARRAY(arena, size_t, count);
    out->referrers = ARENA_ARRAY(arena, struct referrers, count);
    for (size_t i = 0; target->methods->list_referrers && i < count; i++) {
        const struct clause_plan *clause = &plan->clauses.items[i];

        if (!target->methods->list_referrers(target, clause->table.def, arena, &out->referrers[i],
                                             err))
            return false;
    }
    /* From the last, so that tables without foreign keys are written in the plan's order. */
    for (size_t i = count; i-- > 0;)
        place_after_children(&walk, i);
    assert(walk.placed == count);
    if (!out->has_circle || !txn->methods->defer_foreign_keys)
        return true;
    return txn->methods->defer_foreign_keys(txn, err);
}
