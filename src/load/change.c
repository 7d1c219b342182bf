#include "load/change.h"

#include "grammar/print.h"

static bool check_absent(struct target *target, const char *name, struct arena *arena,
                         struct lade_error *err)
{
    struct stored_table found = { 0 };

    if (!target->methods->find_table(target, name, arena, &found, err))
        return false;
    if (!found.definition && !found.foreign)
        return true;
    error_set(err, ERROR_EXISTS, "table \"%s\" already exists", name);
    return error_hint(err, "CREATE TABLE IF NOT EXISTS leaves it as it is.");
}

static bool apply(struct target *target, struct txn *txn, const struct table_change *change,
                  struct arena *arena, struct lade_error *err)
{
    struct buffer definition = { 0 };

    if (!change->before.def) {
        print_table(&definition, change->after);
        const char *sql = buffer_finish(&definition, arena).bytes;

        return check_absent(target, change->after->name, arena, err) &&
               txn->methods->create_table(txn, change->after, sql, err);
    }
    if (!table_ref_check_current(&change->before, target, err))
        return false;
    if (!change->after)
        return txn->methods->drop_table(txn, change->before.def, err);
    return txn->methods->truncate_table(txn, change->before.def, err);
}

bool table_change_commit(const struct planner *planner, const struct table_change *change,
                         struct lade_error *err)
{
    struct target *target;
    struct txn *txn = NULL;
    /* The look before the lock spares CREATE TABLE IF NOT EXISTS a wait behind a long load. */
    bool ok =
        catalog_target(planner->catalog, change->before.database, &target, err) &&
        (change->before.def || check_absent(target, change->after->name, planner->arena, err)) &&
        target->methods->begin(target, planner->cancel, &txn, err) &&
        apply(target, txn, change, planner->arena, err) && txn->methods->commit(txn, err);

    txn_close(txn);
    return ok;
}
