/* What a transaction has done to a table so far. */
#include "targets/delta/database.h"

struct change *change_of(const struct delta_txn *txn, const struct snapshot *table)
{
    for (size_t i = 0; txn && i < txn->changes.count; i++)
        if (txn->changes.items[i]->table == table)
            return txn->changes.items[i];
    return NULL;
}

struct change *change_hold(struct delta_txn *txn, struct snapshot *table)
{
    struct change *change = change_of(txn, table);

    if (!change) {
        change = ARENA_NEW(&txn->arena, struct change);
        *change = (struct change){ table, .base = table->version };
        *LIST_PUSH(&txn->arena, &txn->changes) = change;
    }
    return change;
}

bool change_open(struct delta_txn *txn, const char *name, enum table_use use, struct change **out,
                 struct lade_error *err)
{
    struct snapshot *table;

    if (txn->main && text_starts_with(text_of(name), TEXT(OWN_TABLE_PREFIX)))
        table = txn->main->table;
    else if (!delta_table(txn->delta, name, &table, err))
        return false;
    if (txn->main && txn->main->table != table)
        return target_check_abilities(txn->base.target, ABILITY_MANY_TABLES, err);
    *out = txn->main = change_hold(txn, table);
    return table->version < 0 || protocol_check(table->protocol, table->metadata, use, err) ||
           error_add_place(err, "table \"%s\"", table->name);
}

struct text change_metadata(const struct change *change)
{
    return change->metadata.bytes ? change->metadata : change->table->metadata;
}

static int compare_addresses(const void *a, const void *b)
{
    uintptr_t left = (uintptr_t) * (struct data_file *const *)a;
    uintptr_t right = (uintptr_t) * (struct data_file *const *)b;

    return (left > right) - (left < right);
}

struct data_files change_list_files(struct delta_txn *txn, const struct change *change)
{
    const struct data_files *lists[] = { &change->table->files, &change->added };
    size_t gone = change->removed.count;
    struct data_file **removed =
        arena_copy(&txn->arena, change->removed.items, gone * sizeof *removed);
    struct data_files live = { 0 };

    qsort(removed, gone, sizeof *removed, compare_addresses);
    for (size_t list = 0; list < COUNT(lists); list++)
        for (size_t i = 0; i < lists[list]->count; i++)
            if (lists[list]->items[i]->is_live &&
                !bsearch(&lists[list]->items[i], removed, gone, sizeof *removed, compare_addresses))
                *LIST_PUSH(&txn->arena, &live) = lists[list]->items[i];
    return live;
}

void change_remove_file(struct delta_txn *txn, struct change *change, struct data_file *file)
{
    if (snapshot_find_file(change->table, file->path))
        *LIST_PUSH(&txn->arena, &change->removed) = file;
    else
        file->is_live = false;
}

const struct record *change_find_record(const struct delta_txn *txn, const struct snapshot *table,
                                        const char *key)
{
    const struct change *change = change_of(txn, table);
    const struct record *record = change ? records_find(&change->records, key) : NULL;

    return record ? record : records_find(&table->records, key);
}

/* It gets its number at the commit. */
void change_put_record(struct delta_txn *txn, struct change *change, const char *id)
{
    records_put(&change->records, (struct record){ .id = id }, &txn->arena);
}

void change_forget_records(struct delta_txn *txn, struct change *change, const char *kind)
{
    const struct records *lists[] = { &change->table->records, &change->records };
    bool are_positions = text_starts_with(text_of(kind), TEXT(POSITION_KEYS));

    for (size_t list = 0; list < COUNT(lists); list++) {
        for (size_t i = 0; i < lists[list]->count; i++) {
            const struct record *record = lists[list]->items[i];

            if (record_is_live(record) && text_starts_with(text_of(record->key), text_of(kind)))
                records_put(&change->records,
                            (struct record){ .id = arena_printf(&txn->arena, "%s%s", record->key,
                                                                are_positions ? "" : "#"),
                                             .number = are_positions ? FORGOTTEN_POSITION : 0 },
                            &txn->arena);
        }
    }
}
