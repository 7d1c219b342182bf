/*
 * The files of a transaction. Spark's tasks may write them too, and those that the commit did not
 * name are swept away. Their names all start alike, so that the sweep finds each.
 */
#include "base/clock.h"
#include "targets/delta/database.h"
#include "targets/delta/members.h"

#define SWEEP_GRACE_MICROS (300 * MICROS_PER_MILLI)
#define SWEEP_MICROS (30 * MICROS_PER_SECOND)

static const char *share_files(struct txn *txn)
{
    struct delta_txn *self = (struct delta_txn *)txn;

    self->is_shared = true;
    return self->stem;
}

static void hand_over(struct txn *txn, struct buffer *out)
{
    struct delta_txn *self = (struct delta_txn *)txn;

    buffer_add_char(out, '[');
    for (size_t i = 0; self->main && i < self->main->added.count; i++) {
        add_comma(out);
        buffer_add(out, self->main->added.items[i]->action);
    }
    buffer_add_char(out, ']');
    /* Whether they are committed is now for another process to decide. */
    self->state = TXN_IN_DOUBT;
}

static bool take_over(struct txn *txn, struct text handed, struct lade_error *err)
{
    struct delta_txn *self = (struct delta_txn *)txn;
    struct arena *arena = &self->arena;

    if (!json_compact(arena, arena_text(arena, handed), &handed))
        return error_set(err, ERROR_IO, "the list of a task's files is damaged");
    struct json_members actions = members_of(handed, arena);

    for (size_t i = 0; i < actions.count; i++) {
        struct data_file file = data_file_of(actions.items[i].json, true, arena), *kept;
        struct file_entry found;

        if (!store_find(&self->delta->store,
                        arena_printf(arena, "%s%s", self->main->table->folder, file.path), arena,
                        &found, err))
            return false;
        if (!found.url) {
            error_set(err, ERROR_NOT_FOUND,
                      "a task wrote \"%s\", but it is not in the table's folder", file.path);
            return error_hint(err, "All machines must see the same files under \"%s\".",
                              self->delta->store.root);
        }
        kept = arena_copy(arena, &file, sizeof file);
        *LIST_PUSH(arena, &self->main->added) = kept;
    }
    return true;
}

static void join_files(struct txn *txn, const char *share)
{
    struct delta_txn *self = (struct delta_txn *)txn;

    self->stem = arena_string(&self->arena, share);
}

const struct file_sharing delta_sharing = { share_files, join_files, hand_over, take_over };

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
    struct grace grace;
    struct cancel limit = { .deadline = clock_steady() + SWEEP_MICROS,
                            .parent = grace_start(&grace, txn->cancel, SWEEP_GRACE_MICROS) };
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
    store->settings.cancel = txn->cancel;
}
