#include "targets/sqlite/schema.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#include "targets/sqlite/cell.h"
#include "targets/sqlite/indexes.h"
#include "targets/sqlite/orphans.h"
#include "targets/sqlite/tombstones.h"
#include "types/cast.h"

const char *sqlite_declare_type(const struct type *type, struct arena *arena)
{
    (void)arena;
    return storage_declaration(storage_of_type(type));
}

static bool is_indexed_without_null(const struct table_def *table, const struct column_def *column)
{
    return !table->foreign && table_merges_rows(table) && column->is_key && !column->not_null;
}

/* A value that the column cannot hold, which stands for NULL in its index. */
static const char *null_stand_in(const struct column_def *column)
{
    return type_is_binary(column->type) ? "''" : "x''";
}

void sql_add_indexed(struct buffer *sql, const struct table_def *table,
                     const struct column_def *column)
{
    bool wrapped = is_indexed_without_null(table, column);

    buffer_add_string(sql, wrapped ? "ifnull(" : "");
    sql_add_name(sql, column->name);
    if (wrapped)
        buffer_printf(sql, ", %s)", null_stand_in(column));
}

void sql_add_key_test(struct buffer *sql, const struct table_def *table,
                      const struct column_def *column, size_t parameter)
{
    sql_add_indexed(sql, table, column);
    if (is_indexed_without_null(table, column))
        buffer_printf(sql, " = ifnull(?%zu, %s)", parameter, null_stand_in(column));
    else
        buffer_printf(sql, " = ?%zu", parameter);
}

/* For other programs that insert rows: lade's own writes name every value. */
const char *sql_default(const struct column_def *column, struct arena *arena)
{
    struct cast_context context = { arena, zone_local() };
    struct value value = { 0 };
    struct buffer sql = { 0 };

    if (column->default_kind == DEFAULT_TEXT)
        value_parse(&context, column->default_text, column->type, &value);

    struct cell cell = cell_of_value(arena, storage_of_type(column->type), column->type, &value);

    if (cell.kind == CELL_INTEGER || (cell.kind == CELL_REAL && isfinite(cell.real))) {
        value_print(&sql, column->type, &value);
    } else if (cell.kind == CELL_BLOB) {
        buffer_add_string(&sql, "x'");
        buffer_add_hex(&sql, cell.bytes, (size_t)cell.length);
        buffer_add_char(&sql, '\'');
    } else if (cell.kind == CELL_TEXT && !memchr(cell.bytes, '\0', (size_t)cell.length)) {
        buffer_add_quoted(&sql, (struct text){ cell.bytes, (size_t)cell.length }, '\'');
    }
    return sql.length ? buffer_finish(&sql, arena).bytes : NULL;
}

/* Whether SQLite would read it as words, and perhaps numbers in parentheses, and nothing more. */
static bool is_plain_type(const char *declared)
{
    const char *at = declared;

    while (isalpha((unsigned char)*at)) {
        const size_t length = strcspn(at, " (");

        for (size_t i = 0; i < length; i++)
            if (!isalnum((unsigned char)at[i]) && at[i] != '_')
                return false;
        if (sqlite3_keyword_check(at, (int)length))
            return false;
        at += length + strspn(at + length, " ");
    }
    if (*at == '(' && at > declared)
        return strcmp(at + 1 + strspn(at + 1, "0123456789, "), ")") == 0;
    return !*at;
}

static const char *sql_type(const struct column_def *column, struct arena *arena)
{
    if (!column->declared)
        return sqlite_declare_type(column->type, arena);
    return is_plain_type(column->declared) ? column->declared : sql_name(arena, column->declared);
}

const char *sql_column(const struct column_def *column, bool is_rowid, struct arena *arena)
{
    const char *literal = sql_default(column, arena);
    const char *sql = arena_printf(
        arena, "%s%s%s%s%s", sql_type(column, arena), column->not_null ? " NOT NULL" : "",
        is_rowid ? " PRIMARY KEY" : "", literal ? " DEFAULT " : "", literal ? literal : "");

    return sql + (*sql == ' ');
}

/* Such a key needs no index. It must be NOT NULL, since SQLite would invent a value for NULL. */
bool key_is_rowid(const struct table_def *table)
{
    if (!table_merges_rows(table) || table->keys.count != 1)
        return false;

    const struct column_def *key = table_key_column(table, 0);

    if (key->declared)
        return key->not_null && text_is(text_of(key->declared), "INTEGER");
    return key->not_null && storage_of_type(key->type) == STORE_INTEGER;
}

/* Other programs look for a copy's key there. Elsewhere an index is easier to change. */
static bool key_is_constraint(const struct table_def *table)
{
    for (size_t i = 0; i < table->keys.count; i++)
        if (!table_key_column(table, i)->not_null)
            return false;
    return table_was_copied(table) && table_merges_rows(table) && !key_is_rowid(table);
}

static void add_constraints(const struct table_def *table, struct arena *arena, struct names *out)
{
    if (key_is_constraint(table))
        *LIST_PUSH(arena, out) = arena_printf(
            arena, "PRIMARY KEY (%s)", sql_quote_list(&sqlite_dialect, "", &table->keys, arena));
}

static const char *define_column(const struct table_def *table, const struct column_def *column,
                                 struct arena *arena)
{
    return sql_column(column, column->is_key && key_is_rowid(table), arena);
}

const struct sql_dialect sqlite_dialect = {
    .quote = '`',
    .always = "1",
    .column_word = "COLUMN ",
    .list_start = "(\n  ",
    .list_separator = ",\n  ",
    .list_end = "\n)",
    .define_column = define_column,
    .add_constraints = add_constraints,
};

/* Indexes are numbered, not named after their table, since SQLite cannot rename one. */
bool create_key_index(struct connection *connection, const struct table_def *table,
                      struct arena *arena, struct lade_error *err)
{
    struct buffer sql = { 0 };
    int64_t last = 0;

    if (!sql_integer(connection,
                     "SELECT max(CAST(substr(name, length('lade_key_') + 1) AS INTEGER)) "
                     "FROM sqlite_schema WHERE name GLOB 'lade_key_*'",
                     NULL, &last, err))
        return false;
    buffer_printf(&sql, "CREATE UNIQUE INDEX lade_key_%" PRIu64 " ON %s (", (uint64_t)last + 1,
                  sql_name(arena, table->name));
    for (size_t i = 0; i < table->keys.count; i++) {
        buffer_add_string(&sql, i ? ", " : "");
        sql_add_indexed(&sql, table, table_key_column(table, i));
    }
    buffer_add_char(&sql, ')');
    return sql_run(connection, buffer_finish(&sql, arena).bytes, NULL, err);
}

static bool forget_table(struct connection *connection, const char *name, struct lade_error *err)
{
    return sql_run(connection, "DELETE FROM lade_tables WHERE name = ?1", WITH(name), err) &&
           sql_run(connection, "DELETE FROM lade_positions WHERE table_name = ?1", WITH(name),
                   err) &&
           sql_run(connection, "DELETE FROM lade_files WHERE table_name = ?1", WITH(name), err) &&
           tombstones_clear(connection, name, err);
}

bool sqlite_store_definition(struct connection *connection, const char *table,
                             const char *definition, struct lade_error *err)
{
    return sql_run(connection, "REPLACE INTO lade_tables VALUES (?1, ?2)", WITH(table, definition),
                   err);
}

/* A key that is part of the table's text cannot come later. */
bool sqlite_create_bare_table(struct txn *txn, const struct table_def *table,
                              const char *definition, struct lade_error *err)
{
    struct connection *connection = connection_of(txn);
    struct arena arena = { 0 };
    const char *sql = sql_create_table(sql_name(&arena, table->name),
                                       sql_table_body(&sqlite_dialect, table, &arena), &arena);
    /* Another program may have dropped a table of this name, and left its records behind. */
    bool ok = sql_run(connection, sql, NULL, err) && forget_table(connection, table->name, err) &&
              sqlite_store_definition(connection, table->name, definition, err);

    arena_free(&arena);
    return ok;
}

bool sqlite_index_table(struct txn *txn, const struct table_def *table, struct lade_error *err)
{
    struct connection *connection = connection_of(txn);
    struct arena arena = { 0 };
    bool has_index = table_merges_rows(table) && !key_is_rowid(table) && !key_is_constraint(table);
    bool ok = !has_index || create_key_index(connection, table, &arena, err);

    arena_free(&arena);
    return ok && sqlite_create_indexes(connection, table->name, &table->indexes, err);
}

bool sqlite_create_table(struct txn *txn, const struct table_def *table, const char *definition,
                         struct lade_error *err)
{
    return sqlite_create_bare_table(txn, table, definition, err) &&
           sqlite_index_table(txn, table, err);
}

bool sqlite_drop_table(struct txn *txn, const struct table_def *table, struct lade_error *err)
{
    struct connection *connection = connection_of(txn);
    struct arena arena = { 0 };
    bool ok = sql_run(connection, sql_drop_table(sql_name(&arena, table->name), &arena), NULL, err);

    ok = ok && forget_table(connection, table->name, err);
    arena_free(&arena);
    return ok;
}

/* No reader waits for a DELETE, whatever it is for. A trigger can make it pass over rows. */
bool sqlite_truncate_table(struct txn *txn, const struct table_def *table, enum removal removal,
                           struct lade_error *err)
{
    struct connection *connection = connection_of(txn);
    struct arena arena = { 0 };
    const char *name = sql_name(&arena, table->name);
    const char *look = arena_printf(&arena, "SELECT 1 FROM %s", name);
    int64_t has_rows = false;
    struct names watchers = { 0 };
    bool ok = orphans_watch(connection, table->name, &arena, &watchers, err);

    ok = ok && sql_run(connection, arena_printf(&arena, "DELETE FROM %s", name), NULL, err);
    ok = ok && orphans_unwatch(connection, &watchers, err);
    ok = ok && sql_integer(connection, look, NULL, &has_rows, err);
    (void)removal;
    arena_free(&arena);
    if (ok && has_rows)
        return error_rows_stayed(err, table->name);
    return ok && tombstones_clear(connection, table->name, err);
}
