/* Lets Spark's tasks write a transaction's files. Their names start alike, and so can be swept. */
#include "targets/delta/database.h"
#include "targets/delta/members.h"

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
