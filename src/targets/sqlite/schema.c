#include "targets/sqlite/schema.h"

#include <inttypes.h>
#include <math.h>

#include "targets/sqlite/foreign.h"
#include "targets/sqlite/tombstones.h"
#include "types/cast.h"

#define USER_TABLES                                                                                \
    "SELECT name FROM sqlite_schema WHERE type = 'table' AND "                                     \
    "name NOT LIKE 'sqlite\\_%' ESCAPE '\\' AND name NOT LIKE 'lade\\_%' ESCAPE '\\'"

bool sqlite_list_tables(struct target *target, struct arena *arena, struct names *out,
                        struct lade_error *err)
{
    *out = (struct names){ 0 };
    return sql_strings(connection_of_target(target), USER_TABLES " ORDER BY name", NULL, arena, out,
                       err);
}

static bool find_table(struct connection *connection, const char *name, struct arena *arena,
                       struct stored_table *out, struct lade_error *err)
{
    struct names spelling = { 0 }, definition = { 0 };
    bool has_definitions;

    if (!sql_strings(connection, USER_TABLES " AND name = ?1 COLLATE NOCASE", WITH(name), arena,
                     &spelling, err))
        return false;
    if (!spelling.count)
        return true;
    if (!connection_has_table(connection, "lade_tables", &has_definitions, err))
        return false;
    if (has_definitions &&
        !sql_strings(connection, "SELECT definition FROM lade_tables WHERE name = ?1", WITH(name),
                     arena, &definition, err))
        return false;
    if (!definition.count)
        return foreign_describe(connection, spelling.items[0], arena, &out->foreign, err);
    out->definition = definition.items[0];
    return true;
}

bool sqlite_find_table(struct target *target, const char *name, struct arena *arena,
                       struct stored_table *out, struct lade_error *err)
{
    struct connection *connection = connection_of_target(target);

    *out = (struct stored_table){ 0 };
    /* So that all the queries see one moment, inside a transaction or not. */
    if (!sql_run(connection, "SAVEPOINT lade_find", NULL, err))
        return false;

    bool ok = find_table(connection, name, arena, out, err);

    sqlite3_exec(connection->db, "RELEASE lade_find", NULL, NULL, NULL);
    return ok;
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
static void add_default(struct buffer *sql, const struct column_def *column, struct arena *arena)
{
    struct cast_context context = { arena, zone_local() };
    struct value value = { 0 };

    if (column->default_kind == DEFAULT_TEXT)
        value_parse(&context, column->default_text, column->type, &value);

    struct cell cell = cell_of_value(arena, storage_of_type(column->type), column->type, &value);

    if (cell.kind == CELL_INTEGER || (cell.kind == CELL_REAL && isfinite(cell.real))) {
        buffer_add_string(sql, " DEFAULT ");
        value_print(sql, column->type, &value);
    } else if (cell.kind == CELL_BLOB) {
        buffer_add_string(sql, " DEFAULT x'");
        buffer_add_hex(sql, cell.bytes, (size_t)cell.length);
        buffer_add_char(sql, '\'');
    } else if (cell.kind == CELL_TEXT && !memchr(cell.bytes, '\0', (size_t)cell.length)) {
        buffer_add_string(sql, " DEFAULT ");
        buffer_add_quoted(sql, (struct text){ cell.bytes, (size_t)cell.length }, '\'');
    }
}

/* Such a key needs no index. It must be NOT NULL, since SQLite would invent a value for NULL. */
static bool key_is_rowid(const struct table_def *table)
{
    if (!table_merges_rows(table) || table->keys.count != 1)
        return false;

    const struct column_def *key =
        &table->columns.items[table_find_column(table, table->keys.items[0])];

    return key->not_null && storage_of_type(key->type) == STORE_INTEGER;
}

const char *sql_columns(const struct table_def *table, struct arena *arena)
{
    struct buffer sql = { 0 };

    buffer_add_char(&sql, '(');
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column_def *column = &table->columns.items[i];

        buffer_printf(&sql, "%s\n  %s %s%s%s", i ? "," : "", sql_name(arena, column->name),
                      storage_declaration(storage_of_type(column->type)),
                      column->not_null ? " NOT NULL" : "",
                      column->is_key && key_is_rowid(table) ? " PRIMARY KEY" : "");
        add_default(&sql, column, arena);
    }
    buffer_add_string(&sql, "\n)");
    return buffer_finish(&sql, arena).bytes;
}

/* Indexes are numbered, not named after their table, since SQLite cannot rename one. */
static bool create_key_index(struct connection *connection, const struct table_def *table,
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
        sql_add_indexed(&sql, table,
                        &table->columns.items[table_find_column(table, table->keys.items[i])]);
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

bool sqlite_redefine_table(struct txn *txn, const struct table_def *table, const char *definition,
                           struct lade_error *err)
{
    return sql_run(connection_of(txn), "REPLACE INTO lade_tables VALUES (?1, ?2)",
                   WITH(table->name, definition), err);
}

bool sqlite_create_table(struct txn *txn, const struct table_def *table, const char *definition,
                         struct lade_error *err)
{
    struct connection *connection = connection_of(txn);
    struct arena arena = { 0 };
    const char *sql = arena_printf(&arena, "CREATE TABLE %s %s", sql_name(&arena, table->name),
                                   sql_columns(table, &arena));
    bool indexed = table_merges_rows(table) && !key_is_rowid(table);
    /* Another program may have dropped a table of this name, and left its records behind. */
    bool ok = sql_run(connection, sql, NULL, err) &&
              (!indexed || create_key_index(connection, table, &arena, err)) &&
              forget_table(connection, table->name, err) &&
              sqlite_redefine_table(txn, table, definition, err);

    arena_free(&arena);
    return ok;
}

static bool run_on_table(struct connection *connection, const char *verb, const char *table,
                         struct lade_error *err)
{
    struct arena arena = { 0 };
    bool ok = sql_run(connection, arena_printf(&arena, "%s %s", verb, sql_name(&arena, table)),
                      NULL, err);

    arena_free(&arena);
    return ok;
}

bool sqlite_drop_table(struct txn *txn, const struct table_def *table, struct lade_error *err)
{
    return run_on_table(connection_of(txn), "DROP TABLE", table->name, err) &&
           forget_table(connection_of(txn), table->name, err);
}

bool sqlite_truncate_table(struct txn *txn, const struct table_def *table, struct lade_error *err)
{
    return run_on_table(connection_of(txn), "DELETE FROM", table->name, err) &&
           tombstones_clear(connection_of(txn), table->name, err);
}

/* Dropping the old table would delete or orphan the rows that refer to it. */
static bool check_unreferenced(struct connection *connection, const char *table,
                               struct arena *arena, struct lade_error *err)
{
    struct names children = { 0 };

    if (!sql_strings(connection,
                     "SELECT child.name FROM sqlite_schema AS child, "
                     "pragma_foreign_key_list(child.name) AS link "
                     "WHERE child.type = 'table' AND link.\"table\" = ?1 COLLATE NOCASE",
                     WITH(table), arena, &children, err))
        return false;
    if (!children.count)
        return true;
    return error_set(err, ERROR_UNSUPPORTED,
                     "table \"%s\" cannot be rebuilt, since a foreign key of \"%s\" refers to it",
                     table, children.items[0]);
}

/* The legacy rule leaves alone the views that name the table, which is absent for the moment. */
static bool rename_table(struct connection *connection, const char *from, const char *to,
                         struct arena *arena, struct lade_error *err)
{
    const char *sql = arena_printf(arena, "ALTER TABLE %s RENAME TO %s", sql_name(arena, from),
                                   sql_name(arena, to));

    sqlite3_db_config(connection->db, SQLITE_DBCONFIG_LEGACY_ALTER_TABLE, true, NULL);
    return sql_run(connection, sql, NULL, err) &&
           sql_run(connection, "UPDATE OR REPLACE lade_tables SET name = ?2 WHERE name = ?1",
                   WITH(from, to), err);
}

bool sqlite_replace_table(struct txn *txn, const struct table_def *table,
                          const struct table_def *rebuilt, struct lade_error *err)
{
    static const char additions_sql[] =
        "SELECT sql FROM sqlite_schema WHERE type IN ('index', 'trigger') AND sql IS NOT NULL "
        "AND tbl_name = ?1 COLLATE NOCASE AND name NOT GLOB 'lade_key_*'";
    struct connection *connection = connection_of(txn);
    struct arena arena = { 0 };
    struct names additions = { 0 }; /* what other programs have put on the table */
    bool ok = check_unreferenced(connection, table->name, &arena, err) &&
              sql_strings(connection, additions_sql, WITH(table->name), &arena, &additions, err) &&
              run_on_table(connection, "DROP TABLE", table->name, err) &&
              rename_table(connection, rebuilt->name, table->name, &arena, err) &&
              forget_table(connection, rebuilt->name, err) &&
              tombstones_convert(connection, table, rebuilt, err);

    for (size_t i = 0; ok && i < additions.count; i++)
        ok = sql_run(connection, additions.items[i], NULL, err) ||
             error_hint(err, "Drop this first: %s", additions.items[i]);
    arena_free(&arena);
    return ok;
}
