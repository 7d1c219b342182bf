/* What a table has beyond its columns, its key and its plain indexes. */
#include "targets/postgres/types.h"

static const char uncarried_sql[] =
    "WITH RECURSIVE own (id) AS " THE_TABLE ","
    " columns AS (SELECT * FROM pg_attribute, own WHERE attrelid = id AND attnum > 0"
    "  AND NOT attisdropped),"
    " types (id) AS (SELECT atttypid FROM columns UNION SELECT CASE typtype WHEN 'd' THEN"
    "  typbasetype ELSE typelem END FROM types JOIN pg_type ON oid = id)"
    " SELECT format('%s \"%s\"', what, name) FROM ("
    " SELECT CASE contype WHEN 'f' THEN 'foreign key' ELSE 'check' END, conname FROM pg_constraint,"
    "  own WHERE conrelid = id AND contype IN ('f', 'c') AND conparentid = 0"
    " UNION ALL SELECT 'check of domain', typname FROM types JOIN pg_type t ON t.oid = id"
    "  WHERE EXISTS (SELECT FROM pg_constraint WHERE contypid = id AND contype = 'c')"
    " UNION ALL SELECT CASE WHEN attidentity != '' THEN 'identity of column'"
    "  WHEN attgenerated != '' THEN 'generated expression of column' ELSE 'default of column' END,"
    "  attname FROM columns JOIN pg_type t ON t.oid = atttypid"
    "  WHERE atthasdef OR attidentity != '' OR typdefault IS NOT NULL"
    " UNION ALL SELECT 'collation of column', attname FROM columns JOIN pg_type t"
    "  ON t.oid = atttypid WHERE attcollation != 0"
    "  AND attcollation != (SELECT CASE WHEN t.oid < " FIRST_CUSTOM_OID " THEN typcollation"
    "  ELSE oid END FROM pg_collation WHERE collname = 'default')"
    " UNION ALL SELECT 'trigger', tgname FROM pg_trigger, own"
    "  WHERE tgrelid = id AND NOT tgisinternal"
    " UNION ALL SELECT 'rule', rulename FROM pg_rewrite, own WHERE ev_class = id AND ev_type != '1'"
    " UNION ALL SELECT 'policy', polname FROM pg_policy, own WHERE polrelid = id"
    " UNION ALL SELECT CASE WHEN indisexclusion THEN 'exclusion constraint'"
    "  WHEN indpred IS NOT NULL THEN 'partial index' WHEN indexprs IS NOT NULL THEN"
    "  'expression index' ELSE amname || ' index' END, relname"
    "  FROM own, pg_index JOIN pg_class c ON c.oid = indexrelid JOIN pg_am m ON m.oid = relam"
    "  WHERE indrelid = id AND indisvalid AND NOT (" IS_PLAIN_INDEX ")"
    " UNION ALL SELECT 'partitioning of', $2 FROM pg_partitioned_table, own WHERE partrelid = id"
    " UNION ALL SELECT 'inheritance from', relname FROM own, pg_inherits"
    "  JOIN pg_class c ON c.oid = inhparent WHERE inhrelid = id AND relkind != 'p'"
    " ) found (what, name) ORDER BY what, name";

bool postgres_list_uncarried(struct target *target, const struct table_def *table,
                             struct arena *arena, struct names *out, struct lade_error *err)
{
    struct schema *schema = (struct schema *)target;

    return schema_strings(schema, uncarried_sql, PASS(schema->name, table->name), arena, out, err);
}
