/*
 * The server's named locks, by which lade's transactions take turns. Unlike the locks on rows they
 * outlast DDL, and unlike LOCK TABLES they neither commit nor keep readers out.
 *
 * A named lock cannot be shared. So a table has several: each writer takes one, and whoever needs
 * the table alone takes all.
 */
#include "base/clock.h"
#include "targets/mysql/definitions.h"
#include "targets/mysql/writing.h"

#define WRITERS_OF_A_TABLE 16
/* The lock on a table's records comes after those of its writers. */
#define RECORDS WRITERS_OF_A_TABLE

/* A name has at most 64 characters, and counts for the whole server. */
static const char *lock_name(const char *table, unsigned number, struct arena *arena)
{
    return arena_printf(arena, "CONCAT('lade%u ', SHA2(LOWER(CONCAT(DATABASE(), '.', %s)), 224))",
                        number, my_string(arena, table));
}

/* Takes the first that is free, or else waits for the last for a second. Then it tries again. */
static bool take_one_of(struct my_database *database, const char *table, unsigned first,
                        unsigned count, struct lade_error *err)
{
    const int64_t since = clock_steady();
    struct my_link *link = &database->link;
    struct arena arena = { 0 };
    struct buffer sql = { 0 };
    bool ok = true, is_taken = false;

    database->has_locks = true;
    buffer_add_string(&sql, "SELECT CASE");
    for (unsigned number = first; number < first + count; number++)
        buffer_printf(&sql, " WHEN GET_LOCK(%s, %d) THEN 1", lock_name(table, number, &arena),
                      number + 1 == first + count);
    buffer_printf(&sql, " END, IS_USED_LOCK(%s)", lock_name(table, first, &arena));
    arena_free(&arena);
    while (ok && !is_taken) {
        struct my_result row;

        ok = my_query(link, buffer_string(&sql), &arena, &row, err);
        is_taken = ok && my_cell_number(&row, 0, 0);
        if (ok && !is_taken && my_cell(&row, 0, 1)) {
            const char *holder = arena_printf(&arena, "MySQL session %s", my_cell(&row, 0, 1));

            ok = cancel_check_wait(link->cancel, since, holder, err);
        }
        arena_free(&arena);
    }
    buffer_free(&sql);
    return ok;
}

bool my_lock(struct sql_target *target, const char *name, struct lade_error *err)
{
    return take_one_of((struct my_database *)target, name, RECORDS, 1, err);
}

/* Another program's DDL waits for whoever has used the table. One who may not read it soon writes.
 */
static bool hold_definition(struct my_link *link, const char *table, struct lade_error *err)
{
    struct arena arena = { 0 };
    const char *sql = arena_printf(&arena, "SELECT 1 FROM %s LIMIT 0", my_name(&arena, table));
    const bool ok = my_run(link, sql, err) || my_is_denied(link);

    arena_free(&arena);
    return ok;
}

bool my_hold_table(struct txn *txn, const struct table_def *table, bool alone,
                   struct lade_error *err)
{
    struct my_database *database = my_database_of(txn);

    if (!alone && !take_one_of(database, table->name, 0, WRITERS_OF_A_TABLE, err))
        return false;
    for (unsigned number = 0; alone && number < WRITERS_OF_A_TABLE; number++)
        if (!take_one_of(database, table->name, number, 1, err))
            return false;
    return hold_definition(&database->link, table->name, err) &&
           my_settle_pending(database, table->name, err);
}
