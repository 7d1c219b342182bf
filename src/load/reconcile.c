/*
 * A load that reconciles leaves each table with the rows of its input and no others, and writes
 * only what differs. It compares all tables first, and then changes them in the order that their
 * foreign keys allow:
 *
 *   1. From children to parents, it deletes where nothing refers to the rows. That frees their
 *      unique values.
 *   2. From parents to children, it inserts and updates. An empty table is filled from its input.
 *   3. From children to parents, it deletes the rest.
 */
#include <assert.h>
#include <inttypes.h>

#include "base/files.h"
#include "ddl/alter_plan.h"
#include "load/deferred.h"
#include "load/running.h"
#include "load/table_order.h"
#include "load/writing.h"
#include "pipeline/comparison.h"
#include "types/number.h"

struct reconciled_table {
    size_t index;
    const struct clause_plan *clause;
    const struct table_def *stored; /* as it is at this step */
    struct spooled_write write;
    bool is_empty;
    bool is_compared; /* if not, its input has yet to be read */
    struct difference difference;
    struct change_counts *counts; /* in the account */
};

struct reconciliation {
    struct load *load;
    struct txn *txn;
    struct reconciled_table *tables; /* one for each clause but those of changes */
    size_t count;
    struct table_order order;
    bool searches_culprits; /* of deferred constraints, as a load of one table does */
};

static const char *name_of(const struct reconciled_table *table)
{
    return table->clause->table.def->name;
}

static bool has_keys(const struct reconciled_table *table)
{
    return table->clause->table.def->model == MODEL_UNIQUE;
}

static const struct zone *zone_of_alter(const struct reconciled_table *table)
{
    return table->clause->alter ? table->clause->alter->change.zone : NULL;
}

static bool find_if_empty(struct load *load, struct reconciled_table *table, struct lade_error *err)
{
    const struct scan_request request = { .table = table->stored };
    struct source *rows;
    bool has_rows = false;

    if (!table->clause->creates_table || load->has_committed_ddl) {
        if (!load->target->methods->scan(load->target, &request, &load->cancel, &rows, err))
            return false;
        if (!source_search(rows, NULL, NULL, &has_rows, err))
            return false;
    }
    table->is_empty = !has_rows;
    return true;
}

/* A load that reads its own table through a view must do so before an ALTER keeps it out. */
static bool can_fill_directly(const struct reconciliation *self,
                              const struct reconciled_table *table)
{
    if (!table->is_empty || table->clause->alter || self->searches_culprits)
        return false;
    return !has_keys(table) || table->clause->reconciling.keys_differ;
}

/* Nothing tells the key of a filtered row, so its stored row would seem to be stale. */
static void spare_stale_rows(struct load *load, struct reconciled_table *table)
{
    const char *warning = arena_printf(
        &load->arena,
        "%" PRIu64
        " row%s of \"%s\" stayed, as lade cannot tell which are gone from the source and "
        "which were only filtered",
        table->counts->deleted, plural(table->counts->deleted), name_of(table));

    account_note_warnings(&load->account, &(struct names){ &warning, 1 });
    stale_rows_free(&table->difference.stale);
    table->counts->deleted = 0;
}

static bool check_outranked(struct load *load, const struct reconciled_table *table,
                            struct lade_error *err)
{
    const uint64_t count = table->difference.outranked;

    if (!count)
        return true;
    const char *finding =
        arena_printf(&load->arena,
                     "the key of \"%s\" does not tell the source's rows apart: %" PRIu64
                     " row%s would be replaced by a later one",
                     name_of(table), count, plural(count));

    if (!load->plan->keeps_every_row) {
        account_note_warnings(&load->account, &(struct names){ &finding, 1 });
        return true;
    }
    error_set(err, ERROR_DATA, "%s", finding);
    return error_hint(err, "Nothing was changed. Give that table the key of the source's, with "
                           "types that keep its values apart.");
}

static bool compare(struct reconciliation *self, struct reconciled_table *table,
                    struct lade_error *err)
{
    struct load *load = self->load;
    const uint64_t filtered_before = load->account.counts.filtered;
    struct sink *sink = NULL;

    if (!find_if_empty(load, table, err))
        return false;
    if (can_fill_directly(self, table))
        return true;
    const struct comparison_request request = {
        table->clause,        load->target,  table->is_empty ? NULL : table->stored,
        zone_of_alter(table), &load->cancel, load->settings->threads
    };
    table->is_compared = comparison_open(&request, &table->difference, &sink, err) &&
                         load_run_pipeline(load, table->index, sink, err);
    sink_close(sink);
    if (!table->is_compared)
        return false;

    *table->counts = table->difference.counts;
    if (!check_outranked(load, table, err))
        return false;
    if (load->account.counts.filtered == filtered_before ||
        load->plan->options.max_filter_ratio.digits == 0)
        return true;
    if (table->clause->reconciling.is_shared && table->counts->deleted)
        spare_stale_rows(load, table);
    return true;
}

static bool check_deletions(const struct load *load, const struct reconciled_table *table,
                            struct lade_error *err)
{
    const struct delete_limit *limit = &load->plan->delete_limit;
    const struct change_counts *counts = table->counts;
    const uint64_t stored = table->difference.stored_rows;
    uint64_t lost = counts->deleted;
    struct number allowed;

    /* Without a key, a row that has changed is one delete and one insert. */
    if (limit->is_net || !has_keys(table))
        lost -= MIN(lost, counts->inserted);
    number_multiply((struct number){ stored, 0 }, limit->ratio, &allowed);
    if (number_compare((struct number){ lost, 0 }, allowed) <= 0)
        return true;
    error_set(err, ERROR_QUALITY,
              "table \"%s\" would lose %" PRIu64 " of its %" PRIu64
              " row%s, which is more than \"max_delete_ratio\" allows",
              name_of(table), lost, stored, plural(stored));
    return error_hint(err, "Nothing was changed. See whether the source was emptied by mistake. If "
                           "the rows are meant to go, set \"max_delete_ratio\" to 1.");
}

static bool refuse_referrer(const struct reconciled_table *table, const struct referrer *referrer,
                            struct lade_error *err)
{
    error_set(err, ERROR_REFUSED,
              "deleting the rows that the source no longer has from \"%s\" %s change table \"%s\", "
              "whose foreign key has ON DELETE %s",
              name_of(table), referrer->condition ? "would" : "could", referrer->table,
              referrer->action);
    return error_hint(err,
                      "Nothing was changed. Rows of \"%s\" still refer to them: correct those, in "
                      "the source if they come from there.",
                      referrer->table);
}

enum delete_turn { BEFORE_WRITES, AFTER_WRITES };

/* Whether the foreign key can keep the rows from going at this turn. */
static bool may_be_in_the_way(const struct reconciliation *self,
                              const struct reconciled_table *table, const struct referrer *referrer,
                              enum delete_turn turn)
{
    const struct load_plan *plan = self->load->plan;
    const size_t child = table_order_find(&self->order, referrer);

    /* A dry run does not see what it would have written. */
    if (self->load->summary.is_dry_run && child != NOT_FOUND)
        return false;
    if (turn == BEFORE_WRITES)
        return true;
    /* The target itself sees to a key without an action. */
    return plan->keeps_every_row && referrer->action && child != table->index;
}

static bool delete_stale(struct reconciliation *self, struct reconciled_table *table,
                         enum delete_turn turn, struct lade_error *err)
{
    struct load *load = self->load;
    const struct referrers *referrers = &self->order.referrers[table->index];
    struct stale_rows *stale = &table->difference.stale;

    if (!stale->rows)
        return true;
    const struct row_hasher keys = row_hasher_of_table(table->clause, table->stored, HASH_KEYS,
                                                       zone_of_alter(table), &load->arena);

    load_show_table(load, table->index, "deleting");
    for (size_t i = 0; i < referrers->count; i++) {
        const struct referrer *referrer = &referrers->items[i];
        bool is_referenced = true;

        if (!may_be_in_the_way(self, table, referrer, turn))
            continue;
        if (referrer->condition && !stale_rows_are_referenced(stale, self->txn, &keys, referrer,
                                                              &load->cancel, &is_referenced, err))
            return false;
        if (is_referenced && table->clause->reconciling.replaces_rows)
            return error_new_referrer(table->stored, referrer, err);
        if (is_referenced)
            return turn == BEFORE_WRITES || refuse_referrer(table, referrer, err);
    }
    /* After an ALTER, a dry run has no rows to find. */
    if (!(load->summary.is_dry_run && turn == AFTER_WRITES) &&
        !stale_rows_delete(stale, self->txn, &keys, &load->cancel, err))
        return false;
    stale_rows_free(stale);
    return true;
}

static bool write_spool(struct reconciliation *self, struct reconciled_table *table,
                        struct lade_error *err)
{
    const struct cancel *cancel = &self->load->cancel;
    struct spooled_write *write = &table->write;

    write->spool = table->difference.rows;
    if (!self->searches_culprits) {
        const struct table_write plain = { self->txn, &write->request, .cancel = cancel };

        return table_write_spool(&plain, write->spool, err);
    }
    bool ok = deferred_write(self->txn, write, 1, cancel, err) &&
              deferred_pass_on_rejects(write, cancel, err);

    deferred_free(write);
    return ok;
}

/* A row would have replaced one that is to stay, or gone with one that is yet to be deleted. */
static bool refuse_merged_keys(const struct reconciled_table *table, uint64_t count,
                               struct lade_error *err)
{
    error_set(err, ERROR_DATA,
              "table \"%s\" takes %" PRIu64 " new key%s for a different one that it has",
              name_of(table), count, plural(count));
    return error_hint(err, "Nothing was changed. The key's type or collation there tells fewer "
                           "values apart than the source does, as one that ignores case.");
}

static bool write_difference(struct reconciliation *self, struct reconciled_table *table,
                             struct lade_error *err)
{
    struct load *load = self->load;
    struct change_counts *counts = table->counts;
    const uint64_t merged_before = load->account.conflicts.merged;
    const uint64_t filtered_before = load->account.counts.filtered;

    load_show_table(load, table->index, "writing");
    load->rejects.clause = table->clause;
    if (!write_spool(self, table, err))
        return false;
    const uint64_t merged = load->account.conflicts.merged - merged_before;
    const uint64_t rejected = load->account.counts.filtered - filtered_before;
    const uint64_t written = counts->inserted + counts->updated - rejected;

    if (merged > counts->updated)
        return refuse_merged_keys(table, merged - counts->updated, err);
    if (rejected && !table->write.request.keys_are_new)
        counts->updated = MIN(counts->updated, merged);
    counts->updated = MIN(counts->updated, written);
    counts->inserted = written - counts->updated;
    return true;
}

static bool fill(struct reconciliation *self, struct reconciled_table *table,
                 struct lade_error *err)
{
    struct load *load = self->load;
    const struct table_write write = { self->txn, &table->write.request, .cancel = &load->cancel };
    const uint64_t loaded_before = load->account.counts.loaded;
    struct sink *sink = NULL;
    bool ok =
        table_write_open(&write, &sink, err) && load_run_pipeline(load, table->index, sink, err);

    sink_close(sink);
    table->counts->inserted = load->account.counts.loaded - loaded_before;
    return ok;
}

static bool write_table(struct reconciliation *self, struct reconciled_table *table,
                        struct lade_error *err)
{
    const bool is_replaced = table->clause->reconciling.replaces_rows;

    assert(!is_replaced || !table->difference.stale.rows);
    table->write.request.keys_are_new = has_keys(table) && (table->is_empty || is_replaced);
    if (!table->is_compared && !fill(self, table, err))
        return false;
    if (table->difference.rows && !write_difference(self, table, err))
        return false;
    if (!load_creates_bare_table(self->load, self->txn, table->clause))
        return true;
    load_show_table(self->load, table->index, "indexing");
    return self->txn->methods->index_table(self->txn, table->clause->table.def, err);
}

static bool check_constraints(const struct reconciliation *self, struct lade_error *err)
{
    struct names changed = { 0 };

    for (size_t i = 0; i < self->count; i++) {
        const struct change_counts *counts = self->tables[i].counts;

        if (counts->inserted || counts->updated || counts->deleted)
            *LIST_PUSH(&self->load->arena, &changed) = name_of(&self->tables[i]);
    }
    return table_order_check(&self->order, self->txn, &changed, err);
}

static bool run(struct reconciliation *self, struct lade_error *err)
{
    struct load *load = self->load;
    const size_t count = self->count;

    if (count == 1 && !deferred_find(self->txn, &self->tables->write, 1, &load->arena,
                                     &self->searches_culprits, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!compare(self, &self->tables[i], err))
            return false;
    load->summary.read_all = true;
    for (size_t i = 0; i < count; i++)
        load->summary.read_all &= self->tables[i].is_compared;
    /* Filtered rows come first, as they are the cause of what the later checks would find. */
    if (load->plan->options.max_filter_ratio.digits == 0 && !load_check_quality(load, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!check_deletions(load, &self->tables[i], err))
            return false;

    if (!table_order_make(&self->order, self->txn, &load->arena, err))
        return false;
    const size_t *children_first = self->order.children_first;

    for (size_t i = 0; i < count; i++)
        if (!delete_stale(self, &self->tables[children_first[i]], BEFORE_WRITES, err))
            return false;
    if (!load_alter_tables(load, self->txn, err))
        return false;
    for (size_t i = 0; i < count; i++)
        self->tables[i].stored = self->tables[i].clause->table.def;
    for (size_t i = count; i-- > 0;)
        if (!write_table(self, &self->tables[children_first[i]], err))
            return false;
    load->summary.read_all = true;
    if (!load_check_quality(load, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!delete_stale(self, &self->tables[children_first[i]], AFTER_WRITES, err))
            return false;
    return check_constraints(self, err) && load_add_indexes(load, self->txn, err);
}

bool load_reconcile(struct load *load, struct txn *txn, struct lade_error *err)
{
    const size_t count = load_plan_first_change(load->plan);
    struct reconciliation self = { load, txn, memory_new(count * sizeof *self.tables),
                                   .count = count };
    struct account *account = &load->account;

    /* Each table that differs keeps two files open. */
    if (count > 1)
        allow_many_descriptors();
    account->changes.items = ARENA_ARRAY(&account->arena, struct table_account, count);
    account->changes.count = count;
    for (size_t i = 0; i < count; i++) {
        const struct clause_plan *clause = &load->plan->clauses.items[i];
        const bool awaits_alter = clause->alter && !load->has_committed_ddl;

        account->changes.items[i].table = clause->table.def->name;
        *LIST_PUSH(&load->arena, &self.order.tables) = clause->table.def;
        self.tables[i] = (struct reconciled_table){
            i, clause, awaits_alter ? clause->alter->before.def : clause->table.def,
            .write.request = clause->write, .counts = &account->changes.items[i].counts
        };
        account_watch_write(account, &self.tables[i].write.request);
    }
    bool ok = run(&self, err);

    for (size_t i = 0; i < count; i++)
        difference_free(&self.tables[i].difference);
    free(self.tables);
    if (ok)
        load->table = NULL;
    return ok;
}
