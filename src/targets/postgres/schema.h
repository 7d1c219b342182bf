/* The target and its one transaction, for the files of this folder. */
#ifndef LADE_POSTGRES_SCHEMA_H
#define LADE_POSTGRES_SCHEMA_H
#include "targets/postgres/copy_out.h"
#include "targets/sql/driver.h"

/* It is zeroed while there is none. */
struct snapshot {
    struct link link;
    struct arena arena;
    struct names tables;
    const struct source *reader; /* the scan that has the link */
    struct copy_out unread;      /* of a scan that was closed early, if it has a link */
};

struct schema {
    struct sql_target base;
    struct txn txn;
    struct arena arena;
    const char *name, *quoted;
    const char *database;
    struct link link;
    struct snapshot snapshot;
    bool is_source;         /* so lade's own tables count only if the role may read them */
    bool has_records;       /* lade's own tables are known to be there */
    bool may_not_upgrade;   /* they have an older format, and belong to another role */
    struct copier *copying; /* whose COPY has the link for now */
    unsigned stages;        /* how many temporary tables have been named */
};

static inline struct schema *schema_of(struct txn *txn)
{
    return (struct schema *)txn->target;
}

/* Appends the SQL with the schema and a dot for each "@". */
void schema_expand(const struct schema *schema, const char *sql, struct buffer *out);
/* Runs it so, after ending a COPY that is under way. */
bool schema_query(struct schema *schema, const char *sql, struct parameters parameters,
                  PGresult **out, struct lade_error *err);
/* For SQL that holds names of the user's, where "@" is itself. */
bool schema_run_verbatim(struct schema *schema, const char *sql, struct parameters parameters,
                         PGresult **out, struct lade_error *err);
/* The same, for the first value of the first row; NULL if there is none. */
bool schema_string(struct schema *schema, const char *sql, struct parameters parameters,
                   struct arena *arena, const char **out, struct lade_error *err);
/* As schema_query(). Appends the first value of each row. */
bool schema_strings(struct schema *schema, const char *sql, struct parameters parameters,
                    struct arena *arena, struct names *out, struct lade_error *err);
const char *quoted_name(struct arena *arena, const char *name);
/* A constant, for SQL that can have no parameters. */
const char *quoted_string(struct arena *arena, const char *string);
const char *schema_qualify(const struct schema *schema, const char *table, struct arena *arena);

/* driver.c */
extern const struct sql_driver postgres_driver;

bool records_look(struct schema *schema, struct lade_error *err);
/* Or upgrades them, in a transaction of its own. */
bool records_create(struct schema *schema, const struct cancel *cancel, struct lade_error *err);
/* If the server has refused a right, says which to ask for. Returns false. */
bool hint_grants(struct schema *schema, const char *table, struct lade_error *err);

/* catalog.c. THE_TABLE is the table $2 of the schema $1, which takes no right to find. */
#define TABLES                                                                                     \
    "pg_class c JOIN pg_namespace n ON n.oid = relnamespace AND relkind IN ('r', 'p', 'v', 'm', "  \
    "'f')"
#define THE_TABLE "(SELECT c.oid FROM " TABLES " WHERE nspname = $1 AND relname = $2)"
/* Among TABLES: it is not one of lade's own, nor a partition of another in its schema. */
#define IS_LISTED                                                                                  \
    "NOT (relispartition AND EXISTS (SELECT FROM pg_partition_ancestors(c.oid) JOIN pg_class a"    \
    " ON a.oid = relid WHERE a.oid != c.oid AND a.relnamespace = n.oid))"                          \
    " AND lower(relname) NOT IN (" RECORD_TABLES ")"

bool postgres_list_tables(struct target *target, struct arena *arena, struct names *out,
                          struct lade_error *err);
bool postgres_list_views(struct target *target, struct arena *arena, struct names *out,
                         struct lade_error *err);
bool postgres_find_table(struct target *target, const char *name, struct arena *arena,
                         struct stored_table *out, struct lade_error *err);
void postgres_hint_table(struct target *target, const char *name, struct lade_error *err);

/* native.c */
bool postgres_query(struct target *target, const char *sql, const struct cancel *cancel,
                    struct source **out, struct lade_error *err);
bool postgres_execute_within(struct txn *txn, const char *sql, bool *must_run_alone,
                             struct lade_error *err);
bool postgres_execute(struct target *target, const char *sql, const struct cancel *cancel,
                      struct lade_error *err);

/* tables.c */
bool postgres_hold_table(struct txn *txn, const struct table_def *table, bool alone,
                         struct lade_error *err);
bool postgres_create_table(struct txn *txn, const struct table_def *table, const char *definition,
                           struct lade_error *err);
bool postgres_create_bare_table(struct txn *txn, const struct table_def *table,
                                const char *definition, struct lade_error *err);
bool postgres_index_table(struct txn *txn, const struct table_def *table, struct lade_error *err);
bool postgres_drop_table(struct txn *txn, const struct table_def *table, struct lade_error *err);
bool postgres_store_definition(struct schema *schema, const char *table, const char *definition,
                               struct lade_error *err);
/* As CREATE TABLE has them. The checks are for sums in a wider type, and each starts with `lead`.
 */
const char *key_constraint_of(const struct table_def *table, struct arena *arena);
const char *range_checks_of(const struct table_def *table, const char *lead, struct arena *arena);
/* Whether lade makes its key a primary key, which takes no NULL. */
bool has_primary_key(const struct table_def *table);
/*
 * A published table without a primary key takes no UPDATE or DELETE until it has a replica
 * identity. This gives one to a table that lade creates, or whose key it changes.
 */
bool replica_identity_give(struct schema *schema, const struct table_def *table,
                           struct lade_error *err);
/*
 * For one that an earlier lade made, if it needs one now and nobody has chosen another. That keeps
 * readers out until the commit, so the caller's own scans of the table must have ended.
 */
bool replica_identity_ensure(struct schema *schema, const struct table_def *table,
                             struct lade_error *err);

/* indexes.c: plain indexes, which are those that a copy of a table gets. */
#define IS_PLAIN_INDEX                                                                             \
    "indisvalid AND indexprs IS NULL AND indpred IS NULL AND NOT indisexclusion AND (SELECT "      \
    "amname = 'btree' FROM pg_am a JOIN pg_class i ON a.oid = relam WHERE i.oid = indexrelid)"

bool indexes_describe(struct schema *schema, struct table_def *table, struct arena *arena,
                      struct lade_error *err);
bool indexes_create(struct schema *schema, const char *table, const struct plain_indexes *indexes,
                    struct lade_error *err);
bool indexes_drop(struct schema *schema, const struct plain_indexes *indexes,
                  struct lade_error *err);

/* uncarried.c */
bool postgres_list_uncarried(struct target *target, const struct table_def *table,
                             struct arena *arena, struct names *out, struct lade_error *err);

/* alter.c */
bool postgres_alter_table(struct txn *txn, const struct schema_change *change,
                          struct lade_error *err);

/* truncate.c */
bool postgres_truncate_table(struct txn *txn, const struct table_def *table, enum removal removal,
                             struct lade_error *err);
bool postgres_check_removal(struct target *target, const struct table_def *table,
                            enum removal removal, struct lade_error *err);

/* scan.c */
bool postgres_scan(struct target *target, const struct scan_request *request,
                   const struct cancel *cancel, struct source **out, struct lade_error *err);
/*
 * A scan inside the transaction, which can do nothing else until the scan's end. `extras` are
 * further expressions to select. take_field() gives them from each row's text in batch->encoded.
 */
bool scan_in_transaction(struct schema *schema, const struct scan_request *request,
                         const char *extras, struct source **out, struct lade_error *err);

/* snapshot.c */
bool postgres_begin_snapshot(struct target *target, const struct names *tables,
                             const struct cancel *cancel, struct lade_error *err);
/*
 * The same in two steps, for a snapshot that another session has exported, and must keep until the
 * first is done. Even after a failure it must be ended.
 */
bool snapshot_import(struct schema *schema, const struct names *tables, const char *exported,
                     const struct cancel *cancel, struct lade_error *err);
bool snapshot_lock_imported(struct schema *schema, struct lade_error *err);
void postgres_end_snapshot(struct target *target);

/* deferred.c: constraints that are INITIALLY DEFERRED. */
extern const struct deferred_methods postgres_deferred_methods;

/* delete.c */
bool postgres_check_delete(struct target *target, const struct table_def *table,
                           struct lade_error *err);
bool postgres_delete_rows(struct txn *txn, const struct delete_request *request, uint64_t *deleted,
                          struct lade_error *err);

/* sink.c */
bool postgres_check_write(struct target *target, const struct write_request *request,
                          struct lade_error *err);
bool postgres_write(struct txn *txn, const struct write_request *request, struct sink **out,
                    struct lade_error *err);
#endif
