/* Creates, locks and drops the user's tables, with their keys and replica identities. */
#include "targets/postgres/custom_types.h"
#include "targets/postgres/dependents.h"
#include "targets/postgres/types.h"

const char *quoted_name(struct arena *arena, const char *name)
{
    return sql_quote(&postgres_dialect, name, arena);
}

/* With E, it means the same whatever standard_conforming_strings is. */
const char *quoted_string(struct arena *arena, const char *string)
{
    struct buffer escaped = { 0 }, sql = { 0 };

    buffer_add_escaped(&escaped, string, "\\");
    buffer_add_char(&sql, 'E');
    buffer_add_quoted(&sql, buffer_finish(&escaped, arena), '\'');
    return buffer_finish(&sql, arena).bytes;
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

    if (ok && !is_remote) {
        const char *lock = arena_printf(&arena, "LOCK TABLE %s IN %s MODE",
                                        schema_qualify(schema, table->name, &arena),
                                        alone ? "SHARE ROW EXCLUSIVE" : "ROW EXCLUSIVE");

        ok = schema_run_verbatim(schema, lock, NONE, NULL, err) ||
             hint_grants(schema, table->name, err);
    }
    PQclear(remote);
    arena_free(&arena);
    return ok;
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
        if (!table_key_column(table, i)->not_null)
            return false;
    return table->model != MODEL_DUPLICATE;
}

const char *key_constraint_of(const struct table_def *table, struct arena *arena)
{
    struct names names = { 0 };

    /* The key may spell a name in another case than its column does. */
    for (size_t i = 0; i < table->keys.count; i++)
        *LIST_PUSH(arena, &names) = table_key_column(table, i)->name;
    return arena_printf(arena, "%s (%s)",
                        has_primary_key(table) ? "PRIMARY KEY" : "UNIQUE NULLS NOT DISTINCT",
                        sql_quote_list(&postgres_dialect, "", &names, arena));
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

const char *column_definition(const struct column_def *column, struct arena *arena)
{
    return arena_printf(arena, "%s%s", declaration_of_column(column, arena),
                        column->not_null ? " NOT NULL" : "");
}

static const char *define_column(const struct table_def *table, const struct column_def *column,
                                 struct arena *arena)
{
    (void)table;
    return column_definition(column, arena);
}

static void add_constraints(const struct table_def *table, struct arena *arena, struct names *out)
{
    const char *checks = range_checks_of(table, "", arena);

    if (*checks)
        *LIST_PUSH(arena, out) = checks;
    if (table->model != MODEL_DUPLICATE)
        *LIST_PUSH(arena, out) = key_constraint_of(table, arena);
}

const struct sql_dialect postgres_dialect = {
    .quote = '"',
    .always = "true",
    .column_word = "",
    .list_start = "(",
    .list_separator = ", ",
    .list_end = ")",
    .define_column = define_column,
    .add_constraints = add_constraints,
};

static bool check_names(const struct table_def *table, struct lade_error *err)
{
    for (size_t i = 0; i < table->columns.count; i++)
        if (!check_name(table->columns.items[i].name, err))
            return false;
    return check_name(table->name, err);
}

static const char *replica_identity_sql(const struct schema *schema, const struct table_def *table,
                                        struct arena *arena)
{
    return sql_alter_table(schema_qualify(schema, table->name, arena), "REPLICA IDENTITY FULL",
                           arena);
}

bool replica_identity_give(struct schema *schema, const struct table_def *table,
                           struct lade_error *err)
{
    struct arena arena = { 0 };
    bool ok =
        has_primary_key(table) ||
        schema_run_verbatim(schema, replica_identity_sql(schema, table, &arena), NONE, NULL, err);

    arena_free(&arena);
    return ok;
}

bool replica_identity_ensure(struct schema *schema, const struct table_def *table,
                             struct lade_error *err)
{
    static const char lacks_sql[] =
        "SELECT 1 FROM pg_class c WHERE oid = $1::regclass AND relreplident = 'd'"
        " AND pg_get_replica_identity_index(oid) IS NULL"
        " AND EXISTS (SELECT FROM pg_publication, pg_get_publication_tables(pubname::text)"
        " WHERE (pubupdate OR pubdelete) AND relid = c.oid)";
    struct arena arena = { 0 };
    const char *lacks = NULL;

    if (table->foreign || has_primary_key(table))
        return true;
    bool ok = schema_string(schema, lacks_sql, PASS(schema_qualify(schema, table->name, &arena)),
                            &arena, &lacks, err);

    if (ok && lacks && !replica_identity_give(schema, table, err))
        ok = error_hint(err, "The table is published, so its owner must run: %s",
                        replica_identity_sql(schema, table, &arena));
    arena_free(&arena);
    return ok;
}

static bool create(struct txn *txn, const struct table_def *table, const char *definition,
                   struct lade_error *err)
{
    struct schema *schema = schema_of(txn);
    struct arena arena = { 0 };
    const char *sql = sql_create_table(schema_qualify(schema, table->name, &arena),
                                       sql_table_body(&postgres_dialect, table, &arena), &arena);
    bool ok = check_names(table, err);

    for (size_t i = 0; i < table->columns.count; i++)
        ok = ok && custom_type_provide(schema, &table->columns.items[i], err);
    ok = ok && schema_run_verbatim(schema, sql, NONE, NULL, err);
    /* Another program may have dropped a table of this name, and left its records behind. */
    ok = ok && forget_table(txn, table->name, err);
    ok = ok && postgres_store_definition(schema, table->name, definition, err);
    arena_free(&arena);
    return ok;
}

static bool complete(struct schema *schema, const struct table_def *table, struct lade_error *err)
{
    return replica_identity_give(schema, table, err) &&
           indexes_create(schema, table->name, &table->indexes, err);
}

bool postgres_create_table(struct txn *txn, const struct table_def *table, const char *definition,
                           struct lade_error *err)
{
    return create(txn, table, definition, err) && complete(schema_of(txn), table, err);
}

bool postgres_create_bare_table(struct txn *txn, const struct table_def *table,
                                const char *definition, struct lade_error *err)
{
    struct table_def keyless = *table;

    keyless.model = MODEL_DUPLICATE;
    return create(txn, &keyless, definition, err);
}

bool postgres_index_table(struct txn *txn, const struct table_def *table, struct lade_error *err)
{
    struct schema *schema = schema_of(txn);
    struct arena arena = { 0 };
    const char *add_key =
        sql_alter_table(schema_qualify(schema, table->name, &arena),
                        arena_printf(&arena, "ADD %s", key_constraint_of(table, &arena)), &arena);
    bool ok =
        table->model == MODEL_DUPLICATE || schema_run_verbatim(schema, add_key, NONE, NULL, err);

    arena_free(&arena);
    return ok && complete(schema, table, err);
}

bool postgres_drop_table(struct txn *txn, const struct table_def *table, struct lade_error *err)
{
    struct schema *schema = schema_of(txn);
    struct arena arena = { 0 };
    const char *drop = sql_drop_table(schema_qualify(schema, table->name, &arena), &arena);
    bool ok = check_droppable(schema, table, err);

    ok = ok && schema_run_verbatim(schema, drop, NONE, NULL, err);
    ok = ok && forget_table(txn, table->name, err);
    arena_free(&arena);
    return ok;
}
