/* VACUUM: removes the files that no version within the retention has, and that are lade's to
 * remove. */
#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "targets/delta/database.h"
#include "targets/delta/members.h"
#include "targets/delta/retention.h"

/* Of a local file while it is written; then come the process, a dash and the time. */
#define UNFINISHED_PREFIX ".lade-"
#define NEVER INT64_MAX

/* A file in the table's folder. Times are in milliseconds. */
struct candidate {
    const char *key;      /* see key_of() */
    const char *path;     /* in the store */
    int64_t unused_since; /* as far as is known; NEVER if it must stay */
    bool is_settled;      /* by the log */
};

struct vacuum {
    struct arena arena;
    struct store *store;
    const struct snapshot *table;
    struct {
        struct candidate *items; /* by key */
        size_t count;
    } files;
    size_t unsettled;
};

static const char *name_of(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

/* When the transaction began that wrote a file of this name; NEVER if lade did not write it. */
static int64_t written_at(const char *name)
{
    int64_t time;
    int length = 0;

    if (sscanf(name, DATA_FILE_PREFIX "%18" SCNd64 "-%*16[0-9a-f]-%*12[0-9a-f].parquet%n", &time,
               &length) == 1 &&
        length && !name[length])
        return time;
    if (sscanf(name, UNFINISHED_PREFIX "%*10[0-9]-%18" SCNd64 "%n", &time, &length) == 1 &&
        !name[length])
        return time / MICROS_PER_MILLI;
    return NEVER;
}

/* lade's names are unique, so they are found however another writer spells the path to them. */
static const char *key_of(const char *path)
{
    return written_at(name_of(path)) == NEVER ? path : name_of(path);
}

/* Any folder but a partition's or the log's is someone else's, such as a copy or another table. */
static bool is_in_own_folder(const char *path)
{
    if (text_starts_with(text_of(path), TEXT("_delta_log/" UNFINISHED_PREFIX)))
        return true;
    for (const char *slash; (slash = strchr(path, '/')); path = slash + 1)
        if (!memchr(path, '=', (size_t)(slash - path)))
            return false;
    return true;
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const struct candidate *)a)->key, ((const struct candidate *)b)->key);
}

static bool list_candidates(struct vacuum *self, struct lade_error *err)
{
    const char *folder = self->table->folder;
    struct file_entries found = { 0 };

    if (!store_list(self->store, folder, "**/*", &self->arena, &found, err))
        return false;
    if (self->store->is_local &&
        !store_list(self->store, folder, "**/" UNFINISHED_PREFIX "*", &self->arena, &found, err))
        return false;
    for (size_t i = 0; i < found.count; i++) {
        const char *path = store_path_of(self->store, &found.items[i]);
        const char *within = path + strlen(folder);
        bool is_known = snapshot_find_file(self->table, within);
        bool is_placed = is_in_own_folder(within);
        int64_t written = written_at(name_of(within));

        /* What no entry names may be a file that another program has yet to commit. */
        if (is_known || (is_placed && written != NEVER) ||
            (written == NEVER && path_has_suffix(text_of(within), ".parquet") && *within != '_'))
            *LIST_PUSH(&self->arena, &self->files) =
                (struct candidate){ key_of(within), path, .unused_since = written };
    }
    if (self->files.count)
        qsort(self->files.items, self->files.count, sizeof *self->files.items, compare_keys);
    self->unsettled = self->files.count;
    return true;
}

/* A removal need not say when it was, and then its entry does. */
static void settle_file(struct vacuum *self, const struct data_file *file, int64_t entry_time)
{
    const struct candidate wanted = { .key = key_of(file->path) };
    const struct candidate *end = self->files.items + self->files.count;
    struct candidate *found =
        bsearch(&wanted, self->files.items, self->files.count, sizeof wanted, compare_keys);
    int64_t time =
        file->is_live ? NEVER : member_integer(file->action, "deletionTimestamp", entry_time);

    if (!found)
        return;
    /* Someone may have copied a file to another partition. Both then stay while one is needed. */
    while (found > self->files.items && compare_keys(found - 1, &wanted) == 0)
        found--;
    for (; found < end && compare_keys(found, &wanted) == 0; found++) {
        if (found->is_settled) {
            found->unused_since = MAX(found->unused_since, time);
            continue;
        }
        found->unused_since = time ? time : NEVER;
        found->is_settled = time != 0;
        self->unsettled -= found->is_settled;
    }
}

/* Checkpoints drop old removals, so the entries are read, latest first, for as long as they last.
 */
static bool settle_candidates(struct vacuum *self, const struct cancel *cancel,
                              struct lade_error *err)
{
    bool ok = true, is_gone = false;

    for (size_t i = 0; self->files.count && i < self->table->files.count; i++)
        settle_file(self, self->table->files.items[i], 0);
    for (int64_t version = self->table->version; ok && !is_gone && self->unsettled && version >= 0;
         version--) {
        struct snapshot entry = snapshot_like(self->table);

        ok = cancel_check(cancel, err) && log_read_entry(self->store, version, &entry, err);
        is_gone = entry.version < 0;
        for (size_t i = 0; i < entry.files.count; i++)
            if (!entry.files.items[i]->is_live)
                settle_file(self, entry.files.items[i], entry.committed_at);
        snapshot_clear(&entry);
    }
    return ok;
}

/* A load that began before that time then starts again, and so never names a file that is gone. */
static bool announce(struct target *target, const char *name, int64_t before,
                     const struct cancel *cancel, struct lade_error *err)
{
    struct txn *txn = NULL;
    struct change *change;
    bool ok = target->methods->begin(target, cancel, &txn, err) &&
              change_open((struct delta_txn *)txn, name, USE_APPENDING, &change, err);

    if (ok) {
        const struct record *last = records_find(&change->table->records, VACUUM_KEY);

        change->holds_records = true;
        records_put(&change->records,
                    (struct record){ .id = VACUUM_KEY,
                                     .number = last ? MAX(last->number, before) : before },
                    &((struct delta_txn *)txn)->arena);
        ok = delta_commit(txn, err);
    }
    txn_close(txn);
    return ok;
}

/* An entry may name a file by an absolute URL, which would then seem unused. */
static bool check_relative(const struct snapshot *table, struct lade_error *err)
{
    for (size_t i = 0; i < table->files.count; i++)
        if (table->files.items[i]->is_live && !data_file_check_path(table->files.items[i], err))
            return false;
    return true;
}

static bool choose_retention(struct delta *delta, const char *name, int64_t *seconds,
                             struct lade_error *err)
{
    struct snapshot *table;
    int64_t own = *seconds < 0 ? USUAL_RETENTION_SECONDS : 0;

    if (!delta_table(delta, name, &table, err) || !retention_read(table->metadata, &own, err))
        return false;
    *seconds = MAX(*seconds, own);
    return true;
}

bool delta_vacuum(struct target *target, const struct table_def *table, int64_t *seconds,
                  const struct cancel *cancel, uint64_t *removed, struct lade_error *err)
{
    struct delta *delta = delta_of(target);
    struct snapshot *snapshot;

    if (!choose_retention(delta, table->name, seconds, err))
        return false;
    int64_t before = clock_now() / MICROS_PER_MILLI - *seconds * 1000;

    if (!announce(target, table->name, before, cancel, err))
        return false;
    if (!delta_table(delta, table->name, &snapshot, err) || !check_relative(snapshot, err))
        return false;
    struct vacuum self = { .store = &delta->store, .table = snapshot };
    bool ok = list_candidates(&self, err) && settle_candidates(&self, cancel, err);

    for (size_t i = 0; ok && i < self.files.count; i++) {
        if (self.files.items[i].unused_since < before) {
            ok = cancel_check(cancel, err) &&
                 store_remove(self.store, self.files.items[i].path, err);
            *removed += ok;
        }
    }
    arena_free(&self.arena);
    return ok;
}
