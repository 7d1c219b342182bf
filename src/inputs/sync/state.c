#include "inputs/sync/state.h"

#include <assert.h>

#include "targets/positions.h"

struct reading {
    struct arena *arena;
    struct sync_state *state;
};

static void take_from_ledger(void *context, const struct ledger_entry *entry)
{
    const struct reading *reading = context;
    const struct ledger_entry copy = ledger_entry_copy(entry, reading->arena);

    *LIST_PUSH(reading->arena, reading->state) = copy;
}

static const struct ledger_entry *find_entry(const struct sync_state *state, struct text name)
{
    for (size_t i = 0; i < state->count; i++)
        if (text_equal(text_of(state->items[i].url), name))
            return &state->items[i];
    return NULL;
}

bool sync_state_read(struct target *target, const char *table, struct arena *arena,
                     struct sync_state *out, struct lade_error *err)
{
    struct reading reading = { arena, out };
    const struct ledger_scan scan = { table, SYNC_POSITIONS, NULL, take_from_ledger, &reading };
    const struct position_query query = { table, SYNC_POSITIONS, .is_prefix = true };
    struct positions positions = { 0 };

    /* In this order, a SYNC that moves them meanwhile cannot hide them from both. */
    *out = (struct sync_state){ 0 };
    if (!target->records->scan_ledger(target, &scan, err))
        return false;
    out->in_ledger = out->count;
    if (!target->records->find_positions(target, &query, arena, &positions, err))
        return false;
    /* Writing a position clears the ledger of these, so one that is in both is newer there. */
    for (size_t i = 0; i < positions.count; i++) {
        const struct ledger_entry entry = sync_position_parse(&positions.items[i], arena);

        if (!find_entry(out, text_of(entry.url)))
            *LIST_PUSH(arena, out) = entry;
    }
    return true;
}

const struct ledger_entry *sync_state_find(const struct sync_state *state, const char *name)
{
    struct text mark_name = text_of(name);
    const struct ledger_entry *entry = find_entry(state, mark_name);

    if (!entry || !text_ends_with(mark_name, TEXT(OUTLIERS_SUFFIX)))
        return entry;
    /* A release that keeps no outliers may have moved the mark, and left those of an earlier one.
     */
    mark_name.length -= strlen(OUTLIERS_SUFFIX);
    const struct ledger_entry *mark = find_entry(state, mark_name);

    return mark && mark->loaded_at > entry->loaded_at ? NULL : entry;
}

static bool put_entries(struct txn *txn, const struct ledger_entry *entries, size_t count,
                        struct lade_error *err)
{
    struct arena arena = { 0 };
    bool ok = true;

    for (size_t i = 0; ok && i < count; i++) {
        const struct position position = { entries[i].table, entries[i].url,
                                           sync_position_print(&entries[i], &arena) };

        assert(text_starts_with(text_of(position.name), TEXT(SYNC_POSITIONS)));
        ok = txn->target->records->put_position(txn, &position, err);
    }
    arena_free(&arena);
    return ok;
}

static bool move_out_of_ledger(struct txn *txn, const struct sync_state *state,
                               struct lade_error *err)
{
    struct arena arena = { 0 };
    struct names names = { 0 };

    for (size_t i = 0; i < state->in_ledger; i++)
        *LIST_PUSH(&arena, &names) = state->items[i].url;
    bool ok = txn->target->records->forget_files(txn, state->items->table, &names, err);

    arena_free(&arena);
    if (!ok)
        return false;
    return put_entries(txn, state->items, state->in_ledger, err);
}

bool sync_state_write(struct txn *txn, const struct sync_state *state,
                      const struct ledger_entry *entries, size_t count, struct lade_error *err)
{
    const struct record_methods *records = txn->target->records;
    bool has_format_1 = false;

    if (records->has_format_1 && !records->has_format_1(txn, &has_format_1, err))
        return false;
    if (has_format_1)
        return records->record_files(txn, entries, count, err);
    if (state->in_ledger && !move_out_of_ledger(txn, state, err))
        return false;
    return put_entries(txn, entries, count, err);
}
