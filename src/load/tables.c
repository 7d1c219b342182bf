/* What a load does to its tables before their rows: it creates, holds, alters and empties them. */
#include "ddl/change.h"
#include "ddl/prepared.h"
#include "load/running.h"

bool load_creates_bare_table(const struct load *load, const struct txn *txn,
                             const struct clause_plan *clause)
{
    return clause->creates_table && load->plan->reconciles && txn->methods->create_bare_table &&
           txn->target->abilities & ABILITY_TRANSACTIONAL_DDL;
}

bool load_create_tables(struct load *load, struct txn *txn, struct lade_error *err)
{
    for (size_t i = 0; !load->has_committed_ddl && i < load->plan->clauses.count; i++) {
        const struct clause_plan *clause = &load->plan->clauses.items[i];

        if (load_creates_bare_table(load, txn, clause)) {
            if (!txn_create_bare_table(txn, clause->table.def, err))
                return false;
        } else if (clause->creates_table && !txn_create_table(txn, clause->table.def, err)) {
            return false;
        }
    }
    return true;
}

static bool changes_table(const struct clause_plan *clause)
{
    return clause->creates_table || clause->alter;
}

static bool needs_table_alone(const struct load_plan *plan, const struct clause_plan *clause)
{
    if (clause->alter)
        return true;
    if (!clause->change)
        return plan->options.overwrite || plan->reconciles;
    return clause->overwritten ||
           (clause->change == CHANGE_DELETES && clause->table.def->model != MODEL_UNIQUE);
}

static bool is_held_already(const struct load_plan *plan, size_t index)
{
    for (size_t i = index; plan->clauses.items[index].change && i-- > 0;)
        if (plan->clauses.items[i].table.def == plan->clauses.items[index].table.def)
            return true;
    return false;
}

bool load_hold_tables(struct load *load, struct txn *txn, struct lade_error *err)
{
    for (size_t i = 0; i < load->plan->clauses.count; i++) {
        const struct clause_plan *clause = &load->plan->clauses.items[i];
        const struct table_ref *table = clause->alter ? &clause->alter->before : &clause->table;
        const bool alone = needs_table_alone(load->plan, clause);

        if ((clause->creates_table && !load->has_committed_ddl) || is_held_already(load->plan, i))
            continue;
        if (!txn->methods->hold_table(txn, table->def, alone, err))
            return false;
        if (changes_table(clause) && load->has_committed_ddl)
            continue;
        if (!table_ref_check_current(table, txn->target, err))
            return false;
    }
    return true;
}

static bool is_first_with_alter(const struct load_plan *plan, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (plan->clauses.items[i].alter == plan->clauses.items[index].alter)
            return false;
    return plan->clauses.items[index].alter != NULL;
}

/* The stored rows are about to be replaced, so to correct the source would not help. */
static bool blame_copy(const struct alter_plan *alter, struct lade_error *err)
{
    const char *table = alter->before.def->name;

    if (err->code != ERROR_DATA && err->code != ERROR_IO)
        return false;
    if (!err->place[0])
        error_add_place(err, "table \"%s\"", table);
    return error_hint(err,
                      "The copy cannot follow a change in the source. If its old values are at "
                      "fault, rename \"%s\" with the target's own tools, so that it keeps its rows "
                      "and lade makes a new one.",
                      table);
}

bool load_alter_tables(struct load *load, struct txn *txn, struct lade_error *err)
{
    if (load->has_committed_ddl)
        return true;
    load->altered = (struct alter_outcome){ .arena = &load->arena };
    for (size_t i = 0; i < load->plan->clauses.count; i++) {
        const struct clause_plan *clause = &load->plan->clauses.items[i];

        if (!is_first_with_alter(load->plan, i))
            continue;
        struct alter_plan alter = *clause->alter;

        alter.skips_trial = load->plan->reconciles && clause->reconciling.replaces_rows &&
                            txn->target->abilities & ABILITY_TRANSACTIONAL_DDL;
        if (!check_none_prepared(load->settings->catalog, alter.before.database,
                                 alter.before.def->name, err))
            return false;
        if (!txn_alter_table(txn, &alter, &load->cancel, &load->altered, err))
            return load->plan->reconciles && blame_copy(&alter, err);
    }
    return true;
}

static bool run_ddl(struct load *load, struct txn *txn, struct lade_error *err)
{
    if (!load_create_tables(load, txn, err))
        return false;
    if (!load_hold_tables(load, txn, err))
        return false;
    if (!load_alter_tables(load, txn, err))
        return false;
    return txn->methods->commit(txn, err);
}

bool load_commit_ddl(struct load *load, struct lade_error *err)
{
    struct target *target = load->target;
    struct txn *txn = NULL;
    bool has_ddl = false;

    if (target->abilities & ABILITY_TRANSACTIONAL_DDL)
        return true;
    for (size_t i = 0; i < load->plan->clauses.count; i++)
        has_ddl |= changes_table(&load->plan->clauses.items[i]);
    if (!has_ddl || load->has_committed_ddl || load->summary.is_dry_run)
        return true;
    load_show_progress(load, "changing tables");
    if (target->methods->begin(target, &load->cancel, &txn, err))
        load->has_committed_ddl = run_ddl(load, txn, err);
    txn_close(txn);
    return load->has_committed_ddl;
}

static bool add_indexes(struct load *load, struct txn *txn, struct lade_error *err)
{
    for (size_t i = 0; i < load->plan->clauses.count; i++)
        if (is_first_with_alter(load->plan, i) &&
            !txn_add_indexes(txn, load->plan->clauses.items[i].alter, err))
            return false;
    return true;
}

bool load_add_indexes(struct load *load, struct txn *txn, struct lade_error *err)
{
    return load->has_committed_ddl || add_indexes(load, txn, err);
}

/* The rows have committed, so a failure is only a warning. The next SYNC tries again. */
void load_commit_indexes(struct load *load)
{
    struct txn *txn = NULL;
    struct lade_error failure;

    if (!load->has_committed_ddl || !load->plan->reconciles)
        return;
    bool ok = load->target->methods->begin(load->target, &load->cancel, &txn, &failure) &&
              add_indexes(load, txn, &failure) && txn->methods->commit(txn, &failure);

    txn_close(txn);
    if (ok)
        return;
    const char *warning =
        arena_printf(&load->arena, "a new index was not created: %s", failure.cause);

    account_note_warnings(&load->account, &(struct names){ &warning, 1 });
}

/* From the last clause to the first, since a table is loaded after those that it refers to. */
bool load_clear_tables(struct load *load, struct txn *txn, struct lade_error *err)
{
    const struct clause_plan *clauses = load->plan->clauses.items;
    struct names emptied = { 0 };

    for (size_t i = 0; i < load->plan->clauses.count; i++)
        if (clauses[i].overwritten && !clauses[i].overwritten->condition)
            *LIST_PUSH(&load->arena, &emptied) = clauses[i].table.def->name;
    for (size_t i = load->plan->clauses.count; i-- > 0;) {
        if (!clauses[i].overwritten || (clauses[i].creates_table && !load->has_committed_ddl))
            continue;
        if (!txn_clear(txn, clauses[i].overwritten, REMOVE_FOR_OVERWRITE, &emptied, &load->cancel,
                       err))
            return false;
    }
    return true;
}
