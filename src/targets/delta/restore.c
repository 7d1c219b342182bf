#include "targets/delta/restore.h"

#include <inttypes.h>

#include "targets/delta/members.h"

/* Of other programs, in a row. It bounds the cost of a table that lade no longer writes to. */
#define MOST_ENTRIES_SEARCHED 1000

/* A position that starts with a slash is the table's own. Others have nothing to do with its rows.
 */
static bool goes_with_rows(const struct record *record)
{
    struct text key = text_of(record->key);

    return text_starts_with(key, TEXT(LABEL_KEYS)) || text_starts_with(key, TEXT(FILE_KEYS)) ||
           text_starts_with(key, TEXT(POSITION_KEYS "/")) ||
           text_starts_with(key, TEXT(BYTES_KEYS "/"));
}

static bool has_records(const struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->records.count; i++)
        if (goes_with_rows(snapshot->records.items[i]))
            return true;
    return false;
}

bool restore_look_back(struct store *store, struct snapshot *snapshot, int64_t checkpoint,
                       struct lade_error *err)
{
    int64_t oldest = MAX(checkpoint - MOST_ENTRIES_SEARCHED, 0);

    if (!has_records(snapshot))
        return true;
    for (int64_t version = checkpoint;
         version >= oldest && snapshot->recorded_at < 0 && snapshot->restored_at < 0; version--) {
        struct snapshot entry = snapshot_like(snapshot);
        bool ok = log_read_entry(store, version, &entry, err);
        bool is_gone = entry.version < 0;

        snapshot->recorded_at = entry.recorded_at;
        snapshot->restored_at = entry.restored_at;
        snapshot_clear(&entry);
        if (!ok || is_gone)
            return ok;
    }
    return true;
}

/* Which files are in the table after the RESTORE but not at some earlier version, or the reverse.
 */
struct difference {
    struct arena arena;
    struct records files; /* by path; the number is 1 for one that differs */
    size_t count;
};

static void undo_entry(struct difference *difference, const struct snapshot *entry)
{
    bool removes = false;

    for (size_t i = 0; i < entry->files.count; i++)
        removes |= !entry->files.items[i]->is_live;
    for (size_t i = 0; i < entry->files.count; i++) {
        const struct data_file *file = entry->files.items[i];

        /* A file may be added again, only to give it new statistics. */
        if (!removes && text_is(member_of(file->action, "dataChange"), "false"))
            continue;
        const char *path = record_key("", file->path, &difference->arena);
        const struct record *known = records_find(&difference->files, path);
        bool differed = known && known->number;

        records_put(&difference->files, (struct record){ .id = path, .number = !differed },
                    &difference->arena);
        difference->count = differed ? difference->count - 1 : difference->count + 1;
    }
}

/*
 * The latest version before the RESTORE that had the same files, or -1 if the log no longer tells.
 * Writers name it in different ways, some only by a time in their own zone.
 */
static bool find_origin(struct store *store, const struct snapshot *snapshot, int64_t *origin,
                        struct lade_error *err)
{
    struct difference difference = { 0 };
    bool ok = true, is_gone = false;

    *origin = -1;
    for (int64_t version = snapshot->restored_at; ok && !is_gone && *origin < 0 && version > 0;
         version--) {
        struct snapshot entry = snapshot_like(snapshot);

        ok = log_read_entry(store, version, &entry, err);
        is_gone = entry.version < 0;
        undo_entry(&difference, &entry);
        if (!is_gone && !difference.count)
            *origin = version - 1;
        snapshot_clear(&entry);
    }
    records_free(&difference.files);
    arena_free(&difference.arena);
    return ok;
}

static void set_back(struct snapshot *snapshot, const struct record *now, const struct record *then)
{
    struct arena *arena = &snapshot->arena;
    bool is_position = strcmp(now->key, now->id) == 0;
    struct record record = { .updated_at = now->updated_at + 1, .version = snapshot->restored_at };

    if (!record_is_live(then) && !record_is_live(now))
        return;
    if (then && (is_position ? then->number == now->number : strcmp(then->id, now->id) == 0))
        return;
    if (is_position) {
        record.id = now->id;
        record.number = then ? then->number : FORGOTTEN_POSITION;
    } else {
        record.id = then ? arena_string(arena, then->id) : arena_printf(arena, "%s#", now->key);
        record.number = now->number + 1;
    }
    records_put(&snapshot->records, record, arena);
    records_put(&snapshot->restored, record, arena);
}

bool restore_follow(struct store *store, struct snapshot *snapshot, struct lade_error *err)
{
    int64_t origin;

    if (snapshot->restored_at <= snapshot->recorded_at || !has_records(snapshot))
        return true;
    if (!find_origin(store, snapshot, &origin, err))
        return false;
    snapshot->is_origin_lost = origin < 0;
    if (origin < 0)
        return true;
    struct snapshot then = snapshot_like(snapshot);
    bool is_read = log_read_version(store, origin, &then, err);

    for (size_t i = 0; is_read && i < snapshot->records.count; i++) {
        const struct record *now = snapshot->records.items[i];

        if (goes_with_rows(now))
            set_back(snapshot, now, records_find(&then.records, now->key));
    }
    snapshot_clear(&then);
    /* If that part of the log has been cleaned up, the records stay as they are. */
    snapshot->is_origin_lost = !is_read;
    return is_read || err->code == ERROR_DATA;
}

const char *restore_warning(const struct snapshot *snapshot, struct arena *arena)
{
    if (!snapshot->is_origin_lost || snapshot->restored_at <= snapshot->recorded_at)
        return NULL;
    return arena_printf(
        arena,
        "table \"%s\" had a RESTORE in version %" PRId64
        ", and its log no longer tells what that took back. Files, labels, SYNC marks and offsets "
        "still count as loaded, though their rows may be gone. Compare SHOW LOADED FILES with the "
        "rows, and use FORGET FILES for those that are missing",
        snapshot->name, snapshot->restored_at);
}
