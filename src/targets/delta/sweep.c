/* Removes the files that no reader will ever be led to. */
#include "base/clock.h"
#include "targets/delta/database.h"
#include "targets/delta/members.h"

#define SWEEP_MICROS (30 * MICROS_PER_SECOND)
/* Of a local file while it is written; then come the process, a dash and the time. */
#define UNFINISHED_PREFIX ".lade-"

static int compare_paths(const void *a, const void *b)
{
    return strcmp((*(struct data_file *const *)a)->path, (*(struct data_file *const *)b)->path);
}

/* Tasks that failed, or ran twice, have left files that the transaction never heard of. */
static void sweep_strays(struct delta_txn *txn, struct change *change)
{
    struct store *store = &txn->delta->store;
    struct data_files *added = &change->added;
    struct file_entries found = { 0 };
    struct lade_error err;
    bool ok = store_list(store, change->table->folder,
                         arena_printf(&txn->arena, "**/%s*", txn->stem), &txn->arena, &found, &err);

    if (added->count)
        qsort(added->items, added->count, sizeof *added->items, compare_paths);
    for (size_t i = 0; ok && i < found.count; i++) {
        const char *path = store_path_of(store, &found.items[i]);
        const struct data_file *wanted =
            &(struct data_file){ .path = path + strlen(change->table->folder) };

        if (!added->count ||
            !bsearch(&wanted, added->items, added->count, sizeof *added->items, compare_paths))
            ok = store_remove(store, path, &err);
    }
}

void delta_sweep(struct delta_txn *txn)
{
    struct cancel limit = { .deadline = clock_steady() + SWEEP_MICROS };
    struct store *store = &txn->delta->store;
    struct change *change = txn->main;
    struct lade_error left_to_vacuum;
    bool ok = change != NULL;

    store->settings.cancel = &limit;
    for (size_t i = 0; ok && i < change->added.count; i++)
        if (txn->state == TXN_OPEN || !change->added.items[i]->is_live)
            ok = store_remove(store,
                              arena_printf(&txn->arena, "%s%s", change->table->folder,
                                           change->added.items[i]->path),
                              &left_to_vacuum);
    if (ok && txn->is_shared)
        sweep_strays(txn, change);
    store->settings.cancel = NULL;
}

/* In milliseconds: since when no reader has been led to it. A file that is not lade's needs a
 * removal. */
static int64_t unused_since(const struct snapshot *table, const char *path)
{
    const struct data_file *known = snapshot_find_file(table, path);
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;

    if (known)
        return known->is_live ? INT64_MAX
                              : member_integer(known->action, "deletionTimestamp", INT64_MAX);
    if (text_starts_with(text_of(name), TEXT(DATA_FILE_PREFIX)) &&
        is_digit(name[strlen(DATA_FILE_PREFIX)]))
        return strtoll(name + strlen(DATA_FILE_PREFIX), NULL, 10);
    if (text_starts_with(text_of(name), TEXT(UNFINISHED_PREFIX)))
        return strtoll(strrchr(name, '-') + 1, NULL, 10) / MICROS_PER_MILLI;
    return INT64_MAX;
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

bool delta_vacuum(struct target *target, const struct table_def *table, int64_t before,
                  const struct cancel *cancel, uint64_t *removed, struct lade_error *err)
{
    struct delta *delta = delta_of(target);
    struct store *store = &delta->store;
    struct arena arena = { 0 };
    struct file_entries found = { 0 };
    struct snapshot *snapshot = NULL;

    before /= MICROS_PER_MILLI;
    bool ok = announce(target, table->name, before, cancel, err) &&
              delta_table(delta, table->name, &snapshot, err) && check_relative(snapshot, err) &&
              store_list(store, snapshot->folder, "**/*.parquet", &arena, &found, err) &&
              (!store->is_local || store_list(store, snapshot->folder, "**/" UNFINISHED_PREFIX "*",
                                              &arena, &found, err));

    for (size_t i = 0; ok && i < found.count; i++) {
        const char *path = store_path_of(store, &found.items[i]);

        if (unused_since(snapshot, path + strlen(snapshot->folder)) < before) {
            ok = cancel_check(cancel, err) && store_remove(store, path, err);
            *removed += ok;
        }
    }
    arena_free(&arena);
    return ok;
}
