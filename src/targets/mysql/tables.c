/*
 * Creates, empties and drops the user's tables. DDL commits by itself, so the steps are in an order
 * that leaves a whole table, or none, wherever the process is killed.
 */
#include <assert.h>

#include "base/utf8.h"
#include "targets/mysql/definitions.h"
#include "targets/mysql/layout.h"
#include "targets/mysql/mysql.h"
#include "targets/mysql/writing.h"
#include "targets/sql/records.h"

const struct sql_dialect my_dialect = {
    .quote = '`',
    .always = "TRUE",
    .column_word = "COLUMN ",
    .list_start = "(",
    .list_separator = ", ",
    .list_end = ")",
};

bool my_check_name(const char *name, struct lade_error *err)
{
    const struct text text = text_of(name);
    bool is_valid = text.length && utf8_is_valid(text) && utf8_count(text) <= MY_LONGEST_NAME &&
                    !is_blank(name[text.length - 1]);

    for (size_t i = 0; i < text.length; i++)
        is_valid = is_valid && (unsigned char)name[i] < 0xF0;
    if (is_valid)
        return true;
    error_set(err, ERROR_LIMIT, "MySQL does not take the name \"%s\"", text_preview(text).string);
    return error_hint(err, "A name has 1 to %d characters, none past U+FFFF, and ends in no space.",
                      MY_LONGEST_NAME);
}

bool my_run_ddl(struct my_database *database, const char *sql, struct lade_error *err)
{
    assert(database->link.in_transaction && !database->base.has_label);
    /* A statement that the server cannot parse would not have committed what came before it. */
    return my_run(&database->link, "COMMIT", err) && my_run(&database->link, sql, err) &&
           my_run(&database->link, "START TRANSACTION", err);
}

static bool forget_in(struct my_database *database, const char *records, const char *table,
                      struct arena *arena, struct lade_error *err)
{
    return my_run(&database->link,
                  arena_printf(arena, "DELETE FROM %s WHERE table_name = %s", records,
                               my_string(arena, table)),
                  err);
}

/* `definition` is that of the table that takes the name, or NULL. */
static bool forget_table(struct my_database *database, const char *table, const char *definition,
                         struct arena *arena, struct lade_error *err)
{
    static const char *const records[] = { "lade_positions", "lade_tombstones", "lade_files" };

    for (size_t i = 0; i < COUNT(records); i++)
        if (!forget_in(database, records[i], table, arena, err))
            return false;
    return my_store_definition(database, table, definition, arena, err);
}

static bool plan_creation(const struct my_server *server, const struct table_def *table,
                          struct arena *arena, const char **out, struct lade_error *err)
{
    const char *key = my_key_sql(table, arena);
    struct names parts = { 0 }, index_names = { 0 };
    struct my_columns columns = { ARENA_ARRAY(arena, struct my_column, table->columns.count),
                                  table->columns.count };

    for (size_t i = 0; i < columns.count; i++)
        columns.items[i] = my_plain_column(&table->columns.items[i], arena);
    if (!my_check_name(table->name, err) || !my_fit_columns(table, &columns, arena, err))
        return false;
    for (size_t i = 0; i < columns.count; i++) {
        const char *part = arena_printf(arena, "%s %s", my_name(arena, columns.items[i].name),
                                        my_column_sql(server, &columns.items[i], arena));

        if (!my_check_name(columns.items[i].name, err))
            return false;
        *LIST_PUSH(arena, &parts) = part;
    }
    if (key)
        *LIST_PUSH(arena, &parts) = key;
    for (size_t i = 0; i < table->indexes.count; i++) {
        const char *index =
            my_index_sql(table, &columns, &table->indexes.items[i], &index_names, arena);

        *LIST_PUSH(arena, &parts) = index;
    }
    const char *body = arena_printf(arena, "(%s) ENGINE = InnoDB ROW_FORMAT = DYNAMIC COLLATE = %s",
                                    sql_join(&parts, ", ", arena), my_collation(server));

    *out = sql_create_table(my_name(arena, table->name), body, arena);
    return true;
}

/* A definition without its table means nothing, so it is stored first. */
static bool create(struct txn *txn, const struct table_def *table, const char *definition,
                   struct arena *arena, struct lade_error *err)
{
    struct my_database *database = my_database_of(txn);
    struct lade_error ignored;
    struct stored_table rival;
    const char *sql;

    if (!plan_creation(&database->link.server, table, arena, &sql, err))
        return false;
    if (!sql_hold_records(txn, table->name, err) ||
        !my_find_table(txn->target, table->name, arena, &rival, err))
        return false;
    if (rival.real)
        return error_set(err, ERROR_EXISTS, "table \"%s\" exists already", table->name);
    /* A table of this name may have been dropped, and left its records behind. */
    if (!forget_table(database, table->name, definition, arena, err))
        return false;
    if (my_run_ddl(database, sql, err))
        return true;
    /* Where the server has refused, the definition must not pass for that of another's table. */
    if (database->link.code)
        my_store_definition(database, table->name, NULL, arena, &ignored);
    return false;
}

bool my_create_table(struct txn *txn, const struct table_def *table, const char *definition,
                     struct lade_error *err)
{
    struct arena arena = { 0 };
    const bool ok = create(txn, table, definition, &arena, err);

    arena_free(&arena);
    return ok;
}

bool my_drop_table(struct txn *txn, const struct table_def *table, struct lade_error *err)
{
    struct my_database *database = my_database_of(txn);
    struct arena arena = { 0 };
    bool ok = sql_hold_records(txn, table->name, err);

    ok = ok && my_check_removal(txn->target, table, REMOVE_FOR_DROP, err);
    ok = ok && my_run_ddl(database, sql_drop_table(my_name(&arena, table->name), &arena), err);
    ok = ok && forget_table(database, table->name, NULL, &arena, err);
    arena_free(&arena);
    return ok;
}

/* TRUNCATE would commit. */
bool my_truncate_table(struct txn *txn, const struct table_def *table, enum removal removal,
                       struct lade_error *err)
{
    struct my_database *database = my_database_of(txn);
    struct arena arena = { 0 };
    const bool ok = my_delete_all(&database->link, table, err) &&
                    forget_in(database, "lade_tombstones", table->name, &arena, err);

    (void)removal;
    arena_free(&arena);
    return ok;
}
