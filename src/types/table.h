/* What CREATE TABLE says. A definition lives in an arena. */
#ifndef LADE_TABLE_H
#define LADE_TABLE_H
#include "base/names.h"
#include "base/properties.h"
#include "types/value.h"

/* What becomes of rows with equal keys. */
enum table_model { MODEL_DUPLICATE, MODEL_UNIQUE, MODEL_AGGREGATE };

/* How a column's stored value meets a new one for the same key. */
enum merge_rule {
    MERGE_KEEP, /* the stored value stays; in a definition, no rule was written */
    MERGE_REPLACE,
    MERGE_REPLACE_IF_NOT_NULL,
    MERGE_SUM,
    MERGE_MIN,
    MERGE_MAX,
};

enum default_kind {
    DEFAULT_NONE,
    DEFAULT_NULL,
    DEFAULT_TEXT,
    DEFAULT_CURRENT_DATE,
    DEFAULT_CURRENT_TIMESTAMP,
    DEFAULT_BY_TARGET, /* in a table that lade did not create: writes leave the column out */
};

struct column_def;

/* The target's own type of a column, in a table that lade did not create. */
struct native_type {
    const void *details; /* the target's */
    bool
        keeps_spelling; /* it stores more of a value's text than lade's type does, such as blanks */
    /*
     * Optional: whether the target will round or cut the value without an error. `source` is the
     * text that it was read from; its `bytes` are NULL if there was none.
     */
    bool (*rounds)(const struct column_def *column, const struct value *value, struct text source);
    /* From choose_type(): the target must first create or widen it, when it is given the column. */
    bool is_pending;
    bool refuses_null; /* although the column is described as nullable, since it reads as NULL */
};

struct column_def {
    const char *name;
    const struct type *type;
    bool not_null;
    bool is_key;
    bool hidden; /* lade's own, such as a sequence column: `*` and DESC leave it out */
    enum merge_rule merge;
    enum default_kind default_kind;
    struct text default_text;
    int default_scale; /* of CURRENT_TIMESTAMP(n) */
    bool on_update_now;
    int on_update_scale;
    bool auto_increment;
    int64_t auto_increment_start;
    const char *generated; /* the SQL of its expression, or NULL */
    const char *comment;   /* or NULL */
    /*
     * Its type in the target's own words, if lade goes by that and not by a definition of its own.
     * A column that is created or altered with it gets exactly this type, so it says all that a
     * copy needs, such as a character set. The stored definition has only `type`.
     */
    const char *declared;
    /* Optional, with a declared type: false for a valid value that the target would change. */
    bool (*storable)(const struct type *type, const struct value *value);
    const struct native_type *native; /* optional; such a column takes verbatim values */
    /*
     * A SYNC copies it between two columns of one declared type. A scan that takes verbatim values
     * may then give one for any value that lade would change, and a write stores it as it was.
     */
    bool as_stored;
    struct location at;
};

struct column_defs {
    struct column_def *items;
    size_t count;
};

struct bound {
    enum { BOUND_TEXT, BOUND_NULL, BOUND_MAXVALUE } kind;
    struct text text;
};

/* A bound for each partition column, or for the first few. NULL is less than any value. */
struct bounds {
    struct bound *items;
    size_t count;
};

struct partition_def {
    const char *name; /* NULL for FROM ... TO ... INTERVAL, which stands for many */
    bool if_not_exists;
    struct bounds lower, upper; /* RANGE; LESS THAN leaves `lower` empty */
    int64_t interval;
    const char *interval_unit; /* or NULL */
    struct {
        struct bounds *items;
        size_t count;
    } values; /* LIST */
    struct properties properties;
    struct location at;
};

struct partitioning {
    enum { PARTITION_NONE, PARTITION_RANGE, PARTITION_LIST } kind;
    bool automatic;
    struct names columns;
    const char *truncated_to; /* the unit of date_trunc(column, unit), or NULL */
    struct partition_defs {
        struct partition_def *items;
        size_t count;
    } partitions;
};

/* An INDEX, or a ROLLUP, which has only a name and columns. */
struct index_def {
    const char *name;
    struct names columns;
    const char *method; /* of USING, or NULL */
    struct properties properties;
    const char *comment; /* or NULL */
    struct location at;
};

struct index_defs {
    struct index_def *items;
    size_t count;
};

/* Clauses that are kept for SHOW CREATE TABLE and have no effect. */
struct storage_clauses {
    const char *engine; /* or NULL */
    struct index_defs indexes;
    struct names cluster_by;
    bool distributed;
    struct names hash_columns; /* none for RANDOM */
    const char *buckets;       /* a number, "AUTO" or NULL */
    struct index_defs rollups;
};

/* An index of the real table on whole columns, other than its key. */
struct plain_index {
    const char *name;
    struct names columns;
    bool is_unique;
};

struct plain_indexes {
    struct plain_index *items;
    size_t count;
};

struct table_def {
    const char *name;
    struct column_defs columns;
    enum table_model model;
    bool model_written; /* whether the statement has a KEY clause */
    struct names keys;
    struct partitioning partitioning;
    struct storage_clauses storage;
    const char *comment; /* or NULL */
    struct properties properties;
    bool foreign; /* lade did not create it */
    bool is_view;
    bool has_heirs;     /* other tables inherit from it, so that their rows are among its own */
    bool without_heirs; /* a scan leaves out the rows of those that are not its partitions */
    /* Of a foreign table: what only the target can test, such as its CHECKs and foreign keys. */
    struct names target_constraints;
    /* Of a real table, those that it has; of one that is to be created, those that it gets. */
    struct plain_indexes indexes;
    struct location at;
};

/* The comment of a table whose types no person has chosen. */
#define INFERRED_TABLE_COMMENT "inferred by lade"
/* And of one that follows another's shape: any columns may be its key, wherever they stand. */
#define COPIED_TABLE_COMMENT "copied by lade"

bool table_was_inferred(const struct table_def *table);
bool table_was_copied(const struct table_def *table);
/* Whether it has a key that no two rows share. Only lade takes NULL for a value of a key. */
bool table_keys_differ(const struct table_def *table);
/* The index of the column, whatever the case of `name`, or NOT_FOUND. */
size_t table_find_column(const struct table_def *table, const char *name);
/* Some types belong to expressions, or to tables that lade did not create. */
const struct type *storable_type(struct arena *arena, const struct type *type);
/* With all that goes with the type: its declaration, and what the target makes of values. */
void column_take_type(struct column_def *column, const struct column_def *from);
/* A copy whose columns may be changed, but not added to. It shares all else. */
struct table_def *table_with_own_columns(const struct table_def *table, struct arena *arena);
/* The column at that place in the key. */
const struct column_def *table_key_column(const struct table_def *table, size_t place);
/* The one on the same columns in the same order, and as unique, whatever its name; or NULL. */
const struct plain_index *indexes_find_like(const struct plain_indexes *indexes,
                                            const struct plain_index *index);
/* Fails with the nearest column as the hint. */
bool table_refuse_column(const struct table_def *table, const char *name, struct location at,
                         struct lade_error *err);
#endif
