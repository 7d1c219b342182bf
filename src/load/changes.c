/*
 * Writes a load's clauses of changes, in the order that the foreign keys of their tables allow:
 *
 *   1. It deletes from the tables that nothing refers to. That frees their unique values.
 *   2. From parents to children, it inserts and updates.
 *   3. From children to parents, it deletes the rest.
 */
#include "load/running.h"
#include "load/table_order.h"
#include "load/writing.h"
#include "pipeline/stale_rows.h"

struct application {
    struct load *load;
    struct txn *txn;
    struct table_order order;
    struct names names; /* of the order's tables */
    struct {
        size_t *items;
        size_t count;
    } first_clauses; /* one for each of those */
};

static bool write_clause(const struct application *self, size_t index, struct lade_error *err)
{
    struct load *load = self->load;
    struct write_request request = load->plan->clauses.items[index].write;
    const struct table_write write = { self->txn, &request, .cancel = &load->cancel };
    struct sink *sink = NULL;

    account_watch_write(&load->account, &request);
    bool ok = table_write_open(&write, &sink, err) && load_run_pipeline(load, index, sink, err);

    sink_close(sink);
    return ok;
}

/* Without a key, each row deletes one stored row that is equal to it. That takes a scan. */
static bool delete_equal_rows(const struct application *self, size_t index, struct lade_error *err)
{
    struct load *load = self->load;
    const struct clause_plan *clause = &load->plan->clauses.items[index];
    const struct row_hasher of_clause = row_hasher_of_clause(clause, &load->arena);
    const struct row_hasher of_table =
        row_hasher_of_table(clause, clause->table.def, HASH_KEYS, NULL, &load->arena);
    struct stale_rows stale = { 0 };
    struct sink *sink = stale_rows_sink(&stale, &of_clause);
    bool ok = load_run_pipeline(load, index, sink, err);

    if (ok && stale.rows)
        ok = stale_rows_delete(&stale, self->txn, &of_table, &load->cancel, err);
    sink_close(sink);
    stale_rows_free(&stale);
    return ok;
}

static bool run_clause(const struct application *self, size_t table, size_t index,
                       struct lade_error *err)
{
    const struct clause_plan *clause = &self->load->plan->clauses.items[index];
    const struct referrers *referrers = &self->order.referrers[table];
    const bool deletes = clause->change == CHANGE_DELETES;

    if (deletes && clause->reconciling.replaces_rows && referrers->count)
        return error_new_referrer(clause->table.def, referrers->items, err);
    if (deletes && clause->table.def->model != MODEL_UNIQUE)
        return delete_equal_rows(self, index, err);
    return write_clause(self, index, err);
}

static bool run_table(const struct application *self, size_t table, enum clause_change change,
                      struct lade_error *err)
{
    const struct load_plan *plan = self->load->plan;

    for (size_t i = self->first_clauses.items[table]; i < plan->clauses.count; i++) {
        if (plan->clauses.items[i].table.def != self->order.tables.items[table])
            break;
        if (plan->clauses.items[i].change != change)
            continue;
        load_show_table(self->load, i, NULL);
        if (!run_clause(self, table, i, err))
            return false;
        if (!load_check_quality(self->load, err))
            return false;
    }
    return true;
}

static void list_tables(struct application *self)
{
    const struct load_plan *plan = self->load->plan;
    struct arena *arena = &self->load->arena;
    const struct table_def *last = NULL;

    for (size_t i = load_plan_first_change(plan); i < plan->clauses.count; i++) {
        if (plan->clauses.items[i].table.def == last)
            continue;
        last = plan->clauses.items[i].table.def;
        *LIST_PUSH(arena, &self->order.tables) = last;
        *LIST_PUSH(arena, &self->names) = last->name;
        *LIST_PUSH(arena, &self->first_clauses) = i;
    }
}

bool load_apply_changes(struct load *load, struct txn *txn, struct lade_error *err)
{
    struct application self = { load, .txn = txn };

    list_tables(&self);
    if (!self.names.count)
        return true;
    if (!table_order_make(&self.order, txn, &load->arena, err))
        return false;
    if (!load_clear_tables(load, txn, err))
        return false;
    const size_t count = self.names.count, *children_first = self.order.children_first;

    for (size_t i = 0; i < count; i++)
        if (!self.order.referrers[i].count && !run_table(&self, i, CHANGE_DELETES, err))
            return false;
    for (size_t i = count; i-- > 0;)
        if (!run_table(&self, children_first[i], CHANGE_WRITES, err))
            return false;
    for (size_t i = 0; i < count; i++)
        if (self.order.referrers[children_first[i]].count &&
            !run_table(&self, children_first[i], CHANGE_DELETES, err))
            return false;
    load->table = NULL;
    return table_order_check(&self.order, txn, &self.names, err);
}
