#include "targets/postgres/dependents.h"

#include "targets/postgres/types.h"

/* Of a row of pg_depend. The server's words for a view would be those for its rule. */
#define DEPENDENT                                                                                  \
    "regexp_replace(pg_describe_object(classid, objid, objsubid), '^rule _RETURN on ', '')"

bool find_key_constraint(struct schema *schema, const struct table_def *table, struct arena *arena,
                         const char **out, struct lade_error *err)
{
    static const char find[] =
        "SELECT conname FROM pg_constraint, LATERAL (SELECT array_agg(attname::text) FROM "
        "pg_attribute"
        " WHERE attrelid = conrelid AND attnum = ANY (conkey)) key (names)"
        " WHERE conrelid = $1::regclass AND names <@ $2::text[] AND names @> $2::text[] AND "
        "(contype = 'p'"
        " OR pg_get_constraintdef(oid) LIKE 'UNIQUE NULLS NOT DISTINCT%') ORDER BY oid LIMIT 1";
    struct buffer keys = { 0 };

    for (size_t i = 0; table->model != MODEL_DUPLICATE && i < table->keys.count; i++)
        array_add(&keys, table->keys.items[i]);
    return schema_string(
        schema, find, PASS(schema_qualify(schema, table->name, arena), array_finish(&keys, arena)),
        arena, out, err);
}

/*
 * DROP COLUMN would take indexes and constraints along without a word. Those outlast a new type,
 * but for a foreign key, whose other side would not be converted.
 */
static bool check_step(struct schema *schema, const struct schema_change *change,
                       const struct column_change *step, const char *key, struct arena *arena,
                       struct lade_error *err)
{
    static const char find[] = WITH_TABLES_BELOW
        "SELECT " DEPENDENT " FROM pg_depend"
        " JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid)"
        " LEFT JOIN pg_constraint c ON classid = 'pg_constraint'::regclass AND c.oid = objid"
        " LEFT JOIN pg_attrdef d ON classid = 'pg_attrdef'::regclass AND d.oid = objid"
        " WHERE refclassid = 'pg_class'::regclass AND refobjid IN (TABLE below) AND attname = $2"
        " AND (adrelid, adnum) IS DISTINCT FROM (attrelid, attnum)"
        " AND (conrelid = attrelid AND"
        "  (contype = 'n' OR conname = $3 OR starts_with(conname, 'lade: '))) IS NOT TRUE"
        " AND ($4 = 'drop' OR $4 = 'convert' AND contype = 'f' OR classid NOT IN"
        "  ('pg_class'::regclass, 'pg_constraint'::regclass, 'pg_statistic_ext'::regclass))"
        " LIMIT 1";
    const char *deed = step->action == COLUMN_DROP ? "drop"
                       : retype_converts(step)     ? "convert"
                                                   : "widen";
    const char *dependent;

    if (!schema_string(
            schema, find,
            PASS(schema_qualify(schema, change->before->name, arena), step->name, key, deed), arena,
            &dependent, err))
        return false;
    return !dependent || error_column_in_use(err, change, step, dependent);
}

static bool check_key_unreferenced(struct schema *schema, const struct schema_change *change,
                                   const char *key, struct arena *arena, struct lade_error *err)
{
    static const char find[] =
        "SELECT " DEPENDENT " FROM pg_depend JOIN pg_constraint k ON (refclassid, refobjid) IN"
        " (('pg_constraint'::regclass, k.oid), ('pg_class'::regclass, conindid))"
        " WHERE deptype = 'n' AND conrelid = $1::regclass AND conname = $2 LIMIT 1";
    const struct column_def *first = change->before->columns.items;
    const struct column_change as_step = { COLUMN_RETYPE, first->name, .before = first };
    const char *dependent;

    if (!schema_string(schema, find, PASS(schema_qualify(schema, change->before->name, arena), key),
                       arena, &dependent, err))
        return false;
    return !dependent || error_column_in_use(err, change, &as_step, dependent);
}

static bool check_rows_unwatched(struct schema *schema, const struct schema_change *change,
                                 struct arena *arena, struct lade_error *err)
{
    static const char find[] =
        "SELECT format('trigger %I', tgname) FROM pg_trigger WHERE tgrelid = $1::regclass AND NOT "
        "tgisinternal"
        " UNION ALL SELECT format('rule %I', rulename) FROM pg_rewrite WHERE ev_class = "
        "$1::regclass"
        " UNION ALL SELECT format('constraint %I on table %s', conname, conrelid::regclass)"
        " FROM pg_constraint WHERE confrelid = $1::regclass"
        " UNION ALL SELECT format('table %s', inhrelid::regclass) FROM pg_inherits WHERE inhparent "
        "= $1::regclass LIMIT 1";
    const char *watcher;

    if (!schema_string(schema, find, PASS(schema_qualify(schema, change->before->name, arena)),
                       arena, &watcher, err))
        return false;
    return !watcher || error_rows_in_use(err, change, watcher);
}

static bool check_rights(struct schema *schema, const struct schema_change *change,
                         struct arena *arena, struct lade_error *err)
{
    static const char find[] = "SELECT CASE WHEN NOT pg_has_role(relowner, 'USAGE') THEN 'foreign' "
                               "WHEN row_security_active(oid)"
                               " THEN 'guarded' ELSE '' END FROM pg_class WHERE oid = $1::regclass";
    const char *table = change->before->name, *standing;
    bool reads_rows = change->empties;

    for (size_t i = 0; i < change->steps.count; i++)
        reads_rows |= retype_converts(&change->steps.items[i]);
    if (!schema_string(schema, find, PASS(schema_qualify(schema, table, arena)), arena, &standing,
                       err))
        return false;
    if (strcmp(standing, "foreign") == 0) {
        error_set(err, ERROR_REFUSED, "only the owner of table \"%s\" may change its columns",
                  table);
        return error_hint(err, "Ask an administrator of the server to make this role its owner.");
    }
    if (strcmp(standing, "guarded") == 0 && reads_rows) {
        error_set(err, ERROR_REFUSED,
                  "this change must read every row of \"%s\", and row security may hide some",
                  table);
        return error_hint(err, "Run it as a role that has BYPASSRLS.");
    }
    return true;
}

static bool check_alter(struct schema *schema, const struct schema_change *change,
                        struct arena *arena, struct lade_error *err)
{
    const char *key;

    if (!check_rights(schema, change, arena, err) ||
        !find_key_constraint(schema, change->before, arena, &key, err))
        return false;
    if (change->empties && !check_rows_unwatched(schema, change, arena, err))
        return false;
    if (schema_change_redefines_key(change) &&
        !check_key_unreferenced(schema, change, key, arena, err))
        return false;
    for (size_t i = 0; i < change->steps.count; i++) {
        const struct column_change *step = &change->steps.items[i];

        if (step->after && !check_name(step->after->name, err))
            return false;
        if ((step->action == COLUMN_DROP || retype_redeclares(step, arena)) &&
            !check_step(schema, change, step, key, arena, err))
            return false;
    }
    return true;
}

bool postgres_check_alter(struct target *target, const struct schema_change *change,
                          struct lade_error *err)
{
    struct arena arena = { 0 };
    bool ok = !change->steps.count || check_alter((struct schema *)target, change, &arena, err);

    arena_free(&arena);
    return ok;
}

/* What is part of the table depends on it automatically too, or is internal to it. */
bool check_droppable(struct schema *schema, const struct table_def *table, struct lade_error *err)
{
    static const char find[] =
        "SELECT " DEPENDENT
        " FROM pg_depend d WHERE refclassid = 'pg_class'::regclass AND refobjid = $1::regclass"
        " AND deptype = 'n' AND NOT EXISTS (SELECT FROM pg_depend o WHERE deptype IN ('a', 'i')"
        " AND (o.classid, o.objid, o.refclassid, o.refobjid) = (d.classid, d.objid, d.refclassid, "
        "d.refobjid)) LIMIT 1";
    struct arena arena = { 0 };
    const char *dependent;
    bool ok = schema_string(schema, find, PASS(schema_qualify(schema, table->name, &arena)), &arena,
                            &dependent, err);

    if (ok && dependent) {
        error_set(err, ERROR_REFUSED, "cannot drop table \"%s\": %s depends on it", table->name,
                  dependent);
        ok = error_hint(err, "Change or drop that first, with the target's own tools.");
    }
    arena_free(&arena);
    return ok;
}

/*
 * A key that refers to a view's table, or to an heir, has columns that the scan lacks. Then any
 * referring row stands for all. So it does where the role cannot see whether there are some.
 */
static const char referrers_sql[] = WITH_TABLES_BELOW
    "SELECT CASE WHEN child.relnamespace = own.relnamespace THEN child.relname::text"
    " ELSE format('%s.%s', child.relnamespace::regnamespace, child.relname) END,"
    " CASE confdeltype WHEN 'c' THEN 'CASCADE' WHEN 'n' THEN 'SET NULL' WHEN 'd' THEN 'SET "
    "DEFAULT' END,"
    " confdeltype = 'a' AND condeferred,"
    " CASE WHEN NOT has_schema_privilege(child.relnamespace, 'USAGE') OR NOT "
    "has_table_privilege(conrelid, 'SELECT')"
    " OR row_security_active(conrelid) THEN NULL"
    " WHEN confrelid = own.oid OR own.relkind = 'p' THEN format('(%s) IN (SELECT %s FROM %s)', "
    "theirs, ours, conrelid::regclass)"
    " ELSE format('EXISTS (SELECT FROM %s WHERE (%s) IS NOT NULL)', conrelid::regclass, ours) END,"
    " (SELECT relname FROM pg_class root WHERE root.oid = pg_partition_root(conrelid)"
    "  AND root.relnamespace = own.relnamespace), condeferrable"
    " FROM pg_constraint c JOIN pg_class child ON child.oid = conrelid JOIN pg_class own ON "
    "own.oid = $1::regclass,"
    " LATERAL (SELECT string_agg(quote_ident(a.attname), ', ' ORDER BY place), "
    "string_agg(quote_ident(b.attname), ', ' ORDER BY place)"
    " FROM unnest(conkey, confkey) WITH ORDINALITY pair (x, y, place)"
    " JOIN pg_attribute a ON (a.attrelid, a.attnum) = (conrelid, x)"
    " JOIN pg_attribute b ON (b.attrelid, b.attnum) = (confrelid, y)) keys (ours, theirs)"
    " WHERE confrelid IN (TABLE below)"
    " AND NOT EXISTS (SELECT FROM pg_constraint p WHERE p.oid = c.conparentid AND p.confrelid IN "
    "(TABLE below))"
    " ORDER BY c.oid";

bool postgres_list_referrers(struct target *target, const struct table_def *table,
                             struct arena *arena, struct referrers *out, struct lade_error *err)
{
    struct schema *schema = (struct schema *)target;
    const char *name = schema_qualify(schema, table->name, arena);
    bool has_action = false;
    PGresult *rows;

    *out = (struct referrers){ 0 };
    if (!schema_run_verbatim(schema, referrers_sql, PASS(name), &rows, err))
        return false;
    for (int row = 0; row < PQntuples(rows); row++) {
        struct referrer referrer = { .table = arena_string(arena, cell_string(rows, row, 0)),
                                     .action = arena_string(arena, cell_string(rows, row, 1)),
                                     .may_be_deferred = cell_number(rows, row, 2),
                                     .condition = arena_string(arena, cell_string(rows, row, 3)),
                                     .whole = arena_string(arena, cell_string(rows, row, 4)),
                                     .is_deferrable = cell_number(rows, row, 5) };

        *LIST_PUSH(arena, out) = referrer;
        has_action |= referrer.action != NULL;
    }
    PQclear(rows);
    if (!has_action || !schema->link.in_transaction)
        return true;
    /* Whoever adds a referring row locks the row referred to, which this holds up. Readers pass. */
    return schema_run_verbatim(schema, arena_printf(arena, "LOCK TABLE %s IN EXCLUSIVE MODE", name),
                               NONE, NULL, err);
}
