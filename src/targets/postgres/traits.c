#include "targets/postgres/traits.h"

#include "targets/postgres/dependents.h"

static const char outline_sql[] =
    "SELECT relkind = 'v',"
    " relchecks > 0 OR $2 < (SELECT count(*) FROM pg_index WHERE indrelid = c.oid"
    "  AND (indisunique OR indisexclusion OR indexprs IS NOT NULL OR indpred IS NOT NULL)),"
    " relkind != 'r' OR relhastriggers OR relhasrules OR relrowsecurity OR relhassubclass"
    " FROM pg_class c WHERE oid = $1::regclass";

/* No row is hidden if a policy for this role lets it see all, and none narrows that. */
static const char details_sql[] = WITH_TABLES_BELOW
    ", policies AS (SELECT polpermissive, pg_get_expr(polqual, polrelid) = 'true' AS shows_all"
    "  FROM pg_policy WHERE polrelid = $1::regclass AND polcmd IN ('r', '*')"
    "  AND EXISTS (SELECT FROM unnest(polroles) role"
    "  WHERE CASE role WHEN 0 THEN true ELSE pg_has_role(role, 'USAGE') END)),"
    " rules AS (SELECT rulename::text, ev_type FROM pg_rewrite"
    "  WHERE ev_class = $1::regclass AND ev_type != '1' AND ev_enabled IN ('O', 'A'))"
    " SELECT relkind = 'f'"
    "  OR relkind = 'v' AND EXISTS (SELECT FROM below JOIN pg_foreign_table ON ftrelid = id),"
    " relkind = 'r' AND relhassubclass,"
    " row_security_active(oid),"
    " NOT EXISTS (SELECT FROM policies WHERE polpermissive AND shows_all)"
    "  OR EXISTS (SELECT FROM policies WHERE NOT polpermissive AND NOT shows_all),"
    " NOT EXISTS (SELECT FROM policies WHERE polpermissive),"
    " has_database_privilege(current_database(), 'TEMPORARY'),"
    " has_table_privilege(oid, 'SELECT'),"
    " EXISTS (SELECT FROM below JOIN pg_trigger ON tgrelid = id WHERE NOT tgisinternal),"
    " EXISTS (SELECT FROM below JOIN pg_constraint ON conrelid = id AND confrelid = id"
    "  WHERE NOT condeferred),"
    " (SELECT min(rulename) FROM rules),"
    " (SELECT min(rulename) FROM rules WHERE ev_type = '3')"
    " FROM pg_class WHERE oid = $1::regclass";

bool traits_may_hide_rows(struct link *link, const char *name, bool *out, struct lade_error *err)
{
    PGresult *row;

    if (!link_query(link, "SELECT row_security_active($1::regclass)", PASS(name), &row, err))
        return false;
    *out = cell_number(row, 0, 0);
    PQclear(row);
    if (!*out)
        return true;
    if (!link_query(link, details_sql, PASS(name), &row, err))
        return false;
    *out = cell_number(row, 0, 3);
    PQclear(row);
    return true;
}

bool traits_find(struct schema *schema, const struct table_def *table, struct arena *arena,
                 struct table_traits *out, struct lade_error *err)
{
    const char *name = schema_qualify(schema, table->name, arena);
    const char *own_indexes = table->model == MODEL_DUPLICATE ? "0" : "1";
    PGresult *row;

    if (!schema_run_verbatim(schema, outline_sql, PASS(name, own_indexes), &row, err))
        return false;
    *out = (struct table_traits){ .is_view = cell_number(row, 0, 0),
                                  .has_constraints = cell_number(row, 0, 1),
                                  .is_special = cell_number(row, 0, 2) };
    PQclear(row);
    if (!out->is_special)
        return true;
    if (!schema_run_verbatim(schema, details_sql, PASS(name), &row, err))
        return false;
    out->is_remote = cell_number(row, 0, 0);
    out->has_children = cell_number(row, 0, 1);
    out->has_row_security = cell_number(row, 0, 2);
    out->may_hide_rows = out->has_row_security && cell_number(row, 0, 3);
    out->hides_all_rows = out->has_row_security && cell_number(row, 0, 4);
    out->can_stage = cell_number(row, 0, 5);
    out->is_readable = cell_number(row, 0, 6);
    out->has_triggers = cell_number(row, 0, 7);
    out->refers_to_itself = cell_number(row, 0, 8);
    out->rule = arena_string(arena, cell_string(row, 0, 9));
    out->insert_rule = arena_string(arena, cell_string(row, 0, 10));
    PQclear(row);
    return true;
}
