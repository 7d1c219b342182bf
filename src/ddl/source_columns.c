#include "ddl/source_columns.h"

#include <strings.h>

struct following {
    const struct schema_change *change;
    struct arena arena;
    struct {
        struct ledger_entry *items;
        size_t count;
    } changed;
};

/* The name that an old column has after the change, or NULL. */
static const char *name_after(const struct schema_change *change, size_t index)
{
    for (size_t i = 0; i < change->after->columns.count; i++)
        if (change->sources[i] == index)
            return change->after->columns.items[i].name;
    return NULL;
}

static bool keeps_name(const struct schema_change *change, size_t index)
{
    const char *name = name_after(change, index);

    return name && strcasecmp(name, change->before->columns.items[index].name) == 0;
}

static void follow_column(void *context, const struct ledger_entry *entry)
{
    struct following *following = context;
    const struct schema_change *change = following->change;
    size_t index =
        entry->source_column ? table_find_column(change->before, entry->source_column) : NOT_FOUND;

    if (index == NOT_FOUND || keeps_name(change, index))
        return;
    struct ledger_entry copy = ledger_entry_copy(entry, &following->arena);

    copy.source_column = name_after(change, index);
    *LIST_PUSH(&following->arena, &following->changed) = copy;
}

static bool loses_a_name(const struct schema_change *change)
{
    for (size_t i = 0; i < change->before->columns.count; i++)
        if (!keeps_name(change, i))
            return true;
    return false;
}

bool ledger_follow_columns(struct txn *txn, const struct schema_change *change,
                           struct lade_error *err)
{
    struct following following = { .change = change };
    const struct ledger_scan scan = { change->before->name, "", NULL, follow_column, &following };

    if (!loses_a_name(change))
        return true;
    bool ok = txn->target->records->hold_records(txn, scan.table, err) &&
              txn->target->records->scan_ledger(txn->target, &scan, err) &&
              txn->target->records->record_files(txn, following.changed.items,
                                                 following.changed.count, err);

    arena_free(&following.arena);
    return ok;
}
