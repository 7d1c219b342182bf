/*
 * Constraints that a target tests only after the rows are written, such as deferred foreign keys.
 * It cannot blame a row then, so load/deferred.c finds the rows and writes again without them.
 */
#ifndef LADE_TARGETS_DEFERRED_H
#define LADE_TARGETS_DEFERRED_H
#include "targets/target.h"

/* A foreign key from a table to itself is listed twice, once for each side. */
struct constraint {
    enum constraint_side {
        SIDE_CHILD,  /* a foreign key by which the table's rows refer to others */
        SIDE_PARENT, /* a foreign key by which others refer to them */
        SIDE_NONE,   /* no foreign key: a unique constraint, say */
    } side;
    const char *name;        /* in the target's own SQL, or NULL if it has none */
    const char *other_table; /* of a foreign key */
    struct names columns;    /* of a foreign key, in this table */
    /* For scan_dangling(). NULL if lade may not read all the rows that it would take. */
    const char *dangling_sql;
    bool refers_to_itself;
    bool is_deferred; /* if not, it is listed because deferring another defers it too */
};

struct constraints {
    struct constraint *items;
    size_t count;
};

struct dangling_scan {
    const struct constraint *constraint;
    size_t limit;
    /* Takes a text for each of the constraint's columns. They last only for the call. */
    void (*visit)(void *context, const struct text *key);
    void *context;
};

enum savepoint_step { SAVEPOINT_SET, SAVEPOINT_RELEASE, SAVEPOINT_ROLL_BACK };

struct deferred_methods {
    bool (*list)(struct txn *txn, const struct table_def *table, struct arena *arena,
                 struct constraints *out, struct lade_error *err);
    /* There is one at a time, and both other steps end it. No sink may be open. */
    bool (*savepoint)(struct txn *txn, enum savepoint_step step, struct lade_error *err);
    /* Until the savepoint ends. Only a constraint with a name can be made immediate. */
    bool (*set_timing)(struct txn *txn, const struct constraint *constraint, bool is_immediate,
                       struct lade_error *err);
    /*
     * Tests what the commit would. A violation is an ERROR_DATA that names the constraint and key,
     * and unlike other failures leaves the transaction as it was.
     */
    bool (*check)(struct txn *txn, struct lade_error *err);
    /* The keys that rows refer to, and that are not there. Each comes once. */
    bool (*scan_dangling)(struct txn *txn, const struct dangling_scan *scan,
                          struct lade_error *err);
};
#endif
