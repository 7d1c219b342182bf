/*
 * Empties a table. That is a DELETE where it can be, since TRUNCATE keeps readers waiting until
 * the commit, the load's own query among them.
 */
#include "targets/postgres/dependents.h"

/* What bears on a DELETE of every row. */
struct table_facts {
    bool has_row_security, policy_allows_delete;
    bool may_keep_rows;      /* and the role can look whether it has */
    const char *publication; /* that forbids a DELETE, for want of a replica identity; or NULL */
    bool publishes_truncate; /* every such one does */
};

static bool find_facts(struct schema *schema, const char *table, struct arena *arena,
                       struct table_facts *out, struct lade_error *err)
{
    static const char find[] = WITH_TABLES_BELOW
        "SELECT row_security_active(t.oid),"
        " EXISTS (SELECT FROM pg_policy, unnest(polroles) who WHERE polrelid = t.oid AND "
        "polpermissive"
        " AND polcmd IN ('d', '*') AND CASE who WHEN 0 THEN true ELSE pg_has_role(who, 'USAGE') "
        "END),"
        " has_any_column_privilege(t.oid, 'SELECT') AND EXISTS (SELECT FROM pg_class WHERE oid IN "
        "(TABLE below)"
        " AND (relhastriggers OR relhasrules OR relrowsecurity OR relkind = 'f')), published.*"
        " FROM pg_class t, (SELECT min(p.pubname::text), bool_and(pubtruncate) FROM pg_class c"
        " JOIN pg_publication p ON pubdelete WHERE c.oid IN (TABLE below) AND relkind = 'r' AND "
        "relreplident != 'f'"
        " AND pg_get_replica_identity_index(c.oid) IS NULL AND EXISTS (SELECT FROM "
        "pg_get_publication_tables(p.pubname)"
        " WHERE relid = c.oid OR relid IN (SELECT * FROM pg_partition_ancestors(c.oid)))) published"
        " WHERE t.oid = $1::regclass";
    PGresult *row;

    if (!schema_run_verbatim(schema, find, PASS(schema_qualify(schema, table, arena)), &row, err))
        return false;
    *out = (struct table_facts){ .has_row_security = cell_number(row, 0, 0),
                                 .policy_allows_delete = cell_number(row, 0, 1),
                                 .may_keep_rows = cell_number(row, 0, 2),
                                 .publication = arena_string(arena, cell_string(row, 0, 3)),
                                 .publishes_truncate = cell_number(row, 0, 4) };
    PQclear(row);
    return true;
}

static bool check_facts(const char *table, const struct table_facts *facts, enum removal removal,
                        struct lade_error *err)
{
    /* TRUNCATE would also remove the rows that a policy hides. */
    bool may_truncate =
        removal == REMOVE_FOR_TRUNCATE && facts->publishes_truncate && !facts->has_row_security;

    if (facts->has_row_security && !facts->policy_allows_delete) {
        error_set(err, ERROR_REFUSED, "no policy of table \"%s\" lets this role delete its rows",
                  table);
        return error_hint(err, "Ask its owner for a policy FOR DELETE.");
    }
    if (facts->publication && !may_truncate) {
        error_set(err, ERROR_REFUSED,
                  "the rows of \"%s\" cannot be deleted: it is in publication \"%s\", and has no "
                  "replica identity",
                  table, facts->publication);
        return error_hint(err, "Give it a primary key, or ask its owner to run ALTER TABLE ... "
                               "REPLICA IDENTITY FULL.");
    }
    return true;
}

static bool empty_table(struct schema *schema, const char *table, enum removal removal,
                        struct arena *arena, struct lade_error *err)
{
    const char *name = schema_qualify(schema, table, arena), *survivor = NULL;
    struct table_facts facts;

    if (!find_facts(schema, table, arena, &facts, err) || !check_facts(table, &facts, removal, err))
        return false;
    const char *sql =
        arena_printf(arena, "%s %s", facts.publication ? "TRUNCATE" : "DELETE FROM", name);

    if (!schema_run_verbatim(schema, sql, NONE, NULL, err))
        return hint_grants(schema, table, err);
    if (facts.may_keep_rows &&
        !schema_string(schema, arena_printf(arena, "SELECT 1 FROM %s LIMIT 1", name), NONE, arena,
                       &survivor, err))
        return false;
    return !survivor || error_rows_stayed(err, table);
}

bool postgres_truncate_table(struct txn *txn, const struct table_def *table, enum removal removal,
                             struct lade_error *err)
{
    struct arena arena = { 0 };
    bool ok = empty_table(schema_of(txn), table->name, removal, &arena, err) &&
              schema_query(schema_of(txn), "DELETE FROM @lade_tombstones WHERE table_name = $1",
                           PASS(table->name), NULL, err);

    arena_free(&arena);
    return ok;
}

bool postgres_check_removal(struct target *target, const struct table_def *table,
                            enum removal removal, struct lade_error *err)
{
    struct schema *schema = (struct schema *)target;
    struct arena arena = { 0 };
    struct table_facts facts;

    if (removal == REMOVE_FOR_DROP)
        return check_droppable(schema, table, err);
    bool ok = find_facts(schema, table->name, &arena, &facts, err) &&
              check_facts(table->name, &facts, removal, err);

    arena_free(&arena);
    return ok;
}
