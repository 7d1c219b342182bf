#include "targets/sqlite/foreign.h"

#include <stdio.h>

#include "targets/sqlite/indexes.h"

/* For NUMERIC without digits: room for any INTEGER, and for a REAL of everyday size. */
#define BARE_NUMERIC_SCALE 18

struct column_form {
    const struct type *type;
    enum storage storage;
};

static bool mentions(const char *declared, const char *word)
{
    return strcasestr(declared, word) != NULL;
}

static struct column_form plain_form(const struct type *type)
{
    return (struct column_form){ type, storage_of_type(type) };
}

static struct column_form decimal_form(struct arena *arena, int precision, int scale)
{
    if (precision < 1 || precision > MAX_DECIMAL_DIGITS || scale < 0 || scale > precision) {
        precision = MAX_DECIMAL_DIGITS;
        scale = BARE_NUMERIC_SCALE;
    }

    struct column_form form = plain_form(type_decimal(arena, precision, scale));

    if (form.storage != STORE_SHORT_DECIMAL)
        form.storage = STORE_LONG_DECIMAL;
    return form;
}

static struct column_form time_form(const char *declared, int digits)
{
    bool has_digits = digits >= 0 && digits <= MAX_DATETIME_SCALE;
    int scale = has_digits ? digits : MAX_DATETIME_SCALE;

    if (mentions(declared, "TIMESTAMPTZ") || mentions(declared, "WITH TIME ZONE"))
        return (struct column_form){ type_timestamptz(scale, TEXT_FORM_FOREIGN),
                                     has_digits ? STORE_BARE_DATETIME : STORE_BRIEF_DATETIME };
    return (struct column_form){ type_datetime(scale),
                                 has_digits ? STORE_PRINTED : STORE_BRIEF_DATETIME };
}

/* Of a name that gives a column NUMERIC affinity, as all do that SQLite does not know. */
static struct column_form numeric_form(struct arena *arena, const char *declared)
{
    int first = -1, second = 0;

    sscanf(strchrnul(declared, '('), "( %4d , %4d", &first, &second);
    if (mentions(declared, "BOOL"))
        return plain_form(type_of(TYPE_BOOLEAN));
    if (mentions(declared, "DATETIME") || mentions(declared, "TIMESTAMP"))
        return time_form(declared, first);
    if (text_is(text_of(declared), "DATE"))
        return plain_form(type_of(TYPE_DATE));
    if (mentions(declared, "DEC") || mentions(declared, "NUM") || mentions(declared, "MONEY"))
        return decimal_form(arena, first, second);
    return (struct column_form){ type_of(TYPE_STRING), STORE_NUMERIC_TEXT };
}

/* The tests are SQLite's own for a column's affinity, in its order. It enforces no lengths. */
static struct column_form form_of_declaration(struct arena *arena, const char *declared,
                                              bool strict)
{
    if (mentions(declared, "INT"))
        return plain_form(type_of(TYPE_BIGINT));
    if (mentions(declared, "CHAR") || mentions(declared, "CLOB") || mentions(declared, "TEXT"))
        return plain_form(type_of(TYPE_STRING));
    if (mentions(declared, "BLOB"))
        return plain_form(type_varbinary(TEXT_FORM_FOREIGN));
    if (!*declared || (strict && mentions(declared, "ANY")))
        return plain_form(type_of(TYPE_STRING));
    if (mentions(declared, "REAL") || mentions(declared, "FLOA") || mentions(declared, "DOUB"))
        return plain_form(type_of(TYPE_DOUBLE));
    return numeric_form(arena, declared);
}

const struct type *foreign_type(const char *declared, struct arena *arena)
{
    return form_of_declaration(arena, declared, false).type;
}

enum storage storage_of_column(const struct column_def *column)
{
    /* It matters only for ANY, which elsewhere has NUMERIC affinity and so cannot store all text.
     */
    const bool is_strict = !column->storable;
    struct arena arena = { 0 };
    enum storage storage = column->declared
                               ? form_of_declaration(&arena, column->declared, is_strict).storage
                               : storage_of_type(column->type);

    arena_free(&arena);
    return storage;
}

static bool is_strict(struct connection *connection, const char *table, bool *out,
                      struct lade_error *err)
{
    int64_t strict = false;
    bool ok = sql_integer(connection, "SELECT strict FROM pragma_table_list(?1)", WITH(table),
                          &strict, err);

    *out = strict;
    return ok;
}

bool foreign_storage(struct connection *connection, const struct table_def *table,
                     const struct column_def *column, enum storage *out, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct names declared = { 0 };
    bool strict;
    bool ok = is_strict(connection, table->name, &strict, err) &&
              sql_strings(connection, "SELECT type FROM pragma_table_xinfo(?1) WHERE name = ?2",
                          WITH(table->name, column->name), &arena, &declared, err);

    if (ok) {
        struct column_form form =
            form_of_declaration(&arena, declared.count ? declared.items[0] : "", strict);

        *out = form.storage;
        if (!declared.count || !type_equal(form.type, column->type))
            ok =
                error_set(err, ERROR_REFUSED, "another program has changed column \"%s\" of \"%s\"",
                          column->name, table->name);
    }
    arena_free(&arena);
    return ok;
}

bool foreign_check_key_form(struct connection *connection, const struct table_def *table,
                            const struct column_def *column, enum storage storage,
                            struct lade_error *err)
{
    struct arena arena = { 0 };
    const char *key = sql_name(&arena, column->name), *from = sql_name(&arena, table->name);
    const char *ends_sql = arena_printf(
        &arena, "SELECT min(%s) FROM %s UNION ALL SELECT max(%s) FROM %s", key, from, key, from);
    sqlite3_stmt *ends = NULL, *compare = NULL;
    bool found, is_same = true;
    bool ok = sql_prepare(connection, ends_sql, NULL, &ends, err) &&
              sql_prepare(connection, "SELECT 1 WHERE ?1 IS ?2", NULL, &compare, err);

    while (ok && (ok = sql_step(connection, ends, &found, err)) && found) {
        struct value value;

        sqlite3_bind_value(compare, 1, sqlite3_column_value(ends, 0));
        if (!value_of_stored(&arena, sqlite3_column_value(ends, 0), column->type, &value))
            continue;
        const struct cell ours = cell_of_value(&arena, storage, column->type, &value);

        cell_bind(compare, 2, &ours);
        ok = sql_step(connection, compare, &is_same, err);
        sqlite3_reset(compare);
        if (ok && !is_same) {
            error_set(err, ERROR_REFUSED,
                      "key column \"%s\" of \"%s\" holds \"%s\" in another form than lade writes, "
                      "so stored keys would not be found",
                      column->name, table->name,
                      text_preview(text_of(sql_column_string(ends, 0, &arena))).string);
            ok = error_hint(err, "Load a table whose key is declared TEXT, and give lade the keys "
                                 "as text in that form.");
        }
    }
    sqlite3_finalize(ends);
    sqlite3_finalize(compare);
    arena_free(&arena);
    return ok;
}

/* A primary key without an index of its own is the rowid, which SQLite fills in for NULL. */
static const char columns_sql[] =
    "SELECT name, type, \"notnull\", dflt_value IS NOT NULL, pk > 0, hidden > 1, "
    "  pk > 0 AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk') "
    "FROM pragma_table_xinfo(?1) WHERE hidden != 1 ORDER BY cid";

static struct column_def describe_column(sqlite3_stmt *row, bool strict, struct arena *arena)
{
    bool not_null = sqlite3_column_int(row, 2), has_default = sqlite3_column_int(row, 3);
    bool generated = sqlite3_column_int(row, 5), is_rowid = sqlite3_column_int(row, 6);
    const char *declared = sql_column_string(row, 1, arena);
    struct column_form form = form_of_declaration(arena, declared, strict);
    bool risky = form.storage == STORE_LONG_DECIMAL || form.storage == STORE_NUMERIC_TEXT;

    return (struct column_def){
        .name = sql_column_string(row, 0, arena),
        .type = form.type,
        .declared = declared,
        .storable = risky ? survives_affinity : NULL,
        .not_null = not_null && !is_rowid,
        .is_key = sqlite3_column_int(row, 4),
        .default_kind = has_default || generated || is_rowid ? DEFAULT_BY_TARGET : DEFAULT_NONE,
        .generated = generated ? "NULL" : NULL, /* SQLite alone knows the expression */
    };
}

static bool describe_columns(struct connection *connection, struct table_def *table,
                             struct arena *arena, struct lade_error *err)
{
    sqlite3_stmt *row = NULL;
    bool strict, found;
    bool ok = is_strict(connection, table->name, &strict, err) &&
              sql_prepare(connection, columns_sql, WITH(table->name), &row, err);

    while (ok && (ok = sql_step(connection, row, &found, err)) && found)
        *LIST_PUSH(arena, &table->columns) = describe_column(row, strict, arena);
    sqlite3_finalize(row);
    return ok;
}

static const char keys_sql[] = "SELECT name FROM pragma_table_info(?1) WHERE pk > 0 ORDER BY pk";

/* No pragma lists CHECK constraints, so they are only spotted in the table's text. */
static const char constraints_sql[] =
    "SELECT 'PRIMARY KEY (' || group_concat(name, ', ') || ')' "
    "  FROM (SELECT name FROM pragma_table_info(?1) WHERE pk > 0 ORDER BY pk) GROUP BY '' "
    "UNION ALL SELECT 'UNIQUE (' || (SELECT group_concat(ifnull(name, 'an expression'), ', ') "
    "                                FROM pragma_index_info(list.name)) || ')' "
    "  FROM pragma_index_list(?1) AS list WHERE \"unique\" AND origin != 'pk' "
    "UNION ALL SELECT 'FOREIGN KEY (' || group_concat(\"from\", ', ') || ') REFERENCES ' || "
    "                 \"table\" FROM pragma_foreign_key_list(?1) GROUP BY id "
    "UNION ALL SELECT 'CHECK' FROM sqlite_schema "
    "  WHERE type = 'table' AND name = ?1 AND upper(sql) GLOB '*[^A-Z0-9_]CHECK[^A-Z0-9_]*' "
    "UNION ALL SELECT 'TRIGGER ' || name FROM sqlite_schema "
    "  WHERE type = 'trigger' AND tbl_name = ?1 COLLATE NOCASE";

bool foreign_describe(struct connection *connection, const char *name, struct arena *arena,
                      struct table_def **out, struct lade_error *err)
{
    struct table_def *table = ARENA_NEW(arena, struct table_def);

    table->name = name;
    table->foreign = true;
    if (!describe_columns(connection, table, arena, err) ||
        !sqlite_describe_indexes(connection, table, arena, err) ||
        !sql_strings(connection, keys_sql, WITH(name), arena, &table->keys, err) ||
        !sql_strings(connection, constraints_sql, WITH(name), arena, &table->target_constraints,
                     err))
        return false;
    table->model_written = table->keys.count > 0;
    table->model = table->keys.count ? MODEL_UNIQUE : MODEL_DUPLICATE;
    *out = table;
    return true;
}
