/*
 * The log holds no DDL, so a change of a table is seen in the catalog. The xmin of a row there is
 * the transaction that wrote it last, which also shows a change that was undone between two looks.
 */
#include "targets/postgres/log/survey.h"

/* The members of the query's WITH. It locks no table, so it never waits for DDL. */
static const char chosen_sql[] =
    "chosen AS (SELECT c.oid, relname, relnamespace, relispartition FROM " TABLES
    " WHERE relkind IN ('r', 'p') AND " IS_LISTED " AND nspname = (SELECT schema FROM names)),"
    " publication AS (SELECT oid, xmin FROM pg_publication, names WHERE pubname = publication),"
    " columns AS (SELECT attrelid, relname, attnum, attname, atttypid, a.xmin AS written"
    " FROM chosen c JOIN pg_attribute a ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped)";

/*
 * The TRUNCATE of a partition is not logged, but gives it a new file. With FULL, the log would not
 * show that the key's index was away for a time.
 */
static const char table_versions_sql[] =
    "table_versions AS (SELECT root, string_agg(concat_ws(' ', id, attached, relpersistence,"
    " relreplident, key, CASE WHEN id != root THEN relfilenode END,"
    " CASE relreplident WHEN 'f' THEN indexrelid END), ',' ORDER BY id) AS version"
    " FROM family JOIN pg_class r ON r.oid = id " JOIN_KEY " GROUP BY root)";

/* If a table is published by way of an ancestor, its changes come under that one's name. */
static const char memberships_sql[] =
    "memberships AS (SELECT c.oid AS member, concat_ws(' ', p.oid, p.xmin,"
    " (SELECT oid FROM pg_publication_rel WHERE prpubid = p.oid AND prrelid = c.oid),"
    " (SELECT oid FROM pg_publication_namespace WHERE pnpubid = p.oid AND pnnspid = relnamespace),"
    " CASE WHEN relispartition THEN ARRAY(SELECT m.oid FROM pg_partition_ancestors(c.oid)"
    " JOIN pg_publication_rel m ON prpubid = p.oid AND prrelid = relid ORDER BY 1) END)"
    " AS membership, relname FROM chosen c LEFT JOIN publication p ON true)";

/* The labels of an enum and the members of a composite are a part of the text of values. */
static const char type_versions_sql[] =
    "types (top, id) AS (SELECT atttypid, atttypid FROM columns"
    " WHERE atttypid >= " FIRST_CUSTOM_OID
    " UNION SELECT top, part FROM types JOIN pg_type t ON t.oid = id,"
    " LATERAL (SELECT typbasetype UNION ALL SELECT typelem"
    " UNION ALL SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid"
    " UNION ALL SELECT rngsubtype FROM pg_range WHERE id IN (rngtypid, rngmultitypid)) p (part)"
    " WHERE part >= " FIRST_CUSTOM_OID "),"
    " type_versions (top, version) AS (SELECT top,"
    " hashtextextended(string_agg(part, ',' ORDER BY part), 0)"
    " FROM types JOIN pg_type t ON t.oid = id,"
    " LATERAL (SELECT concat(e.oid, ' ', e.xmin) FROM pg_enum e WHERE enumtypid = id UNION ALL"
    " SELECT concat(attnum, ' ', a.xmin) FROM pg_attribute a WHERE attrelid = typrelid) p (part)"
    " GROUP BY top)";

static const char select_sql[] =
    "SELECT relname, 0, NULL, hashtextextended(version || '/' || membership, 0)::text, NULL"
    " FROM memberships JOIN table_versions ON root = member UNION ALL"
    " SELECT relname, attnum, attname, concat_ws('.', attnum, written, version),"
    " attrelid || '.' || attnum"
    " FROM columns LEFT JOIN type_versions ON top = atttypid ORDER BY 1, 2";

/* Without parameters, so that it can turn off the compiler, which takes longer than the query. */
static const char *versions_sql(const char *schema, const char *publication, struct arena *arena)
{
    return arena_printf(arena,
                        "SET LOCAL jit = off; WITH RECURSIVE names (schema, publication) AS"
                        " NOT MATERIALIZED (SELECT %s::name, %s::name), %s, %s, %s, %s, %s %s",
                        quoted_string(arena, schema), quoted_string(arena, publication), chosen_sql,
                        FAMILY, table_versions_sql, memberships_sql, type_versions_sql, select_sql);
}

/* Each table has a row without a column, and then one for each column. */
static void read_row(const PGresult *result, int row, struct arena *arena,
                     struct table_versions *out)
{
    const char *column = arena_string(arena, cell_string(result, row, 2));
    const char *version = arena_string(arena, cell_string(result, row, 3));

    if (column) {
        struct table_version *table = &out->items[out->count - 1];
        const char *id = arena_string(arena, cell_string(result, row, 4));

        *LIST_PUSH(arena, &table->columns) = (struct property){ .key = column, .value = version };
        *LIST_PUSH(arena, &table->column_ids) = (struct property){ .key = column, .value = id };
        return;
    }
    const char *name = arena_string(arena, cell_string(result, row, 0));

    *LIST_PUSH(arena, out) = (struct table_version){ .name = name, .whole = version };
}

bool postgres_log_list_versions(struct target *target, const struct subscription *subscription,
                                struct arena *arena, struct table_versions *out,
                                struct lade_error *err)
{
    struct schema *schema = (struct schema *)target;
    struct log_objects objects;
    PGresult *result;

    if (!log_objects_of(subscription, &objects, err))
        return false;
    const char *sql = versions_sql(schema->name, objects.publication.name, arena);

    if (!link_query(&schema->link, sql, NONE, &result, err))
        return false;
    *out = (struct table_versions){ 0 };
    for (int row = 0; row < PQntuples(result); row++)
        read_row(result, row, arena, out);
    PQclear(result);
    return true;
}
