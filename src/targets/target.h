/* A target is the database that holds the tables, and the truth about what was loaded. */
#ifndef LADE_TARGET_H
#define LADE_TARGET_H
#include "base/cancel.h"
#include "base/counts.h"
#include "targets/schema_change.h"
#include "types/cast.h"
#include "types/source.h"
#include "types/table.h"

/*
 * What a target can do beyond appending. Callers ask for these, and never for a kind of target. A
 * dry run has the abilities of the target that it stands in for.
 */
enum target_ability {
    ABILITY_MERGE = 1 << 0,           /* UNIQUE and AGGREGATE tables */
    ABILITY_MANY_TABLES = 1 << 1,     /* several tables under one label */
    ABILITY_PARALLEL_WRITES = 1 << 2, /* transactions need not take turns */
    ABILITY_LARGEINT = 1 << 3,
    ABILITY_SHARED_FILES = 1 << 4, /* other machines can write a transaction's rows */
    /* alter_table() takes any steps. Without it, it only adds last columns that are all NULL. */
    ABILITY_ALTER_IN_PLACE = 1 << 5,
    ABILITY_SCAN_DURING_ALTER = 1 << 6, /* readers need not wait for the commit of an ALTER */
    ABILITY_NAN = 1 << 7,               /* FLOAT and DOUBLE columns store it */
    ABILITY_TWO_PHASES = 1 << 8,        /* a load can be prepared, and committed later */
    ABILITY_GROUP_COMMIT = 1 << 9,      /* loads with different labels can share a transaction */
    /* Creating or altering a table commits, or rolls back, together with a load's rows. */
    ABILITY_TRANSACTIONAL_DDL = 1 << 10,
    ABILITY_VACUUM = 1 << 11, /* replaced files stay until vacuum() removes them */
    ABILITY_NUL_IN_TEXT = 1 << 12,
    ABILITY_INFINITY = 1 << 13, /* FLOAT and DOUBLE columns store both */
};

/* What a target makes of text in its own form. */
struct native_value {
    struct value value;
    enum fault fault;
    bool is_verbatim; /* lade's type cannot hold it, so the target is given the text */
};

/* Tried on text that does not convert to the column's type. False if it is no form of its own. */
typedef bool native_text_reader(const struct column_def *column, const struct cast_context *context,
                                struct text text, struct native_value *out);

/* A table as the target knows it. */
struct stored_table {
    const char *definition; /* the CREATE TABLE that lade stored, if lade created it */
    /* As it is found by looking. NULL only where the target vouches for the definition. */
    struct table_def *real;
    bool has_own_unique_key; /* the one that lade gives a table in place of a primary key */
    const struct lade_error *refusal; /* optional: why lade can only read it */
    const char *warning;              /* optional: for whoever writes to it */
};

/* A column of any database, of which a SYNC is to make a copy. */
struct column_origin {
    const struct column_def *column; /* as its own target has described it */
    const char *kind;                /* of that target */
    bool is_same_kind;
    bool is_indexed;        /* the copy is part of the key, or of an index */
    struct names *warnings; /* for what the user should know of the choice */
};

/* A foreign key that refers to a table. */
struct referrer {
    const char *table;  /* that has it */
    const char *action; /* ON DELETE, if that changes its rows; else NULL */
    bool may_be_deferred;
    /* For the target's own scan: which rows it refers to. NULL if lade may not find out. */
    const char *condition;
    const char *whole;  /* optional: the table beside it of which `table` is a partition */
    bool is_deferrable; /* by defer_foreign_keys(), where that cannot defer them all */
};

struct referrers {
    struct referrer *items;
    size_t count;
};

/* Why rows go that no condition names. For an overwrite they come back, and no reader may wait. */
enum removal { REMOVE_FOR_OVERWRITE, REMOVE_FOR_TRUNCATE, REMOVE_FOR_DROP };

/* A finished load. */
struct label_record {
    const char *label;
    const char *attempt; /* tells this run of the statement from any other */
    const char *digest;  /* of the statement */
    int64_t finished_at;
    struct row_counts counts;
    uint64_t files; /* how many entries it made in the ledger */
};

/* A file that a table has had. */
struct ledger_entry {
    const char *table, *url; /* the key */
    const char *version;     /* empty if the store gave none */
    uint64_t size, rows;
    const char *label; /* of the latest load; NULL if it was only marked */
    int64_t loaded_at;
    const char *source_column; /* which names the file in each of its rows, or NULL */
    bool is_undoable;          /* those rows are all that the load changed, and all its own */
};

/* Entries in any order, by `label` if that is set, else those of the table with the URL prefix. */
struct ledger_scan {
    const char *table, *prefix, *label;
    /* The entry lasts only for the call. */
    void (*visit)(void *context, const struct ledger_entry *entry);
    void *context;
};

/* How far a source has been read, or a count: a byte string under a name. */
struct position {
    const char *table; /* NULL for a position of the database */
    const char *name;
    struct text value;
};

struct positions {
    struct position *items;
    size_t count;
};

struct position_query {
    const char *table, *name;
    bool is_prefix; /* all whose names start so; only for a table */
};

/* The tables in which a SQL database keeps lade's records, as a list of SQL strings. */
#define RECORD_TABLES                                                                              \
    "'lade_format', 'lade_labels', 'lade_tables', 'lade_files', 'lade_positions', "                \
    "'lade_tombstones'"

/* How the names of a SYNC's positions start. In format 1 they were URLs in the ledger. */
#define SYNC_POSITIONS "table:"

/* column `comparison` constant, where the constant is valid and has the column's type. */
struct scan_condition {
    size_t column;
    enum { COMPARE_EQ, COMPARE_LT, COMPARE_LE, COMPARE_GT, COMPARE_GE } comparison;
    struct value constant;
};

/* It outlives the scan and its batches. Columns are indexes into the table's. */
struct scan_request {
    const struct table_def *table;
    const size_t *columns; /* may be none: then the batches only count rows */
    size_t column_count;
    /* The target may skip rows that fail one, but need not: the caller tests them again. */
    const struct scan_condition *conditions;
    size_t condition_count;
    /* A value that its type cannot hold may come verbatim with a fault, and is no error. */
    bool takes_verbatim;
    const struct referrer *referrer; /* optional: only the rows that it refers to */
};

/* What becomes of a row whose key is there already, stored before or earlier in the load. */
enum on_conflict { CONFLICT_MERGE, CONFLICT_IGNORE, CONFLICT_REJECT };

struct write_column {
    size_t index;          /* among the table's columns */
    enum merge_rule merge; /* MERGE_KEEP for keys, and for values that only a new key takes */
};

struct conflict_counts {
    uint64_t merged, ignored, rejected;
    uint64_t diverted; /* taken by a trigger or rule, which may have stored them elsewhere */
};

/*
 * It outlives the sink, whose batches have these columns in this order, typed as in the table and
 * checked for NULL, length and `storable`. Rows apply in order, and NULL keys are equal.
 */
struct write_request {
    const struct table_def *table;
    const struct write_column *columns;
    size_t column_count;
    enum on_conflict on_conflict;
    /*
     * Among `columns`, or NOT_FOUND. A row or delete applies unless the stored key has a greater
     * value there, and a deleted key keeps its value for that test. NULL is the least.
     */
    size_t sequence;
    /* The table's sequence column, where `columns` lack it: a deleted key keeps that value. */
    const struct column_def *unfed_sequence;
    bool deletes; /* batches may have rows that delete their key */
    /*
     * No stored row and no other row has a row's key, so the target may insert the rows as they
     * are. If that is untrue, a row is rejected, or the write or index_table() fails.
     */
    bool keys_are_new;
    /* No two rows have one key, and `conflicts` need not count those that meet a stored one. */
    bool keys_differ;
    /* If set, a row for a new key is rejected for this reason. */
    const char *new_key_reason;
    /* The target may reject rows until the sink has finished. It calls on the writer's thread. */
    void (*reject)(void *context, size_t input, const struct reject *reject);
    /* Adds to an error that the sink's finish() gives the row that it is about. */
    void (*locate)(void *context, size_t input, uint64_t line, struct lade_error *err);
    void *context;
    struct conflict_counts *conflicts; /* added to */
};

/* Rows to delete, chosen by the caller from what a scan inside the transaction yields. */
struct delete_request {
    struct scan_request scan;
    /* Sets doomed[row], which starts false, for each row to delete. */
    bool (*pick)(void *context, struct batch *batch, bool *doomed, struct lade_error *err);
    void *context;
};

/* First member of each kind of target. It belongs to one thread. */
struct target {
    const struct target_methods *methods;
    const struct record_methods *records;
    const struct log_methods *log; /* optional: see change_log.h */
    const char *kind;              /* such as "SQLite" */
    unsigned abilities;
    native_text_reader *read_native_text; /* optional */
    const char *retention_property;       /* for ABILITY_VACUUM: what sets a table's retention */
    struct read_only *read_only;          /* set for a source, which lade only reads */
};

/* First member of each kind of transaction. After any failure it can only be closed. */
struct txn {
    const struct txn_methods *methods;
    struct target *target;
};

/*
 * What a target remembers of its loads: labels, the ledger of files, and positions. They commit
 * with the rows. While a transaction is open, the methods that take the target see its changes.
 */
struct record_methods {
    /* Leaves *out zeroed if no load has finished under it. It does not wait for a writer. */
    bool (*find_label)(struct target *target, const char *label, struct arena *arena,
                       struct label_record *out, struct lade_error *err);
    /* A load's first write. Fails with ERROR_LABEL_USED. */
    bool (*claim_label)(struct txn *txn, const struct label_record *record, struct lade_error *err);
    /* Its last: records the counts and the time. */
    bool (*finish_label)(struct txn *txn, const struct label_record *record,
                         struct lade_error *err);
    /* One label, or all for NULL. */
    bool (*forget_labels)(struct txn *txn, const char *label, struct lade_error *err);

    /*
     * Waits until no other transaction holds the table's ledger and positions, and keeps them for
     * this one. The finders then see all that those transactions committed. A target without locks
     * does not wait, and the commit fails with ERROR_ABORTED if another has changed the same.
     */
    bool (*hold_records)(struct txn *txn, const char *table, struct lade_error *err);

    bool (*scan_ledger)(struct target *target, const struct ledger_scan *scan,
                        struct lade_error *err);
    /* Each replaces the entry with its key. The keys differ. */
    bool (*record_files)(struct txn *txn, const struct ledger_entry *entries, size_t count,
                         struct lade_error *err);
    /* All of the table's for NULL. */
    bool (*forget_files)(struct txn *txn, const char *table, const struct names *urls,
                         struct lade_error *err);

    /* Adds those that the query names to *out, in any order. Each value has a NUL after it. */
    bool (*find_positions)(struct target *target, const struct position_query *query,
                           struct arena *arena, struct positions *out, struct lade_error *err);
    /* Stores it, or forgets it if the value has no bytes. position_move() compares first. */
    bool (*put_position)(struct txn *txn, const struct position *position, struct lade_error *err);
    /*
     * Optional. A target stays at format 1 if this user may not upgrade it, and then takes only
     * positions that are numbers.
     */
    bool (*has_format_1)(struct txn *txn, bool *out, struct lade_error *err);
};

struct target_methods {
    /* The user's tables, by name. */
    bool (*list_tables)(struct target *target, struct arena *arena, struct names *out,
                        struct lade_error *err);
    /* Optional: those of them that are views. */
    bool (*list_views)(struct target *target, struct arena *arena, struct names *out,
                       struct lade_error *err);
    /* Names ignore case. Leaves *out zeroed if there is no such table. */
    bool (*find_table)(struct target *target, const char *name, struct arena *arena,
                       struct stored_table *out, struct lade_error *err);
    /* Optional: improves the hint of the error that there is no such table. */
    void (*hint_table)(struct target *target, const char *name, struct lade_error *err);
    /* What a real column has as `declared`, if lade made it for this type. Optional without `real`.
     */
    const char *(*declare_type)(const struct type *type, struct arena *arena);
    /*
     * Optional: improves on the type of a copy, and changes nothing in the database. *copy arrives
     * with the origin's `declared`, `type`, `storable` and `native` if that is of the same kind,
     * and else with only a type of lade's that loses nothing. If it leaves with `declared`, the
     * other three are as find_table() will give them.
     */
    bool (*choose_type)(struct target *target, const struct column_origin *origin,
                        struct arena *arena, struct column_def *copy, struct lade_error *err);
    /*
     * Optional, before a copy to the same kind of database: widens the `declared` of each column
     * that holds a value which a new column of that type would refuse.
     */
    bool (*widen_own_types)(struct target *target, struct table_def *table,
                            const struct cancel *cancel, struct lade_error *err);
    /*
     * Optional, where a declaration does not bind the values: reads the table, and corrects its
     * columns in place. A key column that holds no NULL becomes NOT NULL. If `widens`, a column
     * that holds what its type cannot gets a type that can.
     */
    bool (*survey)(struct target *target, struct table_def *table, bool widens,
                   const struct cancel *cancel, struct lade_error *err);
    /* Optional: refuses the name of a table or column that the database would cut or not take. */
    bool (*check_name)(const char *name, struct lade_error *err);
    /* Optional. In a transaction, nobody can add a row that a referrer's action would change. */
    bool (*list_referrers)(struct target *target, const struct table_def *table,
                           struct arena *arena, struct referrers *out, struct lade_error *err);
    /* All optional, for a dry run: they fail where the real change is known to. */
    bool (*check_alter)(struct target *target, const struct schema_change *change,
                        struct lade_error *err);
    bool (*check_removal)(struct target *target, const struct table_def *table,
                          enum removal removal, struct lade_error *err);
    bool (*check_write)(struct target *target, const struct write_request *request,
                        struct lade_error *err);
    bool (*check_delete)(struct target *target, const struct table_def *table,
                         struct lade_error *err);
    /*
     * Committed rows as of its first next(), even beside this target's own transaction. Any thread
     * may drain it. It must be closed before that transaction commits.
     */
    bool (*scan)(struct target *target, const struct scan_request *request,
                 const struct cancel *cancel, struct source **out, struct lade_error *err);
    /*
     * Both optional. From the one to the other, all scans of these tables see the same committed
     * state, provided that each is closed, or read to its end, before the next is first read.
     */
    bool (*begin_snapshot)(struct target *target, const struct names *tables,
                           const struct cancel *cancel, struct lade_error *err);
    void (*end_snapshot)(struct target *target);
    /* Optional: adds what a copy of the table lacks, such as `foreign key "f"`, to *out. */
    bool (*list_uncarried)(struct target *target, const struct table_def *table,
                           struct arena *arena, struct names *out, struct lade_error *err);
    /*
     * Both optional: they run SQL of the database's own. A query can change nothing. Its source
     * knows its columns on return, and is otherwise like that of a scan.
     */
    bool (*query)(struct target *target, const char *sql, const struct cancel *cancel,
                  struct source **out, struct lade_error *err);
    bool (*execute)(struct target *target, const char *sql, const struct cancel *cancel,
                    struct lade_error *err);
    /* Waits its turn behind other writers. While it is open, the finders above see its changes. */
    bool (*begin)(struct target *target, const struct cancel *cancel, struct txn **out,
                  struct lade_error *err);
    void (*close)(struct target *target);
    /*
     * For ABILITY_VACUUM: removes the table's files that no reader has been led to for *seconds,
     * and adds their number to *removed. It raises *seconds, which may be -1, to the table's own
     * retention.
     */
    bool (*vacuum)(struct target *target, const struct table_def *table, int64_t *seconds,
                   const struct cancel *cancel, uint64_t *removed, struct lade_error *err);
};

/*
 * For ABILITY_SHARED_FILES. Each other process begins a transaction of its own, joins it to the
 * first, writes, and hands over in place of a commit. What is not taken over is removed.
 */
struct file_sharing {
    /* Gives what join() takes. */
    const char *(*share)(struct txn *txn);
    void (*join)(struct txn *txn, const char *share);
    void (*hand_over)(struct txn *txn, struct buffer *out);
    /* The table must be held. */
    bool (*take_over)(struct txn *txn, struct text handed, struct lade_error *err);
};

struct txn_methods {
    /* Keeps others from redefining the table, and if `alone`, from writing to it. */
    bool (*hold_table)(struct txn *txn, const struct table_def *table, bool alone,
                       struct lade_error *err);
    /*
     * `definition` is what find_table() will give. A column with `declared` gets that type. The
     * key's columns may stand anywhere. Each of `indexes` gets its name, or one like it that is
     * free.
     */
    bool (*create_table)(struct txn *txn, const struct table_def *table, const char *definition,
                         struct lade_error *err);
    /*
     * Both optional: create_table() in two steps, for rows that are faster written before there is
     * a key or an index. The writes in between have `keys_are_new`.
     */
    bool (*create_bare_table)(struct txn *txn, const struct table_def *table,
                              const char *definition, struct lade_error *err);
    bool (*index_table)(struct txn *txn, const struct table_def *table, struct lade_error *err);
    /* Both forget the keys that were deleted. Only a drop forgets positions and files. */
    bool (*drop_table)(struct txn *txn, const struct table_def *table, struct lade_error *err);
    bool (*truncate_table)(struct txn *txn, const struct table_def *table, enum removal removal,
                           struct lade_error *err);
    /*
     * Changes the columns, the listed indexes and the definition, and nothing else; or refuses, and
     * names what is in the way. The table is held alone, and its values are known to convert. A
     * step's columns have `declared` as for create_table(), and a RETYPE may change only that.
     */
    bool (*alter_table)(struct txn *txn, const struct schema_change *change,
                        struct lade_error *err);

    /* Optional: puts off the test of every foreign key that allows it until the end. */
    bool (*defer_foreign_keys)(struct txn *txn, struct lade_error *err);
    /* Where the commit would not test them: does so, from and to the tables that were changed. */
    bool (*check_foreign_keys)(struct txn *txn, const struct names *tables, struct lade_error *err);

    /* Adds the number of rows that went to *deleted. Fails if the table keeps one of them. */
    bool (*delete_rows)(struct txn *txn, const struct delete_request *request, uint64_t *deleted,
                        struct lade_error *err);

    /*
     * Several sinks may be open at once, also on one table. They are closed before the commit. When
     * a row fails a write, the error's place is its line, and the caller adds the batch's file.
     */
    bool (*write)(struct txn *txn, const struct write_request *request, struct sink **out,
                  struct lade_error *err);

    /*
     * Optional, before a label is claimed: runs SQL of the database's own. If that cannot run in a
     * transaction, it fails and sets *must_run_alone. The session may keep what the SQL has set.
     */
    bool (*execute)(struct txn *txn, const char *sql, bool *must_run_alone, struct lade_error *err);

    /* Durable on return. */
    bool (*commit)(struct txn *txn, struct lade_error *err);
    /* Rolls back unless committed. */
    void (*close)(struct txn *txn);
    const struct file_sharing *sharing;      /* optional */
    const struct deferred_methods *deferred; /* optional */
};

enum target_mode {
    TARGET_EXISTING,
    TARGET_CREATE, /* if absent */
    /*
     * Changes nothing: tables and labels change in memory, on top of what the target holds if it
     * exists, and rows are discarded.
     */
    TARGET_DRY_RUN,
};

/* What CREATE DATABASE says of a target. */
struct target_binding {
    const char *url;
    const char *database;      /* names a PostgreSQL target's schema. With NULL that is "public" */
    const char *schema;        /* or NULL */
    const char *folder;        /* where a relative path starts */
    struct properties storage; /* how to reach an object store, or the "resource" that says so */
};

/* Checks it, and gives the one URL that says it all. */
bool target_resolve_url(const struct target_binding *binding, struct arena *arena, const char **out,
                        struct lade_error *err);
/* Whether a word of the command line is meant as a URL, and not as a name. */
bool target_is_url(const char *word);
/* The schema that a resolved URL names, or NULL; and the URL without it. */
const char *target_schema(const char *url, struct arena *arena);
const char *target_without_schema(const char *url, struct arena *arena);
/* Refuses a binding that has no URL, and yet a property that only some targets take. */
bool target_check_without_url(const struct target_binding *binding, struct lade_error *err);
/* Whether the URL leads to an object store, so that its binding takes `storage`. */
bool target_is_in_a_store(const char *url);
/*
 * The URL of a database that lives in the home, from its path without an extension. If `is_absent`,
 * the URL names a file that is never there.
 */
const char *target_url_in_home(const char *path, bool is_absent, struct arena *arena);
/* The resource that a resolved URL names, or NULL; and the URL with its properties in its place. */
const char *target_resource(const char *url, struct arena *arena);
const char *target_with_resource(const char *url, const struct properties *resource,
                                 struct arena *arena);
/*
 * Refuses a target whose format is newer than this program. `cancel` outlives the target, and stops
 * the methods that take no token while no transaction is open.
 */
bool target_open(const char *url, enum target_mode mode, const struct cancel *cancel,
                 struct target **out, struct lade_error *err);
/* The same for a database that must exist, and is only read. Refusals call it by `name`. */
bool target_open_source(const char *url, const char *name, const struct cancel *cancel,
                        struct target **out, struct lade_error *err);
/* What is equal for two targets exactly if they are one database, however they were reached. */
bool target_identify(struct target *target, const char *url, const struct cancel *cancel,
                     struct arena *arena, const char **out, struct lade_error *err);
/* Appends the first value of each row that query() gives, which must be text. */
bool target_query_names(struct target *target, const char *sql, const struct cancel *cancel,
                        struct arena *arena, struct names *out, struct lade_error *err);
/* Removes the files of a database that lade made in its home, once no load writes to it. */
bool target_destroy(const char *url, const struct cancel *cancel, struct lade_error *err);
/* Those that it takes to create or load the table. */
unsigned abilities_for_table(const struct table_def *table);
/* Refuses, by name, the first of those `needed` that the target lacks; and any source. */
bool target_check_abilities(const struct target *target, unsigned needed, struct lade_error *err);
/* Those of the target that a database gets if it names none. */
unsigned target_default_abilities(void);
void target_close(struct target *target);
void txn_close(struct txn *txn);

void conflict_counts_add(struct conflict_counts *total, const struct conflict_counts *more);
struct ledger_entry ledger_entry_copy(const struct ledger_entry *entry, struct arena *arena);

/* The hint and reason for a row that on_conflict rejects. */
#define CONFLICT_REASON "a row with this key exists already"
#define CONFLICT_HINT "Set \"on_conflict\" to \"overwrite\" or \"ignore\" to accept such rows."

/* The hint for a value that only a target's own type can hold. */
#define NATIVE_TYPE_HINT                                                                           \
    "None of lade's types holds it. A PostgreSQL table that you create there yourself may."

/* What every target says of a label that is taken. Returns false. */
bool error_label_used(struct lade_error *err, const char *label);
/* And of rows that were to be deleted, and are still there. */
bool error_rows_not_deleted(struct lade_error *err, const char *table, uint64_t stayed,
                            uint64_t picked);
/* The same for a table that was to be emptied. */
bool error_rows_stayed(struct lade_error *err, const char *table);
#endif
