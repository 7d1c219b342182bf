/* Creates, locks and drops the user's tables. */
#include "targets/postgres/dependents.h"
#include "targets/postgres/replica_identity.h"
#include "targets/postgres/types.h"

static bool run_on_table(struct schema *schema, const char *before, const char *table,
                         const char *after, struct lade_error *err)
{
    struct arena arena = { 0 };
    bool ok = schema_run_verbatim(
        schema,
        arena_printf(&arena, "%s %s %s", before, schema_qualify(schema, table, &arena), after),
        NONE, NULL, err);

    arena_free(&arena);
    return ok;
}

/* Neither lock keeps readers out. LOCK TABLE takes no foreign table, whose own server locks. */
bool postgres_hold_table(struct txn *txn, const struct table_def *table, bool alone,
                         struct lade_error *err)
{
    static const char is_remote_sql[] =
        "SELECT FROM pg_foreign_table WHERE ftrelid = to_regclass($1)";
    struct schema *schema = schema_of(txn);
    struct arena arena = { 0 };
    PGresult *remote = NULL;
    bool ok = !table->foreign ||
              schema_query(schema, is_remote_sql, PASS(schema_qualify(schema, table->name, &arena)),
                           &remote, err);
    bool is_remote = PQntuples(remote);

    PQclear(remote);
    arena_free(&arena);
    if (!ok || is_remote)
        return ok;
    return run_on_table(schema, "LOCK TABLE", table->name,
                        alone ? "IN SHARE ROW EXCLUSIVE MODE" : "IN ROW EXCLUSIVE MODE", err) ||
           hint_grants(schema, table->name, err);
}

static bool forget_table(struct txn *txn, const char *name, struct lade_error *err)
{
    static const char forget[] = "WITH a AS (DELETE FROM @lade_positions WHERE table_name = $1),"
                                 " b AS (DELETE FROM @lade_tombstones WHERE table_name = $1),"
                                 " c AS (DELETE FROM @lade_files WHERE table_name = $1) DELETE "
                                 "FROM @lade_tables WHERE name = $1";

    return schema_query(schema_of(txn), forget, PASS(name), NULL, err);
}

bool postgres_store_definition(struct schema *schema, const char *table, const char *definition,
                               struct lade_error *err)
{
    return schema_query(
        schema,
        "INSERT INTO @lade_tables VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET definition = $2",
        PASS(table, definition), NULL, err);
}

bool has_primary_key(const struct table_def *table)
{
    for (size_t i = 0; i < table->keys.count; i++)
        if (!table->columns.items[table_find_column(table, table->keys.items[i])].not_null)
            return false;
    return table->model != MODEL_DUPLICATE;
}

const char *key_constraint_of(const struct table_def *table, struct arena *arena)
{
    struct buffer sql = { 0 };

    buffer_add_string(&sql, has_primary_key(table) ? "PRIMARY KEY" : "UNIQUE NULLS NOT DISTINCT");
    for (size_t i = 0; i < table->keys.count; i++) {
        const char *name =
            table->columns.items[table_find_column(table, table->keys.items[i])].name;

        buffer_printf(&sql, "%s%s", i ? ", " : " (", quoted_name(arena, name));
    }
    buffer_add_char(&sql, ')');
    return buffer_finish(&sql, arena).bytes;
}

const char *range_checks_of(const struct table_def *table, const char *lead, struct arena *arena)
{
    struct buffer sql = { 0 };

    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column_def *column = &table->columns.items[i];
        const char *bound =
            column->type->kind == TYPE_TINYINT ? "128" : "170141183460469231731687303715884105728";

        if (column->merge == MERGE_SUM &&
            (column->type->kind == TYPE_TINYINT || column->type->kind == TYPE_LARGEINT))
            buffer_printf(&sql,
                          "%s%sCONSTRAINT \"lade: the sum in column %zu is out of range\" CHECK "
                          "(%s BETWEEN -%s AND %s - 1)",
                          sql.length ? ", " : "", lead, i + 1, quoted_name(arena, column->name),
                          bound, bound);
    }
    return buffer_finish(&sql, arena).bytes;
}

static bool check_names(const struct table_def *table, struct lade_error *err)
{
    for (size_t i = 0; i < table->columns.count; i++)
        if (!check_name(table->columns.items[i].name, err))
            return false;
    return check_name(table->name, err);
}

bool postgres_create_table(struct txn *txn, const struct table_def *table, const char *definition,
                           struct lade_error *err)
{
    struct arena arena = { 0 };
    struct buffer columns = { 0 };

    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column_def *column = &table->columns.items[i];

        buffer_printf(&columns, "%s%s %s%s", i ? ", " : "(", quoted_name(&arena, column->name),
                      declaration_of(column->type, &arena), column->not_null ? " NOT NULL" : "");
    }
    const char *checks = range_checks_of(table, "", &arena);

    if (*checks)
        buffer_printf(&columns, ", %s", checks);
    if (table->model != MODEL_DUPLICATE)
        buffer_printf(&columns, ", %s", key_constraint_of(table, &arena));
    buffer_add_char(&columns, ')');
    /* Another program may have dropped a table of this name, and left its records behind. */
    bool ok =
        check_names(table, err) &&
        run_on_table(schema_of(txn), "CREATE TABLE", table->name, buffer_string(&columns), err) &&
        replica_identity_give(schema_of(txn), table, err) && forget_table(txn, table->name, err) &&
        postgres_store_definition(schema_of(txn), table->name, definition, err);

    buffer_free(&columns);
    arena_free(&arena);
    return ok;
}

bool postgres_drop_table(struct txn *txn, const struct table_def *table, struct lade_error *err)
{
    return check_droppable(schema_of(txn), table, err) &&
           run_on_table(schema_of(txn), "DROP TABLE", table->name, "", err) &&
           forget_table(txn, table->name, err);
}
