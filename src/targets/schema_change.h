/* What ALTER TABLE asks of a target: a list of operations on columns. */
#ifndef LADE_SCHEMA_CHANGE_H
#define LADE_SCHEMA_CHANGE_H
#include "types/table.h"
#include "types/zone.h"

enum column_action { COLUMN_RETYPE, COLUMN_DROP, COLUMN_RENAME, COLUMN_ADD };

struct column_change {
    enum column_action action;
    const char *name;                /* that the column has at this step */
    const char *new_name;            /* for RENAME */
    const struct column_def *before; /* NULL for ADD */
    const struct column_def *after;  /* NULL for DROP. RETYPE may only take NOT NULL away */
    struct value fill;               /* for ADD: what the stored rows get */
};

struct schema_change {
    const struct table_def *before, *after;
    const char *definition; /* of `after`, as find_table() will give it */
    /* For each column of `after`, the index of the one in `before` that it continues, or NOT_FOUND.
     */
    const size_t *sources;
    /* In order, with every RETYPE first. There are none if only the definition changes. */
    struct {
        struct column_change *items;
        size_t count;
    } steps;
    /* Of the real table: those that go before the steps, and those that come after them. */
    struct plain_indexes dropped_indexes, added_indexes;
    bool reorders;           /* the new order is not that of the old columns and then the added */
    bool empties;            /* the table comes out empty, and the caller writes its rows again */
    const struct zone *zone; /* for conversions */
};

/* Whether every value of one type is the same value of the other, as any database casts it. */
bool retype_is_widening(const struct type *from, const struct type *to);
/* Whether the step is a RETYPE that is no widening, so that each value needs lade's cast. */
bool retype_converts(const struct column_change *step);
/* What a RETYPE makes of a stored value. *out may borrow from the value and the arena. */
enum fault retype_value(const struct schema_change *change, const struct column_change *step,
                        const struct value *value, struct arena *arena, struct value *out);

/* Whether the unique key has other columns afterwards, or one of them may newly be NULL. */
bool schema_change_redefines_key(const struct schema_change *change);
/* Whether the key of a UNIQUE table gains a column, or has its columns in another order. */
bool schema_change_moves_key(const struct schema_change *change);
/* Whether each key stays the same values of the same types. */
bool schema_change_keeps_keys(const struct schema_change *change);
/*
 * What becomes of a deleted key, from the texts of its parts. *out has a NULL for each new part. A
 * new key column is as the rows have it. False if the new types have no such key.
 */
bool schema_change_convert_key(const struct schema_change *change, const struct list *texts,
                               struct arena *arena, struct value *out);

/* What every target says when another's `object`, such as `index "i"`, needs the column. */
bool error_column_in_use(struct lade_error *err, const struct schema_change *change,
                         const struct column_change *step, const char *object);
/* The same for a change that `empties`, and an object that would notice it. */
bool error_rows_in_use(struct lade_error *err, const struct schema_change *change,
                       const char *object);
/* The same for two rows whose keys become equal. All three return false. */
bool error_keys_collide(struct lade_error *err, const struct schema_change *change,
                        const char *key);
/* Whether `to` is `from` with wider items, or with more members at the ends of its structs. */
bool nested_type_grows(const struct type *from, const struct type *to);
#endif
