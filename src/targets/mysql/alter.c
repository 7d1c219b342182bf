/*
 * Changes a table's columns. Only one of its statements changes what a reader sees, so a kill
 * leaves the table as it was or as it should be. A column whose values need lade's cast gets an
 * invisible helper, which is filled, and which that statement puts in its place.
 */
#include "targets/mysql/alter.h"

#include <mysqld_error.h>

#include "targets/mysql/definitions.h"
#include "targets/mysql/layout.h"

static const char *alter_sql(const struct my_alteration *self, const struct names *actions,
                             struct arena *arena)
{
    return sql_alter_table(self->table, sql_join(actions, ", ", arena), arena);
}

static bool run_actions(const struct my_alteration *self, const struct names *actions,
                        struct arena *arena, struct lade_error *err)
{
    return !actions->count || my_run_ddl(self->database, alter_sql(self, actions, arena), err);
}

/* Those of a change that has failed, or was killed. */
static bool drop_helpers(const struct my_alteration *self, struct arena *arena,
                         struct lade_error *err)
{
    struct names actions = { 0 };
    struct my_columns columns;

    if (!my_list_all_columns(self->database, self->change->before->name, arena, &columns, err))
        return false;
    for (size_t i = 0; i < columns.count; i++) {
        const char *action = arena_printf(arena, "DROP %s", my_name(arena, columns.items[i].name));

        if (my_is_helper(&columns.items[i]))
            *LIST_PUSH(arena, &actions) = action;
    }
    return run_actions(self, &actions, arena, err);
}

static struct names helper_actions(const struct my_alteration *self, struct arena *arena)
{
    struct names actions = { 0 };

    for (size_t i = 0; i < self->laid.count; i++) {
        const struct my_fate *fate = &self->fates[i];

        if (!fate->helper)
            continue;
        const char *action = arena_printf(
            arena, "ADD %s %s NULL INVISIBLE AFTER %s", fate->helper,
            my_column_type_sql(&self->database->link.server, &self->laid.items[i], arena),
            my_name(arena, fate->old->name));

        *LIST_PUSH(arena, &actions) = action;
    }
    return actions;
}

/* The lock keeps others from storing a value that its helper would lack. */
static bool convert_and_alter(const struct my_alteration *self, struct arena *arena,
                              struct lade_error *err)
{
    struct my_link *link = &self->database->link;
    struct lade_error ignored;
    bool ok = my_run(link, "COMMIT", err);

    ok = ok && my_run(link, arena_printf(arena, "LOCK TABLES %s WRITE", self->table), err);
    for (size_t i = 0; ok && i < self->laid.count; i++)
        ok = !self->fates[i].helper || my_convert_column(self, i, arena, err);
    ok = ok && my_run(link, alter_sql(self, &self->actions, arena), err);
    const unsigned code = link->code;

    /* This also gives up the lock. */
    if (!my_run(link, "START TRANSACTION", ok ? err : &ignored)) {
        my_close(link);
        return false;
    }
    link->code = code;
    return ok;
}

/* Where the server may still be at work, the pending definition stays to see how that ends. */
static bool give_up(const struct my_alteration *self, struct arena *arena, struct lade_error *err)
{
    struct my_database *database = self->database;
    struct lade_error ignored;

    if (database->link.code == ER_DUP_ENTRY)
        error_keys_collide(err, self->change, arena_string(arena, err->cause));
    if (my_run(&database->link, "START TRANSACTION", &ignored) &&
        my_settle_pending(database, self->change->before->name, &ignored) &&
        my_run(&database->link, "COMMIT", &ignored))
        drop_helpers(self, arena, &ignored);
    return false;
}

static bool alter(struct my_alteration *self, struct arena *arena, struct lade_error *err)
{
    struct my_database *database = self->database;
    const struct schema_change *change = self->change;
    const char *name = change->before->name;
    bool has_new_keys;

    if (!my_plan_alteration(self, arena, err))
        return false;
    if (!self->actions.count)
        return my_store_definition(database, name, change->definition, arena, err);
    const struct names helpers = helper_actions(self, arena);

    if (!drop_helpers(self, arena, err))
        return false;
    if (!run_actions(self, &helpers, arena, err))
        return false;
    if (!my_convert_deleted_keys(self, arena, &has_new_keys, err))
        return give_up(self, arena, err);
    if (!my_store_pending(database, name, change->definition, has_new_keys, arena, err))
        return false;
    if (helpers.count ? !convert_and_alter(self, arena, err)
                      : !run_actions(self, &self->actions, arena, err))
        return give_up(self, arena, err);
    if (!my_adopt_pending(database, name, arena, err))
        return false;
    return run_actions(self, &self->afterwards, arena, err);
}

bool my_alter_table(struct txn *txn, const struct schema_change *change, struct lade_error *err)
{
    struct my_alteration self = { my_database_of(txn), .change = change };
    struct arena arena = { 0 };
    const bool ok = alter(&self, &arena, err);

    arena_free(&arena);
    return ok;
}

bool my_check_alter(struct target *target, const struct schema_change *change,
                    struct lade_error *err)
{
    struct my_alteration self = { (struct my_database *)target, .change = change };
    struct arena arena = { 0 };
    const bool ok = my_plan_alteration(&self, &arena, err);

    arena_free(&arena);
    return ok;
}
