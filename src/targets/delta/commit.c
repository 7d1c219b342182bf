/* A commit is one log entry, created only if absent. Who loses the race looks, and goes again. */
#include <inttypes.h>

#include "base/clock.h"
#include "targets/delta/checkpoint.h"
#include "targets/delta/database.h"
#include "targets/delta/definition.h"
#include "targets/delta/members.h"
#include "targets/delta/retention.h"

#define USUAL_CHECKPOINT_INTERVAL 50
#define ENTRY_GRACE_MICROS (300 * MICROS_PER_MILLI)
#define LONGEST_PAUSE_MICROS (200 * MICROS_PER_MILLI)
/* For records that come without rows. */
#define RECORDS_TABLE OWN_TABLE_PREFIX "records"

static bool error_conflict(const struct change *change, const char *what, struct lade_error *err)
{
    error_set(err, ERROR_ABORTED, "another writer has changed %s of table \"%s\" meanwhile", what,
              change->table->name);
    return error_hint(err, "Nothing was written. Run the statement again.");
}

static bool check_records(const struct delta_txn *txn, const struct change *change,
                          struct lade_error *err)
{
    const struct record *vacuum = records_find(&change->table->records, VACUUM_KEY);

    if (vacuum && vacuum->number > txn->began_at && vacuum->version > change->base &&
        change->added.count)
        return error_conflict(change, "the files, with VACUUM,", err);
    for (size_t i = 0; change->holds_records && i < change->records.count; i++) {
        const struct record *theirs =
            records_find(&change->table->records, change->records.items[i]->key);

        if (theirs && theirs->version > change->base)
            return error_conflict(change, "the ledger or a position", err);
    }
    return true;
}

/* Before the snapshot can be read afresh, which would free the files that it points to. */
static void detach_removed(struct delta_txn *txn, struct change *change)
{
    for (size_t i = 0; i < change->removed.count; i++) {
        struct text action = arena_text(&txn->arena, change->removed.items[i]->action);
        struct data_file copy = data_file_of(action, false, &txn->arena);

        change->removed.items[i] = arena_copy(&txn->arena, &copy, sizeof copy);
    }
}

static bool check_files(const struct change *change, struct lade_error *err)
{
    const struct snapshot *table = change->table;

    if (table->defined_at > change->base || table->version < change->base)
        return error_conflict(change, "the definition", err);
    if (change->is_alone && table->filled_at > change->base)
        return error_conflict(change, "the rows", err);
    for (size_t i = 0; i < change->removed.count; i++) {
        const struct data_file *now = snapshot_find_file(table, change->removed.items[i]->path);

        if (!now || !now->is_live)
            return error_conflict(change, "the rows", err);
    }
    return true;
}

/* It also dates each position after the one that it replaces, whatever the clocks say. */
static bool check_shared(struct delta_txn *txn, struct change *change, struct lade_error *err)
{
    for (size_t i = 0; change == txn->main && i < txn->shared.count; i++) {
        struct record mine = *txn->shared.items[i];
        const struct record *seen = records_find(&txn->seen, mine.key), *theirs;
        struct snapshot *holder;

        if (!index_find(txn->delta, mine.key, &theirs, &holder, err))
            return false;
        if (theirs && text_starts_with(text_of(mine.key), TEXT(LABEL_KEYS)))
            return error_label_used(err, label_of_record(theirs, &txn->arena).label);
        if (seen && seen->updated_at != (theirs ? theirs->updated_at : 0))
            return error_conflict(change, "a position", err);
        mine.updated_at = theirs ? theirs->updated_at + 1 : 0;
        records_put(&change->records, mine, &txn->arena);
    }
    return true;
}

static void add_action(struct buffer *entry, const char *name, struct text object)
{
    if (!object.bytes)
        return;
    buffer_printf(entry, "{\"%s\":", name);
    buffer_add(entry, object);
    buffer_add_string(entry, "}\n");
}

/* Its random id tells the entry from any other. */
static void add_commit_info(struct buffer *entry, const char *operation, const char *mode,
                            int64_t now, struct arena *arena)
{
    buffer_printf(entry,
                  "{\"commitInfo\":{\"timestamp\":%" PRId64 ",\"operation\":\"%s\","
                  "\"operationParameters\":{\"mode\":\"%s\"},\"engineInfo\":\"" PACKAGE_STRING
                  "\",\"txnId\":\"%s\"}}\n",
                  now, operation, mode, random_name(arena));
}

static void add_record(struct buffer *entry, const struct record *record)
{
    buffer_add_string(entry, "{\"txn\":");
    record_print(entry, record);
    buffer_add_string(entry, "}\n");
}

static void add_records(struct buffer *entry, const struct change *change, int64_t now)
{
    const struct records *restored = &change->table->restored;

    for (size_t i = 0; i < restored->count; i++)
        if (!records_find(&change->records, restored->items[i]->key))
            add_record(entry, restored->items[i]);
    for (size_t i = 0; i < change->records.count; i++) {
        struct record record = *change->records.items[i];
        const struct record *old = records_find(&change->table->records, record.key);

        if (strcmp(record.key, record.id) != 0)
            record.number = old ? old->number + 1 : 1;
        record.updated_at = MAX(record.updated_at, now);
        add_record(entry, &record);
    }
}

static struct text compose(const struct change *change, struct arena *arena)
{
    int64_t now = clock_now() / MICROS_PER_MILLI;
    struct buffer entry = { 0 };

    add_commit_info(&entry,
                    change->added.count      ? "WRITE"
                    : change->metadata.bytes ? "CREATE OR REPLACE TABLE"
                    : change->removed.count  ? "DELETE"
                                             : "WRITE",
                    change->removed.count ? "Overwrite" : "Append", now, arena);
    add_action(&entry, "protocol", change->protocol);
    add_action(&entry, "metaData", change->metadata);
    add_records(&entry, change, now);
    for (size_t i = 0; i < change->removed.count; i++) {
        struct text add = change->removed.items[i]->action,
                    values = member_of(add, "partitionValues");

        buffer_printf(
            &entry,
            "{\"remove\":{\"path\":%.*s,\"deletionTimestamp\":%" PRId64 ",\"dataChange\":true,"
            "\"extendedFileMetadata\":true,\"partitionValues\":%.*s,\"size\":%" PRId64 "}}\n",
            TEXT_ARG(member_of(add, "path")), now, TEXT_ARG(values.bytes ? values : TEXT("{}")),
            member_integer(add, "size", 0));
    }
    for (size_t i = 0; i < change->added.count; i++)
        if (change->added.items[i]->is_live)
            add_action(&entry, "add", change->added.items[i]->action);
    return buffer_finish(&entry, arena);
}

enum outcome { ENTRY_OURS, ENTRY_THEIRS, ENTRY_FAILED, ENTRY_IN_DOUBT };

/* Whatever the store answers, the entry that is there afterwards may be this one. */
static enum outcome put_entry(struct delta *delta, const struct snapshot *table, int64_t version,
                              struct text entry, struct arena *arena, struct lade_error *err)
{
    const char *path = log_path(table, version, ".json", arena);
    struct lade_error trouble;
    struct text found;

    if (store_put(&delta->store, path, entry, true, err))
        return ENTRY_OURS;
    if (!store_get(&delta->store, path, arena, &found, &trouble))
        return ENTRY_IN_DOUBT;
    if (found.bytes)
        return text_equal(found, entry) ? ENTRY_OURS : ENTRY_THEIRS;
    return delta->store.is_local || err->code == ERROR_REFUSED ? ENTRY_FAILED : ENTRY_IN_DOUBT;
}

/* An empty entry takes the version, if the one in doubt has not. */
bool delta_settle(struct delta *delta, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct buffer empty = { 0 };

    if (!delta->doubted)
        return true;
    if (delta->doubted_version == 0 && delta->was_abandoned) {
        delta->doubted = NULL;
        return error_set(err, ERROR_IO, "the first entry of a table's log may still arrive");
    }
    add_commit_info(&empty, "WRITE", "Append", clock_now() / MICROS_PER_MILLI, &arena);
    /* A table's first entry cannot be empty. */
    if (delta->doubted_version == 0 || put_entry(delta, delta->doubted, delta->doubted_version,
                                                 buffer_text(&empty), &arena, err) <= ENTRY_THEIRS)
        delta->doubted = NULL;
    buffer_free(&empty);
    arena_free(&arena);
    return !delta->doubted;
}

/* In milliseconds. Other programs' VACUUM goes by the removals that a checkpoint keeps. */
static int64_t keep_removals_since(struct text metadata)
{
    struct lade_error keeps_all;
    int64_t seconds = USUAL_RETENTION_SECONDS;

    if (!retention_read(metadata, &seconds, &keeps_all))
        return 0;
    return clock_now() / MICROS_PER_MILLI - MAX(seconds, USUAL_RETENTION_SECONDS) * 1000;
}

/* Readers manage without one, so a failure costs only their time. */
static void checkpoint_if_due(struct delta_txn *txn, const struct change *change, int64_t version)
{
    const char *wanted =
        metadata_property(change_metadata(change), "delta.checkpointInterval", &txn->arena);
    int64_t interval = wanted && atoi(wanted) > 0 ? atoi(wanted) : USUAL_CHECKPOINT_INTERVAL;
    struct snapshot *table = change->table;
    struct lade_error ignored;

    if (version && version % interval == 0 && log_refresh(&txn->delta->store, table, &ignored) &&
        protocol_check(table->protocol, table->metadata, USE_APPENDING, &ignored))
        checkpoint_write(&txn->delta->store, table, keep_removals_since(table->metadata), &ignored);
}

static enum outcome try_commit(struct delta_txn *txn, struct change *change, struct lade_error *err)
{
    struct delta *delta = txn->delta;
    struct snapshot *table = change->table;
    struct arena arena = { 0 };
    struct grace grace;

    if (!log_refresh(&delta->store, table, err) || !check_shared(txn, change, err) ||
        !check_files(change, err) || !check_records(txn, change, err))
        return ENTRY_FAILED;
    int64_t version = table->version + 1;

    /* A request that is broken off may still arrive, and so leaves the commit in doubt. */
    delta->store.settings.cancel = grace_start(&grace, txn->cancel, ENTRY_GRACE_MICROS);
    enum outcome outcome = put_entry(delta, table, version, compose(change, &arena), &arena, err);

    delta->store.settings.cancel = txn->cancel;
    arena_free(&arena);
    if (outcome == ENTRY_IN_DOUBT) {
        delta->doubted = table;
        delta->doubted_version = version;
        delta->was_abandoned = err->code == ERROR_CANCELLED || err->code == ERROR_TIMEOUT;
    } else if (outcome == ENTRY_OURS) {
        checkpoint_if_due(txn, change, version);
    }
    return outcome;
}

/* Each lost race was another's commit, so the table as a whole never stalls. */
static bool commit_change(struct delta_txn *txn, struct change *change, struct lade_error *err)
{
    enum outcome outcome;

    detach_removed(txn, change);
    for (int64_t most = MICROS_PER_MILLI; (outcome = try_commit(txn, change, err)) == ENTRY_THEIRS;
         most = MIN(2 * most, LONGEST_PAUSE_MICROS))
        if (!cancel_sleep(txn->cancel, clock_steady() % most, err))
            return false;
    if (change == txn->main && outcome != ENTRY_FAILED)
        txn->state = outcome == ENTRY_OURS ? TXN_COMMITTED : TXN_IN_DOUBT;
    return outcome == ENTRY_OURS;
}

static bool open_records_table(struct delta_txn *txn, struct lade_error *err)
{
    struct column_def column = { "unused", .type = type_of(TYPE_INT) };
    const struct table_def table = { RECORDS_TABLE, .columns = { &column, 1 } };
    struct change *change;

    if (!change_open(txn, RECORDS_TABLE, USE_APPENDING, &change, err))
        return false;
    change->protocol = protocol_for(change->table->protocol, false, &txn->arena);
    return change->base >= 0 || metadata_define(change->table->metadata, &table, "", &txn->arena,
                                                &change->metadata, err);
}

static bool has_effect(const struct delta_txn *txn, const struct change *change)
{
    return change->metadata.bytes || change->records.count || change->added.count ||
           change->removed.count || (change == txn->main && txn->shared.count);
}

/* Only labels are forgotten in several tables at once, and that need not be atomic. */
bool delta_commit(struct txn *txn, struct lade_error *err)
{
    struct delta_txn *self = (struct delta_txn *)txn;

    if (self->shared.count && !self->main && !open_records_table(self, err))
        return false;
    for (size_t i = 0; i < self->shared.count; i++)
        if (!index_add(self->delta, self->shared.items[i]->key, self->main->table, err))
            return false;
    for (size_t i = 0; i < self->changes.count; i++) {
        struct change *change = self->changes.items[i];

        if (!has_effect(self, change))
            continue;
        if (change->base < 0 && !change->metadata.bytes)
            return error_set(err, ERROR_NOT_FOUND, "there is no table \"%s\"", change->table->name);
        if (!commit_change(self, change, err))
            return false;
    }
    return true;
}
