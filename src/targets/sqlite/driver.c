#include "targets/sqlite/driver.h"

#include <assert.h>

#include "base/utf8.h"
#include "targets/sql/records.h"

static bool is_integer(enum sql_type type)
{
    return type == SQL_INTEGER || type == SQL_BOOLEAN;
}

static void bind_values(sqlite3_stmt *statement, const struct sql_value *values, size_t count)
{
    assert((int)count == sqlite3_bind_parameter_count(statement));
    for (size_t i = 0; i < count; i++) {
        if (is_integer(values[i].type))
            sqlite3_bind_int64(statement, (int)i + 1, values[i].integer);
        else
            sqlite3_bind_text(statement, (int)i + 1, values[i].string, -1, SQLITE_STATIC);
    }
}

static bool visit_row(sqlite3_stmt *prepared, const struct sql_statement *statement)
{
    struct sql_value row[SQL_MOST_COLUMNS] = { 0 };
    const int count = sqlite3_column_count(prepared);

    assert(count <= SQL_MOST_COLUMNS);
    for (int i = 0; i < count; i++) {
        if (sqlite3_column_type(prepared, i) == SQLITE_INTEGER)
            row[i] =
                (struct sql_value){ SQL_INTEGER, .integer = sqlite3_column_int64(prepared, i) };
        else
            row[i] = (struct sql_value){ SQL_TEXT,
                                         .string = (const char *)sqlite3_column_text(prepared, i) };
    }
    return statement->visit(statement->context, row);
}

/* A file has one schema, so the names of tables need nothing before them. */
static bool prepare(struct connection *connection, const char *text, sqlite3_stmt **out,
                    struct lade_error *err)
{
    struct buffer sql = { 0 };

    for (const char *at = text; *at; at++)
        if (*at != '@')
            buffer_add_char(&sql, *at);
    bool ok = sql_prepare(connection, buffer_string(&sql), NULL, out, err);

    buffer_free(&sql);
    return ok;
}

static bool run(struct sql_target *target, const struct sql_statement *statement,
                struct lade_error *err)
{
    struct connection *connection = connection_of_target(&target->base);
    sqlite3_stmt *prepared;
    bool ok, has_row;

    if (!prepare(connection, statement->text, &prepared, err))
        return false;
    bind_values(prepared, statement->parameters.items, statement->parameters.count);
    do
        ok = sql_step(connection, prepared, &has_row, err);
    while (has_row && statement->visit && visit_row(prepared, statement));
    if (ok && statement->changed)
        *statement->changed = (uint64_t)sqlite3_changes(connection->db);
    sqlite3_finalize(prepared);
    return ok;
}

/* A UTF-16 database would respell such a name, and the file would be new at every run. */
static bool check_file_name(struct connection *connection, const char *name, struct lade_error *err)
{
    bool is_utf8;

    if (utf8_is_valid(text_of(name)))
        return true;
    if (!connection_is_utf8(connection, &is_utf8, err))
        return false;
    if (is_utf8)
        return true;
    error_set(err, ERROR_DATA,
              "the name of file \"%s\" is not UTF-8, so a UTF-16 database cannot record it",
              text_preview(text_of(name)).string);
    return error_hint(err, "Rename the file.");
}

static bool upsert(struct sql_target *target, const struct sql_table *table,
                   struct sql_values cells, struct lade_error *err)
{
    struct connection *connection = connection_of_target(&target->base);
    struct buffer sql = { 0 };
    sqlite3_stmt *replace = NULL;

    for (size_t i = 0; i < cells.count; i++)
        if (cells.items[i].type == SQL_BYTES &&
            !check_file_name(connection, cells.items[i].string, err))
            return false;
    buffer_printf(&sql, "REPLACE INTO %s (", table->name);
    for (size_t i = 0; i < table->column_count; i++)
        buffer_printf(&sql, "%s%s", i ? ", " : "", table->columns[i].name);
    buffer_add_string(&sql, ") VALUES (");
    for (size_t i = 0; i < table->column_count; i++)
        buffer_add_string(&sql, i ? ", ?" : "?");
    buffer_add_char(&sql, ')');
    bool ok = sql_prepare(connection, buffer_string(&sql), NULL, &replace, err);

    for (size_t at = 0; ok && at < cells.count; at += table->column_count) {
        bind_values(replace, cells.items + at, table->column_count);
        ok = sql_apply(connection, replace, err);
    }
    sqlite3_finalize(replace);
    buffer_free(&sql);
    return ok;
}

static bool has_table(struct sql_target *target, const char *name, bool *out,
                      struct lade_error *err)
{
    return connection_has_table(connection_of_target(&target->base), name, out, err);
}

const struct sql_driver sqlite_driver = {
    .type_names = {
        [SQL_TEXT] = "TEXT",
        [SQL_TABLE_NAME] = "TEXT COLLATE NOCASE",
        [SQL_BYTES] = "TEXT",
        [SQL_INTEGER] = "INTEGER",
        [SQL_BOOLEAN] = "INTEGER",
        [SQL_ROW_KEY] = "TEXT",
    },
    .version_column = "INTEGER NOT NULL",
    .table_options = " WITHOUT ROWID",
    .skip_duplicate = "ON CONFLICT DO NOTHING",
    .sorts_bytewise = false, /* not in a UTF-16 database */
    .run = run,
    .upsert = upsert,
    .has_table = has_table,
};

static bool check_format(struct sql_target *target, bool *is_present, struct lade_error *err)
{
    const char *path = connection_path(connection_of_target(&target->base));

    if (!has_table(target, "lade_format", is_present, err))
        return false;
    if (!*is_present)
        return true;
    return sql_records_check_format(target, "the database", path, err);
}

bool records_check(struct sql_target *target, struct lade_error *err)
{
    bool is_present;

    return check_format(target, &is_present, err);
}

bool records_prepare(struct sql_target *target, struct lade_error *err)
{
    struct arena arena = { 0 };
    bool is_present, ok = true;

    if (!check_format(target, &is_present, err))
        return false;
    if (is_present && target->format == SQL_FORMAT_VERSION)
        return true;
    const struct names ddl = is_present ? sql_records_upgrade(target->driver, &arena)
                                        : sql_records_ddl(target->driver, &arena);

    for (size_t i = 0; ok && i < ddl.count; i++)
        ok = run(target, &(struct sql_statement){ .text = ddl.items[i] }, err);
    arena_free(&arena);
    return ok;
}
