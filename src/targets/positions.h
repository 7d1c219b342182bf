/* Moving positions, and the stored form that every kind of target gives them. */
#ifndef LADE_POSITIONS_H
#define LADE_POSITIONS_H
#include "targets/target.h"

/* The value is left without bytes if there is no such position. */
bool position_find(struct target *target, const char *table, const char *name, struct arena *arena,
                   struct text *out, struct lade_error *err);
/*
 * Compare-and-set: it takes `next` only if it stands at `expected`, and *is_moved tells. A value
 * without bytes is no position. The table's records must be held.
 */
bool position_move(struct txn *txn, const struct position *next, struct text expected,
                   bool *is_moved, struct lade_error *err);
/* All of the table's whose names start so. */
bool positions_forget(struct txn *txn, const char *table, const char *prefix,
                      struct lade_error *err);

/* A counter is a position that holds a number in decimal. *value stays as it is if there is none.
 */
bool counter_find(struct target *target, const char *table, const char *name, int64_t *value,
                  struct lade_error *err);
bool counter_set(struct txn *txn, const char *table, const char *name, int64_t value,
                 struct lade_error *err);

/*
 * A value is stored as a 64-bit number if it is one in decimal, as all were in format 1. For any
 * other the number is POSITION_IN_BYTES, and the bytes are beside it, percent-encoded.
 */
#define POSITION_IN_BYTES (INT64_MIN + 1)

struct stored_position {
    int64_t number;
    const char *bytes; /* of no meaning beside any other number */
};

struct stored_position position_encode(struct text value, struct arena *arena);
struct text position_decode(struct stored_position stored, struct arena *arena);

/* Between the value of a SYNC's position and the ledger entry that it was in format 1. */
struct text sync_position_print(const struct ledger_entry *entry, struct arena *arena);
struct ledger_entry sync_position_parse(const struct position *position, struct arena *arena);
#endif
