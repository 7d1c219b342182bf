/* Creates, changes and drops the user's tables. */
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

bool postgres_redefine_table(struct txn *txn, const struct table_def *table, const char *definition,
                             struct lade_error *err)
{
    return schema_query(
        schema_of(txn),
        "INSERT INTO @lade_tables VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET definition = $2",
        PASS(table->name, definition), NULL, err);
}

static bool has_nullable_key(const struct table_def *table)
{
    bool has_nulls = false;

    for (size_t i = 0; i < table->keys.count; i++)
        has_nulls |= !table->columns.items[table_find_column(table, table->keys.items[i])].not_null;
    return table->model != MODEL_DUPLICATE && has_nulls;
}

static void add_key(struct buffer *sql, const struct table_def *table, struct arena *arena)
{
    buffer_add_string(sql, has_nullable_key(table) ? "UNIQUE NULLS NOT DISTINCT" : "PRIMARY KEY");
    for (size_t i = 0; i < table->keys.count; i++)
        buffer_printf(
            sql, "%s%s", i ? ", " : " (",
            quoted_name(arena,
                        table->columns.items[table_find_column(table, table->keys.items[i])].name));
    buffer_add_char(sql, ')');
}

/* The key, and the ranges of sums that are stored in a wider type. Each starts with `joint`. */
static void add_constraints(struct buffer *sql, const struct table_def *table, const char *joint,
                            struct arena *arena)
{
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column_def *column = &table->columns.items[i];
        const char *bound =
            column->type->kind == TYPE_TINYINT ? "128" : "170141183460469231731687303715884105728";

        if (column->merge == MERGE_SUM &&
            (column->type->kind == TYPE_TINYINT || column->type->kind == TYPE_LARGEINT))
            buffer_printf(sql,
                          "%s CONSTRAINT \"lade: the sum in column %zu is out of range\" CHECK (%s "
                          "BETWEEN -%s AND %s - 1)",
                          joint, i + 1, quoted_name(arena, column->name), bound, bound);
    }
    if (table->model != MODEL_DUPLICATE) {
        buffer_printf(sql, "%s ", joint);
        add_key(sql, table, arena);
    }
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
    add_constraints(&columns, table, ",", &arena);
    buffer_add_char(&columns, ')');
    /* Such a key cannot be the replica identity, without which a published table takes no UPDATE.
     */
    if (has_nullable_key(table))
        buffer_printf(&columns, "; ALTER TABLE %s REPLICA IDENTITY FULL",
                      schema_qualify(schema_of(txn), table->name, &arena));
    /* Another program may have dropped a table of this name, and left its records behind. */
    bool ok =
        check_names(table, err) &&
        run_on_table(schema_of(txn), "CREATE TABLE", table->name, buffer_string(&columns), err) &&
        forget_table(txn, table->name, err) && postgres_redefine_table(txn, table, definition, err);

    buffer_free(&columns);
    arena_free(&arena);
    return ok;
}

bool postgres_drop_table(struct txn *txn, const struct table_def *table, struct lade_error *err)
{
    return run_on_table(schema_of(txn), "DROP TABLE", table->name, "", err) &&
           forget_table(txn, table->name, err);
}

/* TRUNCATE would keep readers waiting until the commit, the load's own query among them. */
bool postgres_truncate_table(struct txn *txn, const struct table_def *table, struct lade_error *err)
{
    return run_on_table(schema_of(txn), "DELETE FROM", table->name, "", err) &&
           schema_query(schema_of(txn), "DELETE FROM @lade_tombstones WHERE table_name = $1",
                        PASS(table->name), NULL, err);
}

/* The old column that the new one at `index` continues: by its name, or by its place if it was
 * renamed. */
static size_t find_forebear(const struct table_def *old, const struct table_def *new, size_t index)
{
    size_t found = table_find_column(old, new->columns.items[index].name);
    bool is_renamed = found == NOT_FOUND && old->columns.count ==
                                                new->columns.count &&table_find_column(
                                                    new, old->columns.items[index].name) ==
                                                NOT_FOUND;

    return is_renamed ? index : found;
}

static void alter_column(struct buffer *sql, const char *alter, const struct column_def *old,
                         const struct column_def *new, struct arena *arena)
{
    const char *name = quoted_name(arena, new->name), *type = declaration_of(new->type, arena);

    if (!old)
        buffer_printf(sql, "%s ADD %s %s;", alter, name, type);
    if (old && strcmp(old->name, new->name) != 0)
        buffer_printf(sql, "%s RENAME %s TO %s;", alter, quoted_name(arena, old->name), name);
    if (old && !type_equal(old->type, new->type))
        buffer_printf(sql, "%s ALTER %s TYPE %s USING NULL;", alter, name, type);
    buffer_printf(sql, "%s ALTER %s %s NOT NULL;", alter, name, new->not_null ? "SET" : "DROP");
}

static void alter_columns(struct buffer *sql, const char *alter, const struct table_def *old,
                          const struct table_def *new, struct arena *arena)
{
    bool *stays = ARENA_ARRAY(arena, bool, old->columns.count);

    for (size_t i = 0; i < new->columns.count; i++) {
        size_t forebear = find_forebear(old, new, i);

        alter_column(sql, alter, forebear == NOT_FOUND ? NULL : &old->columns.items[forebear],
                     &new->columns.items[i], arena);
        if (forebear != NOT_FOUND)
            stays[forebear] = true;
    }
    for (size_t i = 0; i < old->columns.count; i++)
        if (!stays[i])
            buffer_printf(sql, "%s DROP %s;", alter,
                          quoted_name(arena, old->columns.items[i].name));
}

/* A deleted key is kept as the texts of its columns, which follow the columns' types. */
static bool convert_tombstones(struct schema *schema, const struct table_def *old,
                               const struct table_def *new, struct arena *arena,
                               struct lade_error *err)
{
    struct buffer key = { 0 }, defaults = { 0 };

    for (size_t i = 0; new->model == MODEL_UNIQUE &&i < new->keys.count; i++) {
        const struct column_def *column = &new->columns.items[i];
        size_t forebear = find_forebear(old, new, i);

        array_add(&defaults, column->default_kind == DEFAULT_TEXT
                                 ? arena_text(arena, column->default_text).bytes
                                 : NULL);
        buffer_printf(
            &key, "%s(%s)[%zu]::%s::text", i ? ", " : "", forebear == NOT_FOUND ? "given" : "key",
            (forebear == NOT_FOUND ? i : forebear) + 1, declaration_of(column->type, arena));
    }
    const char *given = array_finish(&defaults, arena), *keys = buffer_finish(&key, arena).bytes;

    return !*keys ||
           schema_query(schema,
                        arena_printf(arena,
                                     "UPDATE @lade_tombstones SET key = ARRAY[%s] FROM (SELECT "
                                     "$2::text[]) d (given) WHERE table_name = $1",
                                     keys),
                        PASS(old->name, given), NULL, err);
}

/*
 * The old table is emptied, altered and filled, so that its grants, indexes and views stay. Columns
 * go by name, so their order on the server does not matter.
 */
bool postgres_replace_table(struct txn *txn, const struct table_def *table,
                            const struct table_def *rebuilt, struct lade_error *err)
{
    static const char own_constraints[] =
        "SELECT string_agg(format('ALTER TABLE %s DROP CONSTRAINT %I;', conrelid::regclass, "
        "conname), '') FROM pg_constraint"
        " WHERE conrelid = $1::regclass AND (starts_with(conname, 'lade: ') OR "
        "pg_get_constraintdef(oid) LIKE $2)";
    struct schema *schema = schema_of(txn);
    struct arena arena = { 0 };
    struct buffer sql = { 0 }, names = { 0 };
    const char *name = schema_qualify(schema, table->name, &arena),
               *source = schema_qualify(schema, rebuilt->name, &arena);
    const char *alter = arena_printf(&arena, "ALTER TABLE %s", name), *drops = NULL;

    if (table->model != MODEL_DUPLICATE)
        add_key(&names, table, &arena);
    names.length = strcspn(buffer_string(&names), "(");
    bool ok = link_string(
        &schema->link, own_constraints,
        PASS(name, arena_printf(&arena, "%s%s", buffer_string(&names), names.length ? "%" : "")),
        &arena, &drops, err);

    names.length = 0;
    buffer_printf(&sql, "TRUNCATE %s; %s", name, drops ? drops : "");
    alter_columns(&sql, alter, table, rebuilt, &arena);
    for (size_t i = 0; i < rebuilt->columns.count; i++)
        buffer_printf(&names, "%s%s", i ? ", " : "",
                      quoted_name(&arena, rebuilt->columns.items[i].name));
    buffer_printf(&sql, "INSERT INTO %s (%s) SELECT * FROM %s; DROP TABLE %s", name,
                  buffer_string(&names), source, source);
    add_constraints(&sql, rebuilt, arena_printf(&arena, "; %s ADD", alter), &arena);
    ok = ok && schema_run_verbatim(schema, buffer_string(&sql), NONE, NULL, err) &&
         convert_tombstones(schema, table, rebuilt, &arena, err) &&
         schema_query(schema,
                      "UPDATE @lade_tables SET definition = (SELECT definition FROM @lade_tables "
                      "WHERE name = $2) WHERE name = $1",
                      PASS(table->name, rebuilt->name), NULL, err) &&
         forget_table(txn, rebuilt->name, err);
    buffer_free(&sql);
    buffer_free(&names);
    arena_free(&arena);
    return ok;
}
