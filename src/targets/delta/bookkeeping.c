/* Labels, positions and the ledger. */
#include "targets/delta/database.h"

static bool is_own(const char *table)
{
    return text_starts_with(text_of(table), TEXT(OWN_TABLE_PREFIX));
}

static bool find_label(struct target *target, const char *label, struct arena *arena,
                       struct label_record *out, struct lade_error *err)
{
    struct delta *delta = delta_of(target);
    const char *key = record_key(LABEL_KEYS, label, arena);
    const struct record *record = delta->txn ? records_find(&delta->txn->shared, key) : NULL;
    struct snapshot *table = NULL;

    if (!record && !index_find(delta, key, &record, &table, err))
        return false;
    if (record && table)
        record = change_find_record(delta->txn, table, key);
    *out = record_is_live(record) ? label_of_record(record, arena) : (struct label_record){ 0 };
    return true;
}

static bool finish_label(struct txn *txn, const struct label_record *record, struct lade_error *err)
{
    struct delta_txn *self = (struct delta_txn *)txn;

    (void)err;
    records_put(&self->shared, (struct record){ .id = label_record_id(record, &self->arena) },
                &self->arena);
    return true;
}

static bool claim_label(struct txn *txn, const struct label_record *record, struct lade_error *err)
{
    struct label_record used;

    if (!find_label(txn->target, record->label, &((struct delta_txn *)txn)->arena, &used, err))
        return false;
    if (used.label)
        return error_label_used(err, record->label);
    return finish_label(txn, record, err);
}

static bool forget_labels(struct txn *txn, const char *label, struct lade_error *err)
{
    struct delta_txn *self = (struct delta_txn *)txn;
    const char *key = label ? record_key(LABEL_KEYS, label, &self->arena) : NULL;
    struct snapshots logs = { 0 };
    const struct record *record = NULL;
    struct snapshot *table;

    if (label ? !index_find(self->delta, key, &record, &table, err)
              : !delta_list_logs(self->delta, &logs, &self->arena, err))
        return false;
    if (record) {
        change_hold(self, table)->holds_records = true;
        change_put_record(self, change_of(self, table), arena_printf(&self->arena, "%s#", key));
    }
    for (size_t i = 0; i < logs.count; i++)
        change_forget_records(self, change_hold(self, logs.items[i]), LABEL_KEYS);
    return true;
}

/* A table's own positions start with a slash, and so need not name it. */
static const char *position_key(const char *table, const char *name, struct arena *arena)
{
    return record_key(POSITION_KEYS, arena_printf(arena, "%s/%s", is_own(table) ? table : "", name),
                      arena);
}

/* What a transaction finds must still be so when it commits. */
static bool find_shared_position(struct delta *delta, const char *key, const struct record **out,
                                 struct lade_error *err)
{
    struct delta_txn *txn = delta->txn;
    struct snapshot *table;

    if (txn && ((*out = records_find(&txn->shared, key)) || (*out = records_find(&txn->seen, key))))
        return true;
    if (!index_find(delta, key, out, &table, err))
        return false;
    if (txn)
        records_put(&txn->seen,
                    (struct record){ .id = arena_string(&txn->arena, key),
                                     .number = *out ? (*out)->number : FORGOTTEN_POSITION },
                    &txn->arena);
    return true;
}

static bool find_position(struct target *target, const char *table, const char *name,
                          int64_t *value, struct lade_error *err)
{
    struct delta *delta = delta_of(target);
    struct arena arena = { 0 };
    const char *key = position_key(table, name, &arena);
    const struct record *record = NULL;
    struct snapshot *snapshot = NULL;
    bool ok = is_own(table) ? find_shared_position(delta, key, &record, err)
                            : delta_table(delta, table, &snapshot, err);

    if (ok && snapshot)
        record = change_find_record(delta->txn, snapshot, key);
    if (ok && record_is_live(record))
        *value = record->number;
    arena_free(&arena);
    return ok;
}

static bool set_position(struct txn *txn, const char *table, const char *name, int64_t value,
                         struct lade_error *err)
{
    struct delta_txn *self = (struct delta_txn *)txn;
    struct change *change = NULL;

    if (!is_own(table) && !change_open(self, table, USE_APPENDING, &change, err))
        return false;
    records_put(change ? &change->records : &self->shared,
                (struct record){ .id = position_key(table, name, &self->arena), .number = value },
                &self->arena);
    return true;
}

static bool hold_records(struct txn *txn, const char *table, struct lade_error *err)
{
    struct change *change;

    if (is_own(table))
        return true;
    if (!change_open((struct delta_txn *)txn, table, USE_APPENDING, &change, err))
        return false;
    change->holds_records = true;
    return true;
}

static void visit_entry(const struct record *record, const struct snapshot *table,
                        const char *key_start, const struct ledger_scan *scan)
{
    struct arena arena = { 0 };

    if (!text_starts_with(text_of(record->key), text_of(key_start)) || !record_is_live(record))
        return;
    struct ledger_entry entry = ledger_entry_of_record(record, &arena);

    entry.table = table->name;
    if (!scan->label || (entry.label && strcmp(entry.label, scan->label) == 0))
        scan->visit(scan->context, &entry);
    arena_free(&arena);
}

static bool scan_ledger(struct target *target, const struct ledger_scan *scan,
                        struct lade_error *err)
{
    struct delta *delta = delta_of(target);
    struct arena arena = { 0 };
    const char *key_start = record_key(FILE_KEYS, scan->label ? "" : scan->prefix, &arena);
    struct snapshot *table = NULL;
    const struct record *label;
    bool ok = scan->label ? index_find(delta, record_key(LABEL_KEYS, scan->label, &arena), &label,
                                       &table, err)
                          : delta_table(delta, scan->table, &table, err);
    const struct change *change = change_of(delta->txn, table);

    for (size_t i = 0; ok && table && i < table->records.count; i++)
        if (!change || !records_find(&change->records, table->records.items[i]->key))
            visit_entry(table->records.items[i], table, key_start, scan);
    for (size_t i = 0; ok && change && i < change->records.count; i++)
        visit_entry(change->records.items[i], table, key_start, scan);
    arena_free(&arena);
    return ok;
}

static bool record_files(struct txn *txn, const struct ledger_entry *entries, size_t count,
                         struct lade_error *err)
{
    struct delta_txn *self = (struct delta_txn *)txn;
    struct change *change;

    if (count && !change_open(self, entries->table, USE_APPENDING, &change, err))
        return false;
    for (size_t i = 0; i < count; i++)
        change_put_record(self, self->main, ledger_record_id(&entries[i], &self->arena));
    return true;
}

static bool forget_files(struct txn *txn, const char *table, const struct names *urls,
                         struct lade_error *err)
{
    struct delta_txn *self = (struct delta_txn *)txn;
    struct change *change;

    if (!change_open(self, table, USE_APPENDING, &change, err))
        return false;
    if (!urls)
        change_forget_records(self, change, FILE_KEYS);
    for (size_t i = 0; urls && i < urls->count; i++)
        change_put_record(
            self, change,
            arena_printf(&self->arena, "%s#", record_key(FILE_KEYS, urls->items[i], &self->arena)));
    return true;
}

const struct record_methods delta_record_methods = {
    .find_label = find_label,
    .claim_label = claim_label,
    .finish_label = finish_label,
    .forget_labels = forget_labels,
    .hold_records = hold_records,
    .scan_ledger = scan_ledger,
    .record_files = record_files,
    .forget_files = forget_files,
    .find_position = find_position,
    .set_position = set_position,
};
