/* The order that the foreign keys between a load's tables give them. */
#ifndef LADE_TABLE_ORDER_H
#define LADE_TABLE_ORDER_H
#include "plan/load_plan.h"

struct table_order {
    size_t *children_first;      /* the indexes of all clauses */
    struct referrers *referrers; /* for each clause */
    bool has_circle;
};

/*
 * Each clause has a table of its own, which is held. Tables that refer to each other in a circle
 * have no such order, and then the transaction is asked to defer its foreign keys.
 */
bool table_order_make(struct txn *txn, const struct load_plan *plan, struct arena *arena,
                      struct table_order *out, struct lade_error *err);
/* The index of the clause whose table has that foreign key, or NOT_FOUND. */
size_t table_order_find(const struct load_plan *plan, const struct referrer *referrer);
#endif
