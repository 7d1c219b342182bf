#include "load/change.h"

#include "grammar/print.h"
#include "load/rebuild.h"
#include "load/two_phase.h"

#define MOST_TRIES 5

bool table_check_absent(struct target *target, const char *name, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct stored_table found = { 0 };
    bool ok = target->methods->find_table(target, name, &arena, &found, err);

    if (ok && (found.definition || found.foreign)) {
        error_set(err, ERROR_EXISTS, "table \"%s\" already exists", name);
        ok = error_hint(err, "CREATE TABLE IF NOT EXISTS leaves it as it is.");
    }
    arena_free(&arena);
    return ok;
}

bool txn_create_table(struct txn *txn, const struct table_def *table,
                      const struct table_def *stored, struct lade_error *err)
{
    struct buffer sql = { 0 };

    print_table(&sql, table);
    bool ok = table_check_absent(txn->target, stored->name, err) &&
              txn->methods->create_table(txn, stored, buffer_string(&sql), err);

    buffer_free(&sql);
    return ok;
}

static bool txn_redefine_table(struct txn *txn, const struct table_def *table,
                               struct lade_error *err)
{
    struct buffer sql = { 0 };

    print_table(&sql, table);
    bool ok = txn->methods->redefine_table(txn, table, buffer_string(&sql), err);

    buffer_free(&sql);
    return ok;
}

struct picker {
    const struct expr *condition;
    const struct cancel *cancel;
};

static bool pick_rows(void *context, struct batch *batch, bool *doomed, struct lade_error *err)
{
    const struct picker *picker = context;
    struct column verdict =
        expr_evaluate(picker->condition, batch->columns, batch->rows, &batch->arena);

    for (size_t row = 0; row < batch->rows; row++) {
        if (fault_is_fatal(column_fault(&verdict, row)))
            return error_set(err, ERROR_DATA, "a value in WHERE %s",
                             fault_describe(column_fault(&verdict, row)));
        doomed[row] = verdict.integers[row] != 0;
    }
    return cancel_check(picker->cancel, err);
}

bool txn_delete(struct txn *txn, const struct deletion *deletion, const struct cancel *cancel,
                uint64_t *deleted, struct lade_error *err)
{
    struct picker picker = { deletion->condition, cancel };
    struct delete_request request = { deletion->scan, pick_rows, &picker };

    if (!deletion->condition)
        return txn->methods->truncate_table(txn, deletion->scan.table, err);
    return txn->methods->delete_rows(txn, &request, deleted, err);
}

static bool apply(struct txn *txn, const struct table_change *change, const struct cancel *cancel,
                  uint64_t *deleted, struct lade_error *err)
{
    if (!change->before.def)
        return txn_create_table(txn, change->after, change->after, err);
    if (!txn->methods->hold_table(txn, change->before.def, true, err) ||
        !table_ref_check_current(&change->before, txn->target, err))
        return false;
    if (!change->after)
        return txn->methods->drop_table(txn, change->before.def, err);
    if (change->rebuild)
        return txn_rebuild_table(txn, change->rebuild, change->after, cancel, err);
    return (!change->clears_ledger ||
            txn->methods->forget_files(txn, change->before.def->name, NULL, err)) &&
           (!change->deletion || txn_delete(txn, change->deletion, cancel, deleted, err)) &&
           (change->after == change->before.def || txn_redefine_table(txn, change->after, err));
}

/* While the table is held, no load can be prepared for it. */
static bool check_unprepared(struct catalog *catalog, const struct table_change *change,
                             struct lade_error *err)
{
    return !change->before.def || change->after == change->before.def ||
           transactions_check_none(catalog, change->before.database, change->before.def->name, err);
}

static bool try_change(const struct planner *planner, const struct table_change *change,
                       uint64_t *deleted, struct lade_error *err)
{
    struct target *target;
    struct txn *txn = NULL;
    bool ok = catalog_target(planner->catalog, change->before.database, &target, err) &&
              target->methods->begin(target, planner->cancel, &txn, err) &&
              apply(txn, change, planner->cancel, deleted, err) &&
              check_unprepared(planner->catalog, change, err) && txn->methods->commit(txn, err);

    txn_close(txn);
    return ok;
}

/* A target without locks refuses the later of two commits that conflict. */
bool table_change_commit(const struct planner *planner, const struct table_change *change,
                         uint64_t *deleted, struct lade_error *err)
{
    const uint64_t before = *deleted;

    for (unsigned tries = 1; !try_change(planner, change, deleted, err); tries++) {
        if (err->code != ERROR_ABORTED || tries == MOST_TRIES)
            return false;
        *deleted = before;
    }
    return true;
}
