/* Reads and edits the ledger outside a load, and finds the rows that its files brought. */
#ifndef LADE_LEDGER_H
#define LADE_LEDGER_H
#include "feed/file_set.h"

struct ledger_entries {
    struct ledger_entry *items;
    size_t count;
};

/* What "after_load" has made of a file. Its entry has that as a note after the version. */
enum file_fate {
    FILE_STAYS,
    FILE_UNREAD, /* the load found nothing in it, perhaps by mistake, and so the next tries again */
    FILE_PENDING, /* its rows are committed, and it is yet to be moved or deleted */
    FILE_GONE,
};

enum file_fate ledger_fate_of(const struct ledger_entry *entry);
/* `touched_at` is that of the file_entry, or 0. */
void ledger_set_fate(struct ledger_entry *entry, enum file_fate fate, int64_t touched_at,
                     struct arena *arena);
/* The file as it was listed. */
struct file_entry ledger_file_of(const struct ledger_entry *entry, struct arena *arena);
/* The key that the entry of a file that is gone moves to, once another file takes its name. */
const char *ledger_key_of_delivery(const char *url, struct text version, struct arena *arena);
/* As the store gave it. */
struct text ledger_version_of(const struct ledger_entry *entry);
/* A NULL version is that of a store which gives none. */
bool ledger_has_version(const struct ledger_entry *entry, const char *version);
/* Adds or replaces them, a few thousand at a time. */
bool ledger_record(struct txn *txn, const struct ledger_entries *entries, struct lade_error *err);

/* By table and URL. */
void ledger_sort(struct ledger_entries *entries);
/* Among the sorted entries of one table, that of the URL; or NULL. */
const struct ledger_entry *ledger_search(const struct ledger_entries *entries, const char *url);
/* What the scan finds, sorted. Its visitor is not used. */
bool ledger_list(struct target *target, struct ledger_scan scan, struct arena *arena,
                 struct ledger_entries *out, struct lade_error *err);
/* A table's files and the positions of its SYNCs, which users list and forget alike. Sorted. */
bool ledger_list_with_marks(struct target *target, const char *table, struct arena *arena,
                            struct ledger_entries *out, struct lade_error *err);
/* Leaves *out zeroed if the table has not had the file. */
bool ledger_find(struct target *target, const char *table, const char *url, struct arena *arena,
                 struct ledger_entry *out, struct lade_error *err);
/* Whether each row of the entry's file names it in that column. */
bool ledger_rows_name_file(const struct ledger_entry *entry, const char *column);
/* The rows that some files brought. Those of an archive's members go with it. */
struct rows_of_files {
    const struct table_def *table;
    const char *column; /* that names each row's file */
    struct names urls;  /* in order */
    uint64_t loaded;    /* by the ledger */
    bool are_replaced;  /* they come back, so no other table may notice that they go */
};

/* Adds to *deleted. */
bool delete_rows_of_files(struct txn *txn, const struct rows_of_files *rows,
                          const struct cancel *cancel, uint64_t *deleted, struct lade_error *err);

/* Enters the files, as they are now, without loading them. *count are those that were not so. */
bool ledger_mark(const struct planner *planner, const struct table_ref *table,
                 const struct file_set *files, uint64_t *count, struct lade_error *err);
/* Removes the entries that the patterns match, whether or not the files are still there. */
bool ledger_forget(const struct planner *planner, const struct table_ref *table,
                   const struct file_set *files, uint64_t *count, struct lade_error *err);
#endif
