/*
 * The one transaction of a target. Its named locks and temporary tables belong to the session, so
 * they are given up by hand.
 */
#include <assert.h>

#include "targets/mysql/writing.h"

#define TEMPORARY "lade_temporary_%u"

/*
 * A note may tell of a value that was rounded. A sort must see all of a key, or a merge would part
 * the rows that have it.
 */
static const char settings[] =
    "SET sql_notes = 1, unique_checks = 1, max_sort_length = 16384,"
    " sort_buffer_size = CAST(GREATEST(@@sort_buffer_size, 4194304) AS UNSIGNED)";

bool my_begin_transaction(struct target *target, const struct cancel *cancel, struct txn **out,
                          struct lade_error *err)
{
    struct my_database *self = (struct my_database *)target;

    assert(!self->link.in_transaction);
    if (!self->name)
        return my_refuse_without_database(err);
    if (!my_create_records(self, cancel, err))
        return false;
    if (!my_begin(&self->link, MY_WRITES, cancel, err) || !my_run(&self->link, settings, err)) {
        my_end(&self->link);
        return false;
    }
    *out = &self->txn;
    return true;
}

bool my_commit(struct txn *txn, struct lade_error *err)
{
    assert(!my_database_of(txn)->skips_foreign_keys);
    return my_run(&my_database_of(txn)->link, "COMMIT", err);
}

/* DDL commits by itself, and then the label needs a transaction of its own. */
bool my_pass_statement_within(struct txn *txn, const char *sql, bool *must_run_alone,
                              struct lade_error *err)
{
    struct my_database *self = my_database_of(txn);
    unsigned status = 0;

    assert(!self->base.has_label);
    *must_run_alone = false;
    if (!my_run(&self->link, sql, err))
        return false;
    mariadb_get_infov(self->link.session, MARIADB_CONNECTION_SERVER_STATUS, &status);
    return status & SERVER_STATUS_IN_TRANS || my_run(&self->link, "START TRANSACTION", err);
}

static bool drop_temporaries(struct my_database *self, struct lade_error *err)
{
    struct buffer sql = { 0 };

    buffer_add_string(&sql, "DROP TEMPORARY TABLE IF EXISTS ");
    for (unsigned number = 1; number <= self->temporaries; number++)
        buffer_printf(&sql, "%s" TEMPORARY, number > 1 ? ", " : "", number);
    const bool ok = my_run(&self->link, buffer_string(&sql), err);

    buffer_free(&sql);
    return ok;
}

/* The locks outlast the commit or rollback, so that their next holder sees how that ended. */
void my_end_transaction(struct txn *txn)
{
    struct my_database *self = my_database_of(txn);
    struct my_link *link = &self->link;
    struct lade_error ended_anyway;

    my_end(link);
    if (link->session && self->has_locks && !my_run(link, "DO RELEASE_ALL_LOCKS()", &ended_anyway))
        my_close(link);
    if (link->session && self->temporaries && !drop_temporaries(self, &ended_anyway))
        my_close(link);
    if (link->session && self->skips_foreign_keys && !my_restore_foreign_keys(self, &ended_anyway))
        my_close(link);
    self->skips_foreign_keys = false;
    self->base.has_label = self->has_locks = false;
    self->temporaries = 0;
}

/* This is the only DDL that does not commit. An ALTER or CREATE INDEX on such a table would. */
bool my_create_temporary(struct my_database *database, const char *columns, const char *select,
                         struct arena *arena, const char **name, struct lade_error *err)
{
    *name = arena_printf(arena, TEMPORARY, ++database->temporaries);
    const char *sql = arena_printf(arena, "CREATE TEMPORARY TABLE %s (%s) ENGINE = InnoDB%s%s",
                                   *name, columns, select ? " AS " : "", select ? select : "");

    return my_run(&database->link, sql, err);
}
