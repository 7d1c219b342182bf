#include "targets/sqlite/copying.h"

#include <math.h>

#include "base/utf8.h"
#include "targets/sqlite/cell.h"
#include "targets/sqlite/indexes.h"

/* What the values of a column have shown, each of which rules out a type. */
struct findings {
    bool has_misfit; /* of its declared type */
    bool has_no_number, has_no_text;
};

static void note_value(struct findings *found, sqlite3_value *stored, const struct type *type,
                       struct arena *arena)
{
    const int kind = sqlite3_value_type(stored);
    struct value value;

    if (kind == SQLITE_NULL)
        return;
    if (kind == SQLITE_FLOAT)
        found->has_no_number |= !isfinite(sqlite3_value_double(stored));
    if (kind == SQLITE_TEXT || kind == SQLITE_BLOB) {
        const struct text bytes = stored_bytes(stored);

        found->has_no_number = true;
        found->has_no_text |= !utf8_is_valid(bytes) ||
                              (kind == SQLITE_BLOB && memchr(bytes.bytes, '\0', bytes.length));
    }
    if (!found->has_misfit && !type_is_string(type) && !type_is_binary(type))
        found->has_misfit = !value_of_stored(arena, stored, type, &value);
}

static const struct type *type_for(const struct findings *found, const struct type *declared)
{
    if (!found->has_misfit && !type_is_string(declared))
        return declared;
    if (found->has_no_text)
        return type_varbinary(TEXT_FORM_FOREIGN);
    return found->has_no_number || !type_is_numeric(declared) ? type_of(TYPE_STRING)
                                                              : type_of(TYPE_NUMBER);
}

static bool widen_types(struct connection *connection, struct table_def *table, struct arena *arena,
                        struct lade_error *err)
{
    struct column_def *columns = table->columns.items;
    struct findings *findings = ARENA_ARRAY(arena, struct findings, table->columns.count);
    struct names names = { 0 };
    struct arena scratch = { 0 };
    sqlite3_stmt *row = NULL;
    bool found;

    for (size_t i = 0; i < table->columns.count; i++)
        *LIST_PUSH(arena, &names) = columns[i].name;
    const char *sql =
        arena_printf(arena, "SELECT %s FROM %s", sql_quote_list(&sqlite_dialect, "", &names, arena),
                     sql_name(arena, table->name));
    bool ok = sql_prepare(connection, sql, NULL, &row, err);

    while (ok && (ok = sql_step(connection, row, &found, err)) && found) {
        for (size_t i = 0; i < table->columns.count; i++)
            note_value(&findings[i], sqlite3_column_value(row, (int)i), columns[i].type, &scratch);
        if (scratch.size > MiB)
            arena_free(&scratch);
    }
    sqlite3_finalize(row);
    arena_free(&scratch);
    for (size_t i = 0; ok && i < table->columns.count; i++)
        if (columns[i].declared)
            columns[i].type = type_for(&findings[i], columns[i].type);
    return ok;
}

/* Only a rowid, or a key that says so, is kept from NULL. */
static bool settle_key(struct connection *connection, struct table_def *table, struct arena *arena,
                       struct lade_error *err)
{
    for (size_t i = 0; i < table->columns.count; i++) {
        struct column_def *column = &table->columns.items[i];
        int64_t has_null = false;

        if (!column->is_key || column->not_null)
            continue;
        const char *sql = arena_printf(arena, "SELECT 1 FROM %s WHERE %s IS NULL",
                                       sql_name(arena, table->name), sql_name(arena, column->name));

        if (!sql_integer(connection, sql, NULL, &has_null, err))
            return false;
        column->not_null = !has_null;
    }
    return true;
}

bool sqlite_survey(struct target *target, struct table_def *table, bool widens,
                   const struct cancel *cancel, struct lade_error *err)
{
    struct connection *connection = connection_of_target(target);
    const struct cancel *usual = connection->cancel;
    struct arena arena = { 0 };

    connection->cancel = cancel;
    bool ok = settle_key(connection, table, &arena, err) &&
              (!widens || widen_types(connection, table, &arena, err));

    connection->cancel = usual;
    arena_free(&arena);
    return ok;
}

/* No pragma lists these, so they are only spotted in the table's text. */
#define MENTIONS(word) "upper(sql) GLOB '*[^A-Z0-9_\"`[]" word "[^A-Z0-9_\"`]*'"

static const char uncarried_sql[] =
    "WITH own AS (SELECT sql FROM sqlite_schema WHERE type = 'table' AND name = ?1) "
    "SELECT format('foreign key to \"%s\"', \"table\") FROM pragma_foreign_key_list(?1) "
    "UNION SELECT format('%s of column \"%s\"', iif(hidden > 1, 'generated expression', 'default'),"
    "  name) FROM pragma_table_xinfo(?1) WHERE hidden > 1 OR dflt_value IS NOT NULL "
    "UNION SELECT format('trigger \"%s\"', name) FROM sqlite_schema "
    "  WHERE type = 'trigger' AND tbl_name = ?1 COLLATE NOCASE "
    "UNION SELECT format('%s index \"%s\"', iif(partial, 'partial', 'expression'), name) "
    "  FROM pragma_index_list(?1) AS list "
    "  WHERE name NOT GLOB 'lade_key_*' AND (partial OR " HAS_EXPRESSION ") "
    "UNION SELECT 'checks' FROM own WHERE " MENTIONS(
        "CHECK") " "
                 "UNION SELECT 'collations' FROM own WHERE " MENTIONS(
                     "COLLATE") " "
                                "UNION SELECT 'AUTOINCREMENT' FROM own WHERE " MENTIONS(
                                    "AUTOINCREMENT") " "
                                                     "UNION SELECT 'the module of the virtual "
                                                     "table' FROM own WHERE sql LIKE 'CREATE "
                                                     "VIRTUAL%'";

bool sqlite_list_uncarried(struct target *target, const struct table_def *table,
                           struct arena *arena, struct names *out, struct lade_error *err)
{
    return sql_strings(connection_of_target(target), uncarried_sql, WITH(table->name), arena, out,
                       err);
}

/* ANY keeps each value as it is only in a STRICT table. Elsewhere a column without a type does. */
bool sqlite_choose_type(struct target *target, const struct column_origin *origin,
                        struct arena *arena, struct column_def *copy, struct lade_error *err)
{
    (void)target, (void)origin, (void)arena, (void)err;
    if (copy->declared && text_is(text_of(copy->declared), "ANY") && !copy->storable)
        copy->declared = "";
    return true;
}
