#include "load/table_order.h"

#include <assert.h>
#include <strings.h>

#include "load/deferred.h"

enum visit { UNVISITED, VISITING, VISITED };

struct walk {
    struct table_order *order;
    enum visit *visits;
    size_t placed;
    bool skips_deferrable;
};

bool referrer_is_of(const struct referrer *referrer, const char *table)
{
    return strcasecmp(table, referrer->table) == 0 ||
           (referrer->whole && strcasecmp(table, referrer->whole) == 0);
}

size_t table_order_find(const struct table_order *order, const struct referrer *referrer)
{
    for (size_t i = 0; i < order->tables.count; i++)
        if (referrer_is_of(referrer, order->tables.items[i]->name))
            return i;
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
        const size_t child = table_order_find(walk->order, &referrers->items[i]);

        if (walk->skips_deferrable && referrers->items[i].is_deferrable)
            continue;
        if (child != NOT_FOUND && child != index)
            place_after_children(walk, child);
    }
    walk->visits[index] = VISITED;
    walk->order->children_first[walk->placed++] = index;
}

/* From the last, so that tables without foreign keys are written in the plan's order. */
static void place_all(struct table_order *order, bool skips_deferrable, struct arena *arena)
{
    const size_t count = order->tables.count;
    struct walk walk = { order, ARENA_ARRAY(arena, enum visit, count),
                         .skips_deferrable = skips_deferrable };

    for (size_t i = count; i-- > 0;)
        place_after_children(&walk, i);
    assert(walk.placed == count);
}

bool table_order_make(struct table_order *order, struct txn *txn, struct arena *arena,
                      struct lade_error *err)
{
    const size_t count = order->tables.count;
    struct target *target = txn->target;

    order->children_first = ARENA_ARRAY(arena, size_t, count);
    order->referrers = ARENA_ARRAY(arena, struct referrers, count);
    for (size_t i = 0; target->methods->list_referrers && i < count; i++)
        if (!target->methods->list_referrers(target, order->tables.items[i], arena,
                                             &order->referrers[i], err))
            return false;
    place_all(order, false, arena);
    if (!order->has_circle || !txn->methods->defer_foreign_keys)
        return true;
    place_all(order, true, arena);
    return txn->methods->defer_foreign_keys(txn, err);
}

bool table_order_check(const struct table_order *order, struct txn *txn,
                       const struct names *changed, struct lade_error *err)
{
    if (order->has_circle && txn->methods->check_foreign_keys)
        return txn->methods->check_foreign_keys(txn, changed, err);
    return deferred_check(txn, err);
}

bool error_new_referrer(const struct table_def *table, const struct referrer *referrer,
                        struct lade_error *err)
{
    return error_set(err, ERROR_UNAVAILABLE,
                     "table \"%s\" has got a foreign key to \"%s\" while the load waited",
                     referrer->table, table->name);
}
