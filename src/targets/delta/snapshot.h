/* A table as of one version: what is left of its log's actions once they have been replayed. */
#ifndef LADE_DELTA_SNAPSHOT_H
#define LADE_DELTA_SNAPSHOT_H
#include "targets/delta/records.h"

struct data_file {
    const char *path;   /* within the table's folder, decoded */
    struct text action; /* the object of its latest `add`, or else `remove` */
    bool is_live;
};

struct data_files {
    struct data_file **items;
    size_t count;
};

struct snapshot {
    const char *name, *folder; /* the folder's path ends in a slash */
    /* The rest is replaced when the table is read afresh. */
    struct arena arena;
    int64_t version;   /* -1 while there is no log */
    const char *stamp; /* the store's version of that log entry, or NULL */
    struct text protocol, metadata;
    int64_t defined_at, filled_at; /* the versions that last changed those, and the files */
    struct data_files files;       /* in the order in which they came */
    void *files_by_path;           /* a tree of tsearch() */
    struct records records;
    int64_t committed_at; /* of the latest entry that says so, in milliseconds; else 0 */
    /* The latest entries with records of lade's, and with a RESTORE; -1 if none was read. */
    int64_t recorded_at, restored_at;
    bool is_origin_lost;     /* the log no longer tells what that RESTORE went back to */
    struct records restored; /* those that the RESTORE has set back, which no entry says yet */
};

/* Of `version`, which the caller sets once all are in. `action` is such as "add". */
bool snapshot_apply(struct snapshot *snapshot, int64_t version, struct text action,
                    struct text json, struct lade_error *err);
const struct data_file *snapshot_find_file(const struct snapshot *snapshot, const char *path);
/* An empty one for the same table, which snapshot_clear() frees. */
struct snapshot snapshot_like(const struct snapshot *snapshot);
/* Leaves it empty, and ready to be read again. */
void snapshot_clear(struct snapshot *snapshot);

/* Of the object of an `add` or a `remove`, which must live as long as the arena. */
struct data_file data_file_of(struct text action, bool is_live, struct arena *arena);
/* Refuses a file that lies outside the table's folder. */
bool data_file_check_path(const struct data_file *file, struct lade_error *err);
#endif
