/* Constraints that are INITIALLY DEFERRED. */
#include "targets/deferred.h"

#include "targets/postgres/dependents.h"

/* Each deferred constraint has a trigger, so most tables are dealt with by this. */
static const char may_have_sql[] =
    "SELECT FROM pg_class c WHERE oid = $1::regclass AND (relkind = 'v' OR relhassubclass"
    " OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND tginitdeferred))";

/*
 * A row for each column of each side, leaving out the copies of a constraint that partitions have.
 * A parent that a policy hides would seem to be missing, and a
 * view's columns need not be named like its table's, so those go without a query for dangling keys.
 */
static const char constraints_sql[] = WITH_TABLES_BELOW
    ", sides AS (SELECT k.*, side, id FROM below, pg_constraint k, generate_series(0, 2) side"
    "  WHERE condeferred AND id = CASE side WHEN 1 THEN confrelid ELSE conrelid END"
    "  AND (side = 2) = (contype != 'f') AND NOT EXISTS (SELECT FROM pg_constraint up WHERE up.oid "
    "= k.conparentid"
    "  AND CASE side WHEN 1 THEN up.confrelid ELSE up.conrelid END IN (TABLE below)))"
    " SELECT side, connamespace::regnamespace || '.' || quote_ident(conname),"
    " (SELECT relname FROM pg_class WHERE oid = CASE side WHEN 0 THEN confrelid ELSE conrelid END),"
    " conrelid = confrelid,"
    " CASE WHEN side < 2 AND NOT EXISTS (SELECT FROM pg_class WHERE oid = $1::regclass AND relkind "
    "= 'v')"
    "  AND has_table_privilege(conrelid, 'SELECT') AND has_table_privilege(confrelid, 'SELECT')"
    "  AND NOT row_security_active(confrelid) THEN (SELECT format("
    "   'SELECT DISTINCT %s FROM %s c WHERE ROW(%s) IS NOT NULL AND NOT EXISTS (SELECT FROM %s%s p "
    "WHERE %s)',"
    "   string_agg(format('c.%I::text', c.attname), ', ' ORDER BY i), conrelid::regclass,"
    "   string_agg(format('c.%I', c.attname), ', '),"
    "   (SELECT 'ONLY ' FROM pg_class WHERE oid = confrelid AND relkind = 'r'), "
    "confrelid::regclass,"
    "   string_agg(format('p.%I = c.%I', p.attname, c.attname), ' AND '))"
    "   FROM generate_subscripts(conkey, 1) i"
    "   JOIN pg_attribute c ON c.attrelid = conrelid AND c.attnum = conkey[i]"
    "   JOIN pg_attribute p ON p.attrelid = confrelid AND p.attnum = confkey[i]) END,"
    " coalesce(n, 1) = 1, attname"
    " FROM sides LEFT JOIN unnest(CASE side WHEN 0 THEN conkey WHEN 1 THEN confkey END)"
    "  WITH ORDINALITY columns (number, n) ON true"
    " LEFT JOIN pg_attribute ON attrelid = id AND attnum = number ORDER BY sides.oid, side, n";

static void add_row(const PGresult *rows, int row, struct arena *arena, struct constraints *out)
{
    static const enum constraint_side sides[] = { SIDE_CHILD, SIDE_PARENT, SIDE_NONE };
    const char *column = arena_string(arena, cell_string(rows, row, 6));

    if (cell_number(rows, row, 5)) {
        struct constraint constraint = {
            .side = sides[cell_number(rows, row, 0)],
            .name = arena_string(arena, cell_string(rows, row, 1)),
            .other_table = arena_string(arena, cell_string(rows, row, 2)),
            .refers_to_itself = cell_number(rows, row, 3),
            .dangling_sql = arena_string(arena, cell_string(rows, row, 4)),
            .is_deferred = true,
        };

        *LIST_PUSH(arena, out) = constraint;
    }
    if (column)
        *LIST_PUSH(arena, &out->items[out->count - 1].columns) = column;
}

static bool list(struct txn *txn, const struct table_def *table, struct arena *arena,
                 struct constraints *out, struct lade_error *err)
{
    struct schema *schema = schema_of(txn);
    const char *name = schema_qualify(schema, table->name, arena);
    PGresult *rows;

    if (!schema_run_verbatim(schema, may_have_sql, PASS(name), &rows, err))
        return false;
    bool may_have = PQntuples(rows);

    PQclear(rows);
    if (!may_have)
        return true;
    if (!schema_run_verbatim(schema, constraints_sql, PASS(name), &rows, err))
        return false;
    for (int row = 0; row < PQntuples(rows); row++)
        add_row(rows, row, arena, out);
    PQclear(rows);
    return true;
}

static bool savepoint(struct txn *txn, enum savepoint_step step, struct lade_error *err)
{
    static const char *const statements[] = {
        [SAVEPOINT_SET] = "SAVEPOINT lade_attempt",
        [SAVEPOINT_RELEASE] = "RELEASE lade_attempt",
        [SAVEPOINT_ROLL_BACK] = "ROLLBACK TO lade_attempt; RELEASE lade_attempt",
    };

    return schema_run_verbatim(schema_of(txn), statements[step], NONE, NULL, err);
}

static bool set_timing(struct txn *txn, const struct constraint *constraint, bool is_immediate,
                       struct lade_error *err)
{
    struct arena arena = { 0 };

    if (!is_immediate)
        return true;
    const char *sql = arena_printf(&arena, "SET CONSTRAINTS %s IMMEDIATE", constraint->name);
    bool ok = schema_run_verbatim(schema_of(txn), sql, NONE, NULL, err);

    arena_free(&arena);
    return ok;
}

/*
 * No statement brings back each constraint's own timing. With all of them deferred, the next load
 * of a shared commit can only fail here where it would have rejected a row, and then runs alone.
 */
static bool check(struct txn *txn, struct lade_error *err)
{
    static const char sql[] = "SAVEPOINT lade_check; SET CONSTRAINTS ALL IMMEDIATE;"
                              " SET CONSTRAINTS ALL DEFERRED; RELEASE lade_check";
    struct schema *schema = schema_of(txn);

    if (schema_run_verbatim(schema, sql, NONE, NULL, err))
        return true;
    if (link_blames_row(&schema->link))
        link_run(&schema->link, "ROLLBACK TO lade_check; RELEASE lade_check", NONE, err);
    return false;
}

static void visit_page(const struct dangling_scan *scan, const PGresult *page)
{
    struct text *key = memory_new((size_t)PQnfields(page) * sizeof *key);

    for (int row = 0; row < PQntuples(page); row++) {
        for (int i = 0; i < PQnfields(page); i++)
            key[i] = text_of(cell_string(page, row, i));
        scan->visit(scan->context, key);
    }
    free(key);
}

static bool scan_dangling(struct txn *txn, const struct dangling_scan *scan, struct lade_error *err)
{
    struct link *link = &schema_of(txn)->link;
    struct arena arena = { 0 };
    const char *declare = arena_printf(&arena,
                                       "SET LOCAL cursor_tuple_fraction = 1; DECLARE lade_dangling"
                                       " NO SCROLL CURSOR FOR %s",
                                       scan->constraint->dangling_sql);
    bool ok = link_run(link, declare, NONE, err);

    for (size_t seen = 0, fetched = 1; ok && fetched && seen < scan->limit; seen += fetched) {
        PGresult *page = NULL;

        ok = link_query(link, "FETCH 1000 FROM lade_dangling", NONE, &page, err);
        fetched = (size_t)PQntuples(page);
        if (fetched)
            visit_page(scan, page);
        PQclear(page);
    }
    arena_free(&arena);
    return ok && link_run(link, "CLOSE lade_dangling", NONE, err);
}

const struct deferred_methods postgres_deferred_methods = { list, savepoint, set_timing, check,
                                                            scan_dangling };
