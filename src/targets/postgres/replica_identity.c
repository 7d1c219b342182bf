#include "targets/postgres/replica_identity.h"

bool replica_identity_ensure(struct schema *schema, const struct table_def *table,
                             struct lade_error *err)
{
    static const char lacks_sql[] =
        "SELECT format('ALTER TABLE %s REPLICA IDENTITY FULL', oid::regclass) FROM pg_class c"
        " WHERE oid = $1::regclass AND relreplident = 'd'"
        " AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary)"
        " AND EXISTS (SELECT FROM pg_publication, pg_get_publication_tables(pubname::text)"
        " WHERE (pubupdate OR pubdelete) AND relid = c.oid)";
    struct arena arena = { 0 };
    PGresult *row = NULL;

    if (table->foreign)
        return true;
    bool ok = schema_run_verbatim(schema, lacks_sql,
                                  PASS(schema_qualify(schema, table->name, &arena)), &row, err);

    if (ok && PQntuples(row) && !link_run(&schema->link, cell_string(row, 0, 0), NONE, err))
        ok = error_hint(err, "The table is published, so its owner must run: %s",
                        cell_string(row, 0, 0));
    PQclear(row);
    arena_free(&arena);
    return ok;
}
