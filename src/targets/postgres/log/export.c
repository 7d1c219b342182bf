/* A snapshot at a known place in the log, which only the creation of a slot gives. */
#include "targets/postgres/log/position.h"
#include "targets/postgres/log/walsender.h"

/* The snapshot can be imported only until the exporter's next command. */
static bool export_and_import(struct schema *schema, struct link *exporter, const char *id,
                              const struct names *tables, struct arena *arena,
                              struct wal_position *out, struct lade_error *err)
{
    const char *slot = arena_printf(arena, "lade_%s_%" PRId64, id, exporter->process);
    const char *create = arena_printf(
        arena, "CREATE_REPLICATION_SLOT %s TEMPORARY LOGICAL pgoutput (SNAPSHOT 'export')", slot);
    PGresult *row;

    if (!wal_find_end(exporter, out, err))
        return false;
    if (!link_query(exporter, create, NONE, &row, err))
        return error_add_place(err, "creating a temporary replication slot for a snapshot");
    const char *exported = arena_string(arena, cell_string(row, 0, 2));

    out->lsn = cell_lsn(row, 0, 1);
    PQclear(row);
    if (!snapshot_import(schema, tables, exported, exporter->cancel, err))
        return false;
    return link_run(exporter, arena_printf(arena, "DROP_REPLICATION_SLOT %s", slot), NONE, err);
}

/*
 * The tables are locked last. A slot waits for all that are writing, and one of those could be
 * waiting for such a lock: a deadlock across two sessions, which the server would not see.
 */
bool postgres_log_begin_snapshot(struct target *target, const struct subscription *subscription,
                                 const struct names *tables, bool is_exact,
                                 const struct cancel *cancel, struct arena *arena,
                                 struct log_span *out, struct lade_error *err)
{
    struct schema *schema = (struct schema *)target;
    struct wal_position point;
    struct link exporter;

    (void)is_exact; /* it always is */
    const bool is_imported =
        walsender_connect(&exporter, schema->link.url, cancel, err) &&
        export_and_import(schema, &exporter, subscription->id, tables, arena, &point, err);

    link_close(&exporter);
    if (is_imported && snapshot_lock_imported(schema, err)) {
        out->from = out->until = wal_position_print(&point, arena);
        return true;
    }
    if (strcmp(schema->snapshot.link.state, UNDEFINED_TABLE) == 0)
        err->code = ERROR_ABORTED;
    postgres_end_snapshot(target);
    return false;
}
