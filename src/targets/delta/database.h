/*
 * What the files of the Delta target share. A database is a folder, with one for each table, and
 *
 *   _lade/format   the format version
 *   _lade/index    empty files that tell which tables' logs may hold a label or a shared position
 *
 * A transaction locks nothing. It writes files that no log names yet, and commits by creating the
 * table's next log entry, if no entry that came meanwhile conflicts with it.
 */
#ifndef LADE_DELTA_DATABASE_H
#define LADE_DELTA_DATABASE_H
#include "targets/delta/log.h"
#include "targets/delta/metadata.h"
#include "targets/delta/protocol.h"

#define OWN_TABLE_PREFIX "lade_"
/* Its number is the time before which VACUUM may have taken files that no entry named. */
#define VACUUM_KEY "lade/vacuum"
/* Then comes the time when the transaction began, in milliseconds. */
#define DATA_FILE_PREFIX "lade-"

struct snapshots {
    struct snapshot **items;
    size_t count;
};

struct delta {
    struct target base;
    struct arena arena;
    struct store store;
    const struct cancel *standing; /* heeded between transactions */
    struct snapshots tables;       /* those that have been looked at */
    struct delta_txn *txn;         /* that is open, or NULL */
    bool is_prepared;              /* for writing */
    /* An entry that was sent, and may yet arrive. */
    struct snapshot *doubted;
    int64_t doubted_version;
    bool was_abandoned; /* lade broke off the request, which the store may still be working on */
};

/* What a transaction does to one table, whose snapshot stays as it is until the commit. */
struct change {
    struct snapshot *table;
    int64_t base; /* its version */
    bool is_alone, holds_records;
    struct text protocol, metadata; /* none if they stay */
    struct records records;
    struct data_files added; /* those that are not live were removed again */
    struct data_files removed;
};

struct delta_txn {
    struct txn base;
    struct delta *delta;
    struct arena arena;
    const struct cancel *cancel;
    int64_t began_at; /* in milliseconds */
    const char *stem; /* of the names of its files */
    struct {
        struct change **items;
        size_t count;
    } changes;
    struct change *main; /* of the table that it is about */
    /* Its label, and positions that belong to no table. They go into the log of `main`. */
    struct records shared;
    struct records seen; /* those positions as they were found */
    bool is_shared;      /* other processes write files under its stem */
    enum { TXN_OPEN, TXN_IN_DOUBT, TXN_COMMITTED } state;
};

static inline struct delta *delta_of(struct target *target)
{
    return (struct delta *)target;
}

/* tables.c. The snapshot is current, unless the transaction holds it. The table need not exist. */
bool delta_table(struct delta *delta, const char *name, struct snapshot **out,
                 struct lade_error *err);
bool delta_list_logs(struct delta *delta, struct snapshots *out, struct arena *arena,
                     struct lade_error *err);
bool delta_list_tables(struct target *target, struct arena *arena, struct names *out,
                       struct lade_error *err);
bool delta_find_table(struct target *target, const char *name, struct arena *arena,
                      struct stored_table *out, struct lade_error *err);
bool delta_hold_table(struct txn *txn, const struct table_def *table, bool alone,
                      struct lade_error *err);
bool delta_create_table(struct txn *txn, const struct table_def *table, const char *definition,
                        struct lade_error *err);
bool delta_drop_table(struct txn *txn, const struct table_def *table, struct lade_error *err);
bool delta_truncate_table(struct txn *txn, const struct table_def *table, struct lade_error *err);
bool delta_alter_table(struct txn *txn, const struct schema_change *alteration,
                       struct lade_error *err);

/* change.c. NULL if the transaction, which may be NULL, does not hold the table. */
struct change *change_of(const struct delta_txn *txn, const struct snapshot *table);
struct change *change_hold(struct delta_txn *txn, struct snapshot *table);
/* For the table that the transaction is about, once it is known to allow that use. */
bool change_open(struct delta_txn *txn, const char *name, enum table_use use, struct change **out,
                 struct lade_error *err);
struct text change_metadata(const struct change *change);
/* The table's files as the transaction has left them. The list is in its arena. */
struct data_files change_list_files(struct delta_txn *txn, const struct change *change);
void change_remove_file(struct delta_txn *txn, struct change *change, struct data_file *file);
/* The transaction's, else the table's, else NULL. */
const struct record *change_find_record(const struct delta_txn *txn, const struct snapshot *table,
                                        const char *key);
/* For a label or a file. */
void change_put_record(struct delta_txn *txn, struct change *change, const char *id);
/* All whose keys start so. */
void change_forget_records(struct delta_txn *txn, struct change *change, const char *kind);

/* index.c. The record of a label or shared position, from whichever log has it, or NULL. */
bool index_find(struct delta *delta, const char *key, const struct record **out,
                struct snapshot **table, struct lade_error *err);
/* Before the table's log gets it. */
bool index_add(struct delta *delta, const char *key, const struct snapshot *table,
               struct lade_error *err);

/* bookkeeping.c: labels, positions and the ledger. */
extern const struct record_methods delta_record_methods;

/* scan.c */
bool delta_scan(struct target *target, const struct scan_request *request,
                const struct cancel *cancel, struct source **out, struct lade_error *err);
/* The rows of one file. The store, the metadata and the request outlive the source. */
bool data_file_read(struct store *store, const char *folder, const struct metadata *metadata,
                    const struct data_file *file, const struct scan_request *request,
                    struct source **out, struct lade_error *err);
/* sink.c */
bool delta_write(struct txn *txn, const struct write_request *request, struct sink **out,
                 struct lade_error *err);
/* delete.c */
bool delta_delete_rows(struct txn *txn, const struct delete_request *request, uint64_t *deleted,
                       struct lade_error *err);

/* sharing.c */
extern const struct file_sharing delta_sharing;
/* Removes the transaction's files that no entry names, as far as the store allows. */
void delta_sweep(struct delta_txn *txn);

/* commit.c */
bool delta_commit(struct txn *txn, struct lade_error *err);
/* Makes sure that an entry in doubt has arrived, or never will. */
bool delta_settle(struct delta *delta, struct lade_error *err);

/* vacuum.c */
bool delta_vacuum(struct target *target, const struct table_def *table, int64_t *seconds,
                  const struct cancel *cancel, uint64_t *removed, struct lade_error *err);
#endif
