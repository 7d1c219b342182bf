/*
 * Labels, ledger entries and positions, as the protocol's `txn` actions, which outlast checkpoints.
 * Such an action holds only an id and a number.
 *
 *   lade/position/NAME         the number is the position, or says that it is not a number
 *   lade/bytes/NAME#VALUE      then this is the position
 *   lade/label/LABEL#A,B,...   what follows the # is the record, and empty once it is forgotten;
 *   lade/file/URL#A,B,...      of the ids that agree up to it, the greatest number counts
 */
#ifndef LADE_DELTA_RECORDS_H
#define LADE_DELTA_RECORDS_H
#include "targets/target.h"

#define OWN_KEYS "lade/"
#define LABEL_KEYS "lade/label/"
#define FILE_KEYS "lade/file/"
#define POSITION_KEYS "lade/position/"
#define BYTES_KEYS "lade/bytes/"
#define FORGOTTEN_POSITION INT64_MIN

/* Also those of other programs. */
struct record {
    const char *key, *id;
    int64_t number;
    int64_t updated_at; /* in milliseconds; 0 if it is not known */
    int64_t version;    /* of the table, when it was written */
};

/* It starts zeroed. */
struct records {
    struct record **items;
    size_t count;
    void *by_key; /* a tree of tsearch() */
};

/* `record.key` need not be set. Its strings must live as long as the arena. */
void records_put(struct records *records, struct record record, struct arena *arena);
const struct record *records_find(const struct records *records, const char *key);
void records_free(struct records *records);
/* Empties a tree of tsearch() whose items are in an arena. */
void tree_forget(void **tree);
void record_print(struct buffer *out, const struct record *record);
/* Whether there is a record, and it has not been forgotten. */
bool record_is_live(const struct record *record);

/* `kind` is one of the prefixes above. */
const char *record_key(const char *kind, const char *name, struct arena *arena);
const char *label_record_id(const struct label_record *label, struct arena *arena);
struct label_record label_of_record(const struct record *record, struct arena *arena);
const char *ledger_record_id(const struct ledger_entry *entry, struct arena *arena);
/* Without its table. */
struct ledger_entry ledger_entry_of_record(const struct record *record, struct arena *arena);
#endif
