/* What the catalog says of the tables to follow: their partitions, replica identities and keys. */
#ifndef LADE_POSTGRES_SURVEY_H
#define LADE_POSTGRES_SURVEY_H
#include "targets/postgres/log/log.h"
#include "targets/postgres/log/pgoutput.h"

/*
 * A member of a WITH RECURSIVE that has the tables `chosen`: each of those, and its partitions at
 * all levels. pg_partition_tree() would lock them.
 */
#define FAMILY                                                                                     \
    "family (root, id, attached) AS (SELECT oid, oid, '' FROM chosen UNION ALL"                    \
    " SELECT root, inhrelid, i.xmin::text FROM family JOIN pg_class p ON p.oid = id"               \
    " AND p.relkind = 'p' JOIN pg_inherits i ON inhparent = id)"

/*
 * Joins to the pg_class `r` the index that is its replica identity, with its columns as `key`. For
 * FULL it is the best that can serve as a key.
 */
#define JOIN_KEY                                                                                   \
    "LEFT JOIN LATERAL (SELECT indexrelid, key FROM pg_index,"                                     \
    " LATERAL (SELECT (indkey::int2[])[0:indnkeyatts - 1]) k (key) WHERE indrelid = r.oid"         \
    " AND indisunique AND indimmediate AND indisvalid AND indpred IS NULL AND indexprs IS NULL"    \
    " AND CASE r.relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident"             \
    " WHEN 'f' THEN NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = indrelid"                \
    " AND attnum = ANY (key) AND (NOT attnotnull OR attgenerated != '')) END"                      \
    " ORDER BY NOT indisprimary, indexrelid LIMIT 1) key_index ON true"

/* A table, or one of its partitions. */
struct surveyed_relation {
    Oid id;
    const char *name;
    const char *sql; /* with its schema, and quoted where it must be */
    char kind;       /* as in pg_class.relkind */
    enum replica_identity identity;
    bool is_logged;
    struct names keys, generated;
    bool has_virtual_column;
};

struct surveyed_table {
    struct surveyed_relation own;
    struct {
        struct surveyed_relation *items; /* those that hold rows */
        size_t count;
    } partitions;
    bool may_select, is_owned, has_row_security; /* for this role */
    bool is_listed;                              /* by name, in the publication */
    bool is_filtered;                            /* there, by rows or columns */
};

/* Gives one for each name. It fails with ERROR_ABORTED if a table has gone. */
bool survey_tables(struct schema *schema, const char *publication, const struct names *tables,
                   struct arena *arena, struct surveyed_table **out, struct lade_error *err);
/* Whether the server would refuse to update or delete its rows while lade publishes it. */
bool publishing_breaks_writes(const struct surveyed_table *table);
#endif
