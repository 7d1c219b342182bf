#include "targets/postgres/log/survey.h"

#include "targets/postgres/array_text.h"

static const char survey_sql[] =
    "WITH RECURSIVE chosen AS (SELECT c.oid, place FROM " TABLES ","
    " unnest($2::text[]) WITH ORDINALITY wanted (name, place)"
    " WHERE nspname = $1 AND relname = name::name), " FAMILY
    " SELECT place - 1, id = root, id, relname, format('%I.%I', nspname, relname), relkind,"
    " relreplident, relpersistence = 'p',"
    " ARRAY(SELECT attname FROM unnest(key) WITH ORDINALITY k (number, rank)"
    "  JOIN pg_attribute ON attrelid = id AND attnum = number ORDER BY rank),"
    " ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = id AND attgenerated != ''"
    "  AND NOT attisdropped ORDER BY attnum),"
    " EXISTS (SELECT FROM pg_attribute WHERE attrelid = id AND attgenerated = 'v'),"
    " has_any_column_privilege(id, 'SELECT'), pg_has_role(relowner, 'USAGE'),"
    " row_security_active(id), prrelid IS NOT NULL, prqual IS NOT NULL OR prattrs IS NOT NULL"
    " FROM family JOIN chosen ON chosen.oid = root JOIN pg_class r ON r.oid = id"
    " JOIN pg_namespace n ON n.oid = relnamespace " JOIN_KEY
    " LEFT JOIN pg_publication_rel ON prrelid = id"
    " AND prpubid = (SELECT oid FROM pg_publication WHERE pubname = $3)"
    " WHERE id = root OR relkind != 'p' ORDER BY place, relname";

enum {
    PLACE,
    IS_ROOT,
    ID,
    NAME,
    SQL_NAME,
    KIND,
    IDENTITY,
    IS_LOGGED,
    KEYS,
    GENERATED,
    HAS_VIRTUAL_COLUMN,
    MAY_SELECT,
    IS_OWNED,
    HAS_ROW_SECURITY,
    IS_IN_PUBLICATION,
    IS_FILTERED,
};

static struct names cell_names(const PGresult *result, int row, int column, struct arena *arena)
{
    struct array_text array;
    struct names names = { 0 };

    array_text_read(text_of(PQgetvalue(result, row, column)), ',', arena, &array);
    for (size_t i = 0; i < array.elements.count; i++) {
        const char *name = arena_text(arena, array.elements.items[i].text).bytes;

        *LIST_PUSH(arena, &names) = name;
    }
    return names;
}

static void read_row(const PGresult *result, int row, struct arena *arena,
                     struct surveyed_table *table)
{
    const struct surveyed_relation relation = {
        .id = (Oid)cell_number(result, row, ID),
        .name = arena_string(arena, cell_string(result, row, NAME)),
        .sql = arena_string(arena, cell_string(result, row, SQL_NAME)),
        .kind = *PQgetvalue(result, row, KIND),
        .identity = (enum replica_identity)PQgetvalue(result, row, IDENTITY)[0],
        .is_logged = cell_number(result, row, IS_LOGGED),
        .keys = cell_names(result, row, KEYS, arena),
        .generated = cell_names(result, row, GENERATED, arena),
        .has_virtual_column = cell_number(result, row, HAS_VIRTUAL_COLUMN),
    };

    if (!cell_number(result, row, IS_ROOT)) {
        *LIST_PUSH(arena, &table->partitions) = relation;
        return;
    }
    table->own = relation;
    table->may_select = cell_number(result, row, MAY_SELECT);
    table->is_owned = cell_number(result, row, IS_OWNED);
    table->has_row_security = cell_number(result, row, HAS_ROW_SECURITY);
    table->is_listed = cell_number(result, row, IS_IN_PUBLICATION);
    table->is_filtered = cell_number(result, row, IS_FILTERED);
}

/* In a transaction, whose settings keep the server from compiling so involved a query. */
static bool run_survey(struct link *link, struct parameters parameters, PGresult **out,
                       struct lade_error *err)
{
    if (link->in_transaction)
        return link_query(link, survey_sql, parameters, out, err);
    const bool ok = link_begin(link, LINK_READS, link->standing, err) &&
                    link_query(link, survey_sql, parameters, out, err);

    link_end(link);
    return ok;
}

bool survey_tables(struct schema *schema, const char *publication, const struct names *tables,
                   struct arena *arena, struct surveyed_table **out, struct lade_error *err)
{
    struct buffer names = { 0 };
    PGresult *result;

    for (size_t i = 0; i < tables->count; i++)
        array_add(&names, tables->items[i]);
    if (!run_survey(&schema->link, PASS(schema->name, array_finish(&names, arena), publication),
                    &result, err))
        return false;
    *out = ARENA_ARRAY(arena, struct surveyed_table, tables->count);
    for (int row = 0; row < PQntuples(result); row++)
        read_row(result, row, arena, &(*out)[cell_number(result, row, PLACE)]);
    PQclear(result);
    for (size_t i = 0; i < tables->count; i++)
        if (!(*out)[i].own.id)
            return error_set(err, ERROR_ABORTED,
                             "another session has dropped or renamed table \"%s\"",
                             tables->items[i]);
    return true;
}

/* An identity must be published whole, and a virtual column cannot be. */
static bool refuses_writes(const struct surveyed_relation *relation)
{
    if (relation->kind != 'r')
        return false;
    return relation->identity == IDENTITY_FULL ? relation->has_virtual_column
                                               : !relation->keys.count;
}

bool publishing_breaks_writes(const struct surveyed_table *table)
{
    for (size_t i = 0; i < table->partitions.count; i++)
        if (refuses_writes(&table->partitions.items[i]))
            return true;
    return refuses_writes(&table->own);
}
