#include "ddl/change.h"

#include "ddl/prepared.h"
#include "ddl/referrers.h"
#include "grammar/print.h"
#include "targets/positions.h"
#include "types/slicer.h"

#define MOST_TRIES 5

bool table_check_absent(struct target *target, const char *name, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct stored_table found = { 0 };
    bool ok = target->methods->find_table(target, name, &arena, &found, err);

    if (ok && (found.definition || found.real)) {
        error_set(err, ERROR_EXISTS, "table \"%s\" already exists", name);
        ok = error_hint(err, "CREATE TABLE IF NOT EXISTS leaves it as it is.");
    }
    arena_free(&arena);
    return ok;
}

typedef bool table_creator(struct txn *txn, const struct table_def *table, const char *definition,
                           struct lade_error *err);

static bool create_by(table_creator *create, struct txn *txn, const struct table_def *table,
                      struct lade_error *err)
{
    struct buffer sql = { 0 };

    print_table(&sql, table);
    bool ok = table_check_absent(txn->target, table->name, err) &&
              create(txn, table, buffer_string(&sql), err);

    buffer_free(&sql);
    return ok;
}

bool txn_create_table(struct txn *txn, const struct table_def *table, struct lade_error *err)
{
    return create_by(txn->methods->create_table, txn, table, err);
}

bool txn_create_bare_table(struct txn *txn, const struct table_def *table, struct lade_error *err)
{
    return create_by(txn->methods->create_bare_table, txn, table, err);
}

struct picker {
    const struct expr *condition;
    const struct cancel *cancel;
    bool *doomed; /* for each row of the batch at hand */
};

static bool pick_from_slice(void *context, struct batch *slice, size_t first,
                            struct lade_error *err)
{
    const struct picker *picker = context;
    struct column verdict =
        expr_evaluate(picker->condition, slice->columns, slice->rows, &slice->arena);

    for (size_t row = 0; row < slice->rows; row++) {
        if (fault_is_fatal(column_fault(&verdict, row)))
            return error_set(err, ERROR_DATA, "a value in WHERE %s",
                             fault_describe(column_fault(&verdict, row)));
        picker->doomed[first + row] = verdict.integers[row] != 0;
    }
    return true;
}

static bool pick_rows(void *context, struct batch *batch, bool *doomed, struct lade_error *err)
{
    struct picker *picker = context;

    picker->doomed = doomed;
    return compute_in_slices(batch, picker->cancel, pick_from_slice, picker, err);
}

static bool delete_rows(struct txn *txn, const struct deletion *deletion,
                        const struct cancel *cancel, uint64_t *deleted, struct lade_error *err)
{
    struct picker picker = { deletion->condition, .cancel = cancel };
    const struct delete_request request = { deletion->scan, pick_rows, &picker };

    return txn->methods->delete_rows(txn, &request, deleted, err);
}

/* Rows of the table itself may refer to it. */
static bool check_all_unreferenced(struct txn *txn, const struct table_def *table,
                                   enum removal removal, const struct names *emptied,
                                   const struct cancel *cancel, struct lade_error *err)
{
    const struct delete_request request = { .scan.table = table };
    const char *name = table->name;
    const struct names itself = { &name, 1 };

    return check_unreferenced(txn, &request, removal, emptied ? emptied : &itself, cancel, err);
}

bool txn_clear(struct txn *txn, const struct deletion *deletion, enum removal removal,
               const struct names *emptied, const struct cancel *cancel, struct lade_error *err)
{
    const struct table_def *table = deletion->scan.table;
    struct picker picker = { deletion->condition, .cancel = cancel };
    const struct delete_request request = { deletion->scan, pick_rows, &picker };
    uint64_t deleted = 0;

    if (!deletion->condition)
        return check_all_unreferenced(txn, table, removal, emptied, cancel, err) &&
               txn->methods->truncate_table(txn, table, removal, err);
    return check_unreferenced(txn, &request, removal, emptied, cancel, err) &&
           txn->methods->delete_rows(txn, &request, &deleted, err);
}

/* Files and SYNCs start afresh. Offsets and numbering go on. */
static bool forget_inputs(struct txn *txn, const char *table, struct lade_error *err)
{
    if (!txn->target->records->forget_files(txn, table, NULL, err))
        return false;
    return positions_forget(txn, table, SYNC_POSITIONS, err);
}

bool txn_change_table(const struct planner *planner, struct txn *txn,
                      const struct table_change *change, struct change_outcome *out,
                      struct lade_error *err)
{
    const struct table_def *table = change->table.def;
    const struct cancel *cancel = planner->cancel;

    *out = (struct change_outcome){ .alter.arena = planner->arena };
    if (change->kind == TABLE_CREATE)
        return txn_create_table(txn, table, err);
    if (!txn->methods->hold_table(txn, table, true, err))
        return false;
    if (!table_ref_check_current(&change->table, txn->target, err))
        return false;
    /* While the table is held, no load can be prepared for it. */
    if ((change->kind == TABLE_ALTER || change->kind == TABLE_DROP) &&
        !check_none_prepared(planner->catalog, change->table.database, table->name, err))
        return false;

    switch (change->kind) {
    case TABLE_ALTER:
        return txn_alter_table(txn, change->alter, cancel, &out->alter, err);
    case TABLE_DROP:
        return check_all_unreferenced(txn, table, REMOVE_FOR_DROP, NULL, cancel, err) &&
               txn->methods->drop_table(txn, table, err);
    case TABLE_TRUNCATE:
        if (change->clears_ledger && !forget_inputs(txn, table->name, err))
            return false;
        return txn_clear(txn, change->deletion, REMOVE_FOR_TRUNCATE, NULL, cancel, err);
    default:
        return delete_rows(txn, change->deletion, cancel, &out->deleted, err);
    }
}

static bool try_change(const struct planner *planner, const struct table_change *change,
                       struct change_outcome *out, struct lade_error *err)
{
    struct target *target;
    struct txn *txn = NULL;
    bool ok = catalog_target(planner->catalog, change->table.database, &target, err) &&
              target->methods->begin(target, planner->cancel, &txn, err) &&
              txn_change_table(planner, txn, change, out, err) && txn->methods->commit(txn, err);

    txn_close(txn);
    return ok;
}

/* A target without locks refuses the later of two commits that conflict. */
bool table_change_commit(const struct planner *planner, const struct table_change *change,
                         struct change_outcome *out, struct lade_error *err)
{
    for (unsigned tries = 1; !try_change(planner, change, out, err); tries++)
        if (err->code != ERROR_ABORTED || tries == MOST_TRIES)
            return false;
    return true;
}
