/* The order that the foreign keys between a load's tables give them. */
#ifndef LADE_TABLE_ORDER_H
#define LADE_TABLE_ORDER_H
#include "targets/target.h"

/* It starts zeroed but for its tables, which differ and are held. */
struct table_order {
    struct {
        const struct table_def **items;
        size_t count;
    } tables;
    size_t *children_first;      /* the indexes of all tables */
    struct referrers *referrers; /* for each table */
    bool has_circle;
};

/*
 * Tables that refer to each other in a circle have no such order, and then the transaction is asked
 * to defer its foreign keys.
 */
bool table_order_make(struct table_order *order, struct txn *txn, struct arena *arena,
                      struct lade_error *err);
/* Whether the table, or one of its partitions, has that foreign key. */
bool referrer_is_of(const struct referrer *referrer, const char *table);
/* The index of the table that has that foreign key, or NOT_FOUND. */
size_t table_order_find(const struct table_order *order, const struct referrer *referrer);
/* Tests what has been deferred, once these tables have been changed. */
bool table_order_check(const struct table_order *order, struct txn *txn,
                       const struct names *changed, struct lade_error *err);
/* For rows that are deleted to be inserted again. A plan does so only where it finds no referrer.
 */
bool error_new_referrer(const struct table_def *table, const struct referrer *referrer,
                        struct lade_error *err);
#endif
