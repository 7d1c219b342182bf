#include "targets/postgres/replica_identity.h"

static const char *alter_sql(const struct schema *schema, const struct table_def *table,
                             struct arena *arena)
{
    return arena_printf(arena, "ALTER TABLE %s REPLICA IDENTITY FULL",
                        schema_qualify(schema, table->name, arena));
}

bool replica_identity_give(struct schema *schema, const struct table_def *table,
                           struct lade_error *err)
{
    struct arena arena = { 0 };
    bool ok = has_primary_key(table) ||
              schema_run_verbatim(schema, alter_sql(schema, table, &arena), NONE, NULL, err);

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
                        alter_sql(schema, table, &arena));
    arena_free(&arena);
    return ok;
}
