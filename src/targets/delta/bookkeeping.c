/* Labels, positions and the ledger. */
#include <assert.h>

#include "brokers/url.h"
#include "targets/delta/database.h"
#include "targets/positions.h"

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
static const char *position_key(const char *kind, const char *table, const char *name,
                                struct arena *arena)
{
    return record_key(kind, arena_printf(arena, "%s/%s", table ? "" : "database", name), arena);
}

/*
 * Which log has a position of the database, or NULL. What a transaction finds first must still be
 * so when it commits.
 */
static bool find_holder(struct delta *delta, const char *key, struct snapshot **out,
                        struct lade_error *err)
{
    struct delta_txn *txn = delta->txn;
    const struct record *record;

    if (!index_find(delta, key, &record, out, err))
        return false;
    if (!record)
        *out = NULL;
    if (txn && !records_find(&txn->seen, key))
        records_put(&txn->seen,
                    (struct record){ .id = arena_string(&txn->arena, key),
                                     .updated_at = record ? record->updated_at : 0 },
                    &txn->arena);
    return true;
}

/* As the transaction, if any, has left it. `log` may be NULL. */
static const struct record *find_in(struct delta *delta, const struct snapshot *log,
                                    const char *key)
{
    const struct record *record = delta->txn ? records_find(&delta->txn->shared, key) : NULL;

    if (record || !log)
        return record;
    return change_find_record(delta->txn, log, key);
}

static void add_position(struct delta *delta, const struct snapshot *log, const char *table,
                         const char *name, struct arena *arena, struct positions *out)
{
    const struct record *number =
        find_in(delta, log, position_key(POSITION_KEYS, table, name, arena));

    if (!record_is_live(number))
        return;
    const struct record *bytes = find_in(delta, log, position_key(BYTES_KEYS, table, name, arena));
    const struct stored_position stored = { number->number,
                                            bytes ? strchr(bytes->id, '#') + 1 : NULL };
    const struct position position = { table, name, position_decode(stored, arena) };

    *LIST_PUSH(arena, out) = position;
}

static void add_with_prefix(struct delta *delta, const struct snapshot *log,
                            const struct position_query *query, struct arena *arena,
                            struct positions *out)
{
    const struct change *change = change_of(delta->txn, log);
    const struct records *lists[] = { &log->records, change ? &change->records : NULL };
    const char *start = position_key(POSITION_KEYS, query->table, query->name, arena);

    for (size_t list = 0; list < COUNT(lists) && lists[list]; list++) {
        for (size_t i = 0; i < lists[list]->count; i++) {
            const char *key = lists[list]->items[i]->key;

            if (!text_starts_with(text_of(key), text_of(start)))
                continue;
            if (list > 0 && records_find(&log->records, key))
                continue;
            add_position(delta, log, query->table,
                         url_decode(arena, text_of(key + strlen(POSITION_KEYS "/")), '+'), arena,
                         out);
        }
    }
}

static bool find_positions(struct target *target, const struct position_query *query,
                           struct arena *arena, struct positions *out, struct lade_error *err)
{
    struct delta *delta = delta_of(target);
    struct snapshot *log = NULL;

    assert(query->table || !query->is_prefix);
    if (query->table
            ? !delta_table(delta, query->table, &log, err)
            : !find_holder(delta, position_key(POSITION_KEYS, NULL, query->name, arena), &log, err))
        return false;
    if (query->is_prefix)
        add_with_prefix(delta, log, query, arena, out);
    else
        add_position(delta, log, query->table, arena_string(arena, query->name), arena, out);
    return true;
}

/*
 * A lade that knows only format 1 looks at the version once, when it opens the target. If it has
 * that open already, nothing in a log can stop it, and without a SYNC's mark it would add every row
 * again. So the log also gets a copy in the old form. A size tells the copy from a real entry.
 */
static void put_old_copy(struct delta_txn *txn, struct change *change,
                         const struct position *position)
{
    struct ledger_entry copy = sync_position_parse(position, &txn->arena);

    copy.size = 1;
    change_put_record(txn, change, ledger_record_id(&copy, &txn->arena));
}

static bool is_old_copy(const struct ledger_entry *entry)
{
    return entry->size == 1 && text_starts_with(text_of(entry->url), TEXT(SYNC_POSITIONS));
}

/* The number is always written, so it is there that two writers conflict. */
static bool put_position(struct txn *txn, const struct position *position, struct lade_error *err)
{
    struct delta_txn *self = (struct delta_txn *)txn;
    struct arena *arena = &self->arena;
    const char *table = position->table, *name = position->name;
    struct stored_position stored = { .number = FORGOTTEN_POSITION };
    struct change *change = NULL;

    if (table && !change_open(self, table, USE_APPENDING, &change, err))
        return false;
    struct records *records = change ? &change->records : &self->shared;

    if (position->value.bytes)
        stored = position_encode(position->value, arena);
    records_put(records,
                (struct record){ .id = position_key(POSITION_KEYS, table, name, arena),
                                 .number = stored.number },
                arena);
    if (!stored.bytes)
        return true;
    const char *key = position_key(BYTES_KEYS, table, name, arena);

    records_put(records, (struct record){ .id = arena_printf(arena, "%s#%s", key, stored.bytes) },
                arena);
    if (change && text_starts_with(text_of(name), TEXT(SYNC_POSITIONS)))
        put_old_copy(self, change, position);
    return true;
}

static bool hold_records(struct txn *txn, const char *table, struct lade_error *err)
{
    struct change *change;

    if (!table)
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
    bool is_wanted = !scan->label || (entry.label && strcmp(entry.label, scan->label) == 0);

    entry.table = table->name;
    if (is_wanted && !is_old_copy(&entry))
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
    .find_positions = find_positions,
    .put_position = put_position,
};
