/* PostgreSQL as a driver of targets/sql, and the creation of the lade_* tables in a schema. */
#include <assert.h>
#include <stdio.h>

#include "targets/postgres/schema.h"
#include "targets/sql/records.h"

#define NO_RIGHT "42501"
#define PAGE_ROWS 5000

/* The server's own numbers for its types. */
enum { BOOLEAN_OID = 16, BYTEA_OID = 17, BIGINT_OID = 20, INTEGER_OID = 23 };

/* As the server reads a parameter. NULL stays NULL. */
static const char *text_form(const struct sql_value *value, struct arena *arena)
{
    struct buffer hex = { 0 };

    if (value->type == SQL_INTEGER || value->type == SQL_BOOLEAN)
        return arena_digits(arena, value->integer);
    if (value->type != SQL_BYTES || !value->string)
        return value->string;
    buffer_add_string(&hex, "\\x");
    buffer_add_hex(&hex, value->string, strlen(value->string));
    return buffer_finish(&hex, arena).bytes;
}

static struct sql_value value_at(const PGresult *result, int row, int column, struct arena *arena)
{
    const char *string = cell_string(result, row, column);
    const Oid type = PQftype(result, column);
    size_t length;

    if (type == BOOLEAN_OID || type == BIGINT_OID || type == INTEGER_OID)
        return (struct sql_value){ SQL_INTEGER, .integer = cell_number(result, row, column) };
    if (type != BYTEA_OID || !string)
        return (struct sql_value){ SQL_TEXT, .string = string };
    unsigned char *bytes = PQunescapeBytea((const unsigned char *)string, &length);

    string = arena_text(arena, (struct text){ (char *)bytes, length }).bytes;
    PQfreemem(bytes);
    return (struct sql_value){ SQL_BYTES, .string = string };
}

static void visit_rows(const PGresult *result, const struct sql_statement *statement,
                       struct arena *arena)
{
    struct sql_value cells[SQL_MOST_COLUMNS] = { 0 };

    assert(PQnfields(result) <= SQL_MOST_COLUMNS);
    for (int row = 0; row < PQntuples(result); row++) {
        for (int column = 0; column < PQnfields(result); column++)
            cells[column] = value_at(result, row, column, arena);
        if (!statement->visit(statement->context, cells))
            return;
    }
}

static bool run(struct sql_target *target, const struct sql_statement *statement,
                struct lade_error *err)
{
    const struct sql_values *values = &statement->parameters;
    struct arena arena = { 0 };
    const char **texts = ARENA_ARRAY(&arena, const char *, values->count);
    struct buffer sql = { 0 };
    PGresult *result = NULL;
    int count = 0;

    for (const char *at = statement->text; *at; at++) {
        if (*at == '?')
            buffer_printf(&sql, "$%d", ++count);
        else
            buffer_add_char(&sql, *at);
    }
    assert(count == (int)values->count);
    for (size_t i = 0; i < values->count; i++)
        texts[i] = text_form(&values->items[i], &arena);
    bool ok = schema_query((struct schema *)target, buffer_string(&sql),
                           (struct parameters){ texts, .count = count }, &result, err);

    if (ok && statement->visit)
        visit_rows(result, statement, &arena);
    if (ok && statement->changed)
        *statement->changed = rows_affected(result);
    PQclear(result);
    buffer_free(&sql);
    arena_free(&arena);
    return ok;
}

/* Each column is one parameter, an array, so any number of rows take one short statement. */
static const char *upsert_statement(const struct sql_table *table, struct arena *arena)
{
    const struct sql_column *columns = table->columns;
    struct buffer sql = { 0 };

    buffer_printf(&sql, "INSERT INTO @%s (", table->name);
    for (size_t i = 0; i < table->column_count; i++)
        buffer_printf(&sql, "%s%s", i ? ", " : "", columns[i].name);
    buffer_add_string(&sql, ") SELECT * FROM unnest(");
    for (size_t i = 0; i < table->column_count; i++)
        buffer_printf(&sql, "%s$%zu::%s[]", i ? ", " : "", i + 1,
                      postgres_driver.type_names[columns[i].type]);
    buffer_add_string(&sql, ") ON CONFLICT (");
    for (size_t i = 0; i < table->key_count; i++)
        buffer_printf(&sql, "%s%s", i ? ", " : "", columns[i].name);
    buffer_add_string(&sql, ") DO UPDATE SET ");
    for (size_t i = table->key_count; i < table->column_count; i++)
        buffer_printf(&sql, "%s%s = excluded.%s", i > table->key_count ? ", " : "", columns[i].name,
                      columns[i].name);
    return buffer_finish(&sql, arena).bytes;
}

static bool upsert(struct sql_target *target, const struct sql_table *table,
                   struct sql_values cells, struct lade_error *err)
{
    const char *arrays[SQL_MOST_COLUMNS];
    struct arena arena = { 0 };

    assert(table->column_count <= SQL_MOST_COLUMNS);
    for (size_t column = 0; column < table->column_count; column++) {
        struct buffer array = { 0 };

        for (size_t i = column; i < cells.count; i += table->column_count)
            array_add(&array, text_form(&cells.items[i], &arena));
        arrays[column] = array_finish(&array, &arena);
    }
    bool ok =
        schema_query((struct schema *)target, upsert_statement(table, &arena),
                     (struct parameters){ arrays, .count = (int)table->column_count }, NULL, err);

    arena_free(&arena);
    return ok;
}

/* The tables are created together, so one look, which is remembered, answers for all. */
static bool has_table(struct sql_target *target, const char *name, bool *out,
                      struct lade_error *err)
{
    struct schema *schema = (struct schema *)target;

    (void)name;
    if (!records_look(schema, err))
        return false;
    *out = schema->has_records;
    return true;
}

static bool lock(struct sql_target *target, const char *name, struct lade_error *err)
{
    struct schema *schema = (struct schema *)target;

    return schema_query(
        schema, "SELECT pg_advisory_xact_lock(hashtextextended('lade ' || $1 || '.' || $2, 0))",
        PASS(schema->name, name), NULL, err);
}

const struct sql_driver postgres_driver = {
    .type_names = {
        [SQL_TEXT] = "text",
        [SQL_TABLE_NAME] = "text",
        [SQL_BYTES] = "bytea",
        [SQL_INTEGER] = "bigint",
        [SQL_BOOLEAN] = "boolean",
        [SQL_ROW_KEY] = "text[]",
    },
    .version_column = "integer PRIMARY KEY",
    .table_options = "",
    .skip_duplicate = "ON CONFLICT DO NOTHING",
    .sorts_bytewise = true,
    .page_rows = PAGE_ROWS,
    .run = run,
    .upsert = upsert,
    .has_table = has_table,
    .lock = lock,
};

bool records_look(struct schema *schema, struct lade_error *err)
{
    static const char look[] = "SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "
                               "WHERE nspname = $1 AND relname = 'lade_format'"
                               " AND (NOT $2::boolean OR has_table_privilege(c.oid, 'SELECT'))";
    PGresult *result;

    if (schema->has_records)
        return true;
    if (!schema_query(schema, look, PASS(schema->name, schema->is_source ? "true" : "false"),
                      &result, err))
        return false;
    bool exists = PQntuples(result);

    PQclear(result);
    if (!exists)
        return true;
    if (!sql_records_check_format(&schema->base, "schema", schema->name, err))
        return false;
    schema->has_records = true;
    return true;
}

/* One text, which the server runs in one round trip. */
static const char *script_of(struct names ddl, struct arena *arena)
{
    struct buffer script = { 0 };

    for (size_t i = 0; i < ddl.count; i++)
        buffer_printf(&script, "%s;\n", ddl.items[i]);
    return buffer_finish(&script, arena).bytes;
}

static void add_record_tables(const struct schema *schema, struct buffer *sql, struct arena *arena)
{
    const struct names tables = sql_records_tables(arena);

    for (size_t i = 0; i < tables.count; i++) {
        buffer_add_string(sql, i ? ", " : "");
        schema_expand(schema, tables.items[i], sql);
    }
}

bool hint_grants(struct schema *schema, const char *table, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct buffer sql = { 0 };

    if (!schema->link.server || strcmp(schema->link.state, NO_RIGHT) != 0)
        return false;
    const char *role = quoted_name(&arena, PQuser(schema->link.server));

    if (!schema->has_records && schema->link.in_transaction) {
        buffer_printf(&sql, "CREATE SCHEMA IF NOT EXISTS %s;\n", schema->quoted);
        schema_expand(schema, script_of(sql_records_ddl(&postgres_driver, &arena), &arena), &sql);
    }
    buffer_printf(&sql, "GRANT USAGE ON SCHEMA %s TO %s;\nGRANT SELECT, INSERT, UPDATE, DELETE ON ",
                  schema->quoted, role);
    if (table)
        buffer_add_string(&sql, schema_qualify(schema, table, &arena));
    else
        add_record_tables(schema, &sql, &arena);
    buffer_printf(&sql, " TO %s;\n", role);
    snprintf(err->excerpt, sizeof err->excerpt, "%s", buffer_string(&sql));
    buffer_free(&sql);
    arena_free(&arena);
    return error_hint(err, "Ask an administrator of the server to run the SQL above.%s",
                      table ? " To add rows, INSERT is enough." : "");
}

/* CREATE SCHEMA IF NOT EXISTS would demand the right to create one that is there. */
static bool create_schema_if_absent(struct schema *schema, struct lade_error *err)
{
    struct arena arena = { 0 };
    const char *found;
    bool ok = link_string(&schema->link, "SELECT 1 FROM pg_namespace WHERE nspname = $1",
                          PASS(schema->name), &arena, &found, err) &&
              (found ||
               link_run(&schema->link, arena_printf(&arena, "CREATE SCHEMA %s", schema->quoted),
                        NONE, err) ||
               hint_grants(schema, NULL, err));

    arena_free(&arena);
    return ok;
}

static bool create_tables(struct schema *schema, struct arena *arena, struct lade_error *err)
{
    const struct names ddl = sql_records_ddl(&postgres_driver, arena);

    if (!create_schema_if_absent(schema, err))
        return false;
    return schema_query(schema, script_of(ddl, arena), NONE, NULL, err);
}

/*
 * A lade that knows only format 1 looks at the version once, when it connects. If it is connected
 * already, it would miss a mark that has left the ledger, and sync every row again. The constraint
 * fails that SYNC.
 */
static bool upgrade_tables(struct schema *schema, struct arena *arena, struct lade_error *err)
{
    struct names ddl = sql_records_upgrade(&postgres_driver, arena);

    *LIST_PUSH(arena, &ddl) = "ALTER TABLE @lade_files ADD CONSTRAINT sync_needs_a_newer_lade"
                              " CHECK (url NOT LIKE '" SYNC_POSITIONS "%') NOT VALID";
    return schema_query(schema, script_of(ddl, arena), NONE, NULL, err);
}

static bool change_tables(struct schema *schema, const struct cancel *cancel, struct arena *arena,
                          struct lade_error *err)
{
    if (!link_begin(&schema->link, LINK_WRITES, cancel, err))
        return false;
    /* Another process may be at it too, so look again once it is done. */
    if (!lock(&schema->base, "", err))
        return false;
    schema->has_records = false;
    if (!records_look(schema, err))
        return false;
    if (schema->has_records && schema->base.format == SQL_FORMAT_VERSION)
        return true;
    if (!(schema->has_records ? upgrade_tables : create_tables)(schema, arena, err))
        return false;
    if (!link_run(&schema->link, "COMMIT", NONE, err))
        return false;
    schema->has_records = true;
    schema->base.format = SQL_FORMAT_VERSION;
    return true;
}

/* ALTER TABLE is for the owner alone. Other roles go on with the format that is there. */
static bool check_may_upgrade(struct schema *schema, struct arena *arena, struct lade_error *err)
{
    static const char foreign[] =
        "SELECT relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace"
        " WHERE nspname = $1 AND relname IN ('lade_format', 'lade_files', 'lade_positions')"
        " AND NOT pg_has_role(relowner, 'USAGE')";
    const char *found;

    if (!link_string(&schema->link, foreign, PASS(schema->name), arena, &found, err))
        return false;
    schema->may_not_upgrade = found != NULL;
    return true;
}

bool records_create(struct schema *schema, const struct cancel *cancel, struct lade_error *err)
{
    struct arena arena = { 0 };

    if (!records_look(schema, err))
        return false;
    if (schema->may_not_upgrade ||
        (schema->has_records && schema->base.format == SQL_FORMAT_VERSION))
        return true;
    bool ok = !schema->has_records || check_may_upgrade(schema, &arena, err);

    if (ok && !schema->may_not_upgrade) {
        ok = change_tables(schema, cancel, &arena, err);
        link_end(&schema->link);
    }
    arena_free(&arena);
    return ok;
}
