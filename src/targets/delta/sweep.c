/* Removes the files of a transaction that its commit did not name. */
#include "base/clock.h"
#include "targets/delta/database.h"

#define SWEEP_MICROS (30 * MICROS_PER_SECOND)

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
