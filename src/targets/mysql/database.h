/* The target and its one transaction, for the files of this folder. */
#ifndef LADE_MYSQL_DATABASE_H
#define LADE_MYSQL_DATABASE_H
#include "targets/mysql/link.h"
#include "targets/sql/dialect.h"
#include "targets/sql/driver.h"

/* The transaction in which the scans of some tables take turns. Zeroed while there is none. */
struct my_snapshot {
    struct my_link link;
    const struct cancel *cancel; /* while no scan has the link */
    struct arena arena;
    struct names tables;
};

/* It is the default database of each of its sessions, so a table needs only its own name. */
struct my_database {
    struct sql_target base;
    struct txn txn;
    struct arena arena;
    const char *name; /* NULL if the URL names none */
    struct my_link link;
    struct my_snapshot snapshot;
    struct names collations; /* that the server is known to have */
    bool has_records;        /* lade's own tables are known to be there */
    /* Of the transaction: whether it has asked for a named lock, and how many tables it has made.
     */
    bool has_locks;
    unsigned temporaries;
    bool skips_foreign_keys;
};

static inline struct my_database *my_database_of(struct txn *txn)
{
    return (struct my_database *)txn->target;
}

/* catalog.c */
bool my_list_tables(struct target *target, struct arena *arena, struct names *out,
                    struct lade_error *err);
bool my_list_views(struct target *target, struct arena *arena, struct names *out,
                   struct lade_error *err);
bool my_find_table(struct target *target, const char *name, struct arena *arena,
                   struct stored_table *out, struct lade_error *err);
/* SQL that tests a column of information_schema for exactly this name. */
const char *my_is_named(const struct my_database *database, const char *column, const char *name,
                        struct arena *arena);
/* Sets `has_records` if they are there, and refuses a format that is too new. */
bool my_look_for_records(struct my_database *database, struct lade_error *err);

/* choice.c */
bool my_choose_type(struct target *target, const struct column_origin *origin, struct arena *arena,
                    struct column_def *copy, struct lade_error *err);
bool my_widen_own_types(struct target *target, struct table_def *table, const struct cancel *cancel,
                        struct lade_error *err);

/* uncarried.c */
bool my_list_uncarried(struct target *target, const struct table_def *table, struct arena *arena,
                       struct names *out, struct lade_error *err);

/* dependents.c */
bool my_list_referrers(struct target *target, const struct table_def *table, struct arena *arena,
                       struct referrers *out, struct lade_error *err);
bool my_check_removal(struct target *target, const struct table_def *table, enum removal removal,
                      struct lade_error *err);
/* Adds those that the user may see to *out: all, or those that mention `column`. */
bool my_list_triggers(struct my_database *database, const char *table, const char *column,
                      struct arena *arena, struct names *out, struct lade_error *err);

/* alter.c */
bool my_check_alter(struct target *target, const struct schema_change *change,
                    struct lade_error *err);
bool my_alter_table(struct txn *txn, const struct schema_change *change, struct lade_error *err);

/* scan.c */
bool my_scan(struct target *target, const struct scan_request *request, const struct cancel *cancel,
             struct source **out, struct lade_error *err);
/* SQL for those of its conditions that the server may test. */
struct names my_scan_tests(const struct scan_request *request, struct arena *arena);
/*
 * A scan in the transaction, which locks its rows and has the link until it ends. Its last column
 * is `extra`, as bytes. With `in_stored_order` it uses no index.
 */
struct source *my_scan_for_update(struct my_database *database, const struct scan_request *request,
                                  const char *extra, bool in_stored_order);
bool my_begin_snapshot(struct target *target, const struct names *tables,
                       const struct cancel *cancel, struct lade_error *err);
/* That in two steps. Even after a failure the snapshot must be ended. */
bool my_start_snapshot(struct my_database *database, const struct cancel *cancel,
                       struct lade_error *err);
bool my_hold_in_snapshot(struct my_database *database, const struct names *tables,
                         struct lade_error *err);
/* Reads no row of it, and fails unless the user may read all its columns. */
bool my_touch_table(struct my_link *link, const char *table, struct arena *arena,
                    struct lade_error *err);
void my_end_snapshot(struct target *target);
bool my_pass_query(struct target *target, const char *sql, const struct cancel *cancel,
                   struct source **out, struct lade_error *err);
bool my_pass_statement_within(struct txn *txn, const char *sql, bool *must_run_alone,
                              struct lade_error *err);
bool my_pass_statement(struct target *target, const char *sql, const struct cancel *cancel,
                       struct lade_error *err);

/* tables.c */
extern const struct sql_dialect my_dialect;

bool my_check_name(const char *name, struct lade_error *err);
/* Commits the transaction, runs the statement, and begins another. Named locks stay. */
bool my_run_ddl(struct my_database *database, const char *sql, struct lade_error *err);
bool my_create_table(struct txn *txn, const struct table_def *table, const char *definition,
                     struct lade_error *err);
bool my_drop_table(struct txn *txn, const struct table_def *table, struct lade_error *err);
bool my_truncate_table(struct txn *txn, const struct table_def *table, enum removal removal,
                       struct lade_error *err);
#endif
