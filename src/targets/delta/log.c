#include "targets/delta/log.h"

#include <inttypes.h>
#include <stdio.h>

#include "targets/delta/checkpoint.h"
#include "targets/delta/members.h"
#include "targets/delta/restore.h"

#define VERSION_DIGITS 20
/* A long log is listed so many versions at a time, which share all but their last digits. */
#define VERSIONS_PER_LISTING 1000
#define SHARED_DIGITS 17

struct reading {
    struct store *store;
    struct snapshot *snapshot;
    struct arena arena;
    struct file_entries files; /* by name, and so by version */
};

const char *log_path(const struct snapshot *snapshot, int64_t version, const char *suffix,
                     struct arena *arena)
{
    return arena_printf(arena, "%s_delta_log/%0*" PRId64 "%s", snapshot->folder, VERSION_DIGITS,
                        version, suffix);
}

const char *log_pointer_path(const struct snapshot *snapshot, struct arena *arena)
{
    return arena_printf(arena, "%s_delta_log/_last_checkpoint", snapshot->folder);
}

static const char *name_of(const struct file_entry *file)
{
    return strrchr(file->url, '/') + 1;
}

/* What follows the version in its name; empty if it has none. */
static const char *suffix_of(const struct file_entry *file)
{
    return strspn(name_of(file), "0123456789") == VERSION_DIGITS ? name_of(file) + VERSION_DIGITS
                                                                 : "";
}

static int64_t version_of(const struct file_entry *file)
{
    return strtoll(name_of(file), NULL, 10);
}

static bool is_entry(const struct file_entry *file)
{
    return strcmp(suffix_of(file), ".json") == 0;
}

static bool list_matching(struct reading *reading, const char *pattern, struct lade_error *err)
{
    const char *folder = arena_printf(&reading->arena, "%s_delta_log/", reading->snapshot->folder);

    return store_list(reading->store, folder, pattern, &reading->arena, &reading->files, err);
}

static bool list_from(struct reading *reading, int64_t version, struct lade_error *err)
{
    for (int64_t block = version / VERSIONS_PER_LISTING;; block++) {
        if (!list_matching(reading,
                           arena_printf(&reading->arena, "%0*" PRId64 "*", SHARED_DIGITS, block),
                           err))
            return false;
        if (!reading->files.count ||
            version_of(&reading->files.items[reading->files.count - 1]) + 1 !=
                (block + 1) * VERSIONS_PER_LISTING)
            return true;
    }
}

/* Or NULL. */
static const struct file_entry *listed_entry(const struct reading *reading, int64_t version)
{
    for (size_t i = 0; i < reading->files.count; i++)
        if (is_entry(&reading->files.items[i]) && version_of(&reading->files.items[i]) == version)
            return &reading->files.items[i];
    return NULL;
}

static bool apply_lines(struct snapshot *snapshot, int64_t version, struct text entry,
                        struct arena *arena, struct lade_error *err)
{
    for (const char *at = entry.bytes, *end = at + entry.length; at < end;) {
        const char *stop = memchr(at, '\n', (size_t)(end - at));
        struct text line = text_trim((struct text){ at, (size_t)((stop ? stop : end) - at) });

        at = stop ? stop + 1 : end;
        if (line.length && (!json_compact(arena, line, &line) || json_kind_of(line) != JSON_OBJECT))
            return error_set(err, ERROR_DATA, "a line of the Delta log is not a JSON object");
        struct json_members actions = members_of(line, arena);

        for (const struct json_member *action = actions.items; actions.count--; action++)
            if (json_kind_of(action->json) != JSON_NULL &&
                !snapshot_apply(snapshot, version, action->key, action->json, err))
                return false;
    }
    return true;
}

static bool apply_entry(struct reading *reading, const struct file_entry *file,
                        struct lade_error *err)
{
    struct snapshot *snapshot = reading->snapshot;
    struct arena scratch = { 0 };
    struct text entry;
    bool ok = cancel_check(reading->store->settings.cancel, err) &&
              store_read(reading->store, file, &scratch, &entry, err) &&
              apply_lines(snapshot, snapshot->version + 1, entry, &scratch, err);

    arena_free(&scratch);
    snapshot->version++;
    return ok || error_add_place(err, "file \"%s\"", file->url);
}

static bool error_gap(const struct snapshot *snapshot, struct lade_error *err)
{
    error_set(err, ERROR_DATA,
              "the Delta log has neither an entry for version %" PRId64
              " nor a checkpoint after it that lade reads",
              snapshot->version + 1);
    return error_hint(
        err, "Restore the file. Checkpoints of the feature v2Checkpoint are not supported.");
}

static bool apply_later_entries(struct reading *reading, struct lade_error *err)
{
    const struct file_entry *end = reading->files.items + reading->files.count, *latest;
    struct snapshot *snapshot = reading->snapshot;

    for (const struct file_entry *file = reading->files.items; file < end; file++) {
        if (!*suffix_of(file) || version_of(file) <= snapshot->version)
            continue;
        if (version_of(file) > snapshot->version + 1)
            return error_gap(snapshot, err);
        for (const struct file_entry *next = file; next < MIN(end, file + BROKER_PREFETCH_FILES);
             next++)
            if (is_entry(next))
                broker_prefetch(reading->store->broker, next);
        if (is_entry(file) && !apply_entry(reading, file, err))
            return false;
    }
    latest = listed_entry(reading, snapshot->version);
    snapshot->stamp = latest ? arena_string(&snapshot->arena, latest->version) : NULL;
    return true;
}

/* How many parts the checkpoint has that the file is one of; 0 if it is no part of any. */
static unsigned count_parts(const struct file_entry *file)
{
    unsigned part, parts;

    if (strcmp(suffix_of(file), ".checkpoint.parquet") == 0)
        return 1;
    return strlen(suffix_of(file)) == strlen(".checkpoint.0000000001.0000000002.parquet") &&
                   sscanf(suffix_of(file), ".checkpoint.%10u.%10u.parquet", &part, &parts) == 2
               ? parts
               : 0;
}

/* The parts of the latest checkpoint that has them all, if there is one. */
static struct file_entries find_checkpoint(struct reading *reading)
{
    const struct file_entry *files = reading->files.items;

    for (size_t last = reading->files.count; last--;) {
        unsigned wanted = count_parts(&files[last]);
        struct file_entries parts = { 0 };

        for (size_t i = last + 1;
             wanted && i-- && version_of(&files[i]) == version_of(&files[last]);)
            if (count_parts(&files[i]) == wanted)
                *LIST_PUSH(&reading->arena, &parts) = files[i];
        if (wanted && parts.count == wanted)
            return parts;
    }
    return (struct file_entries){ 0 };
}

/* The pointer is only a hint, and is believed while the entry that it names is there. */
static bool list_latest(struct reading *reading, struct lade_error *err)
{
    struct arena *arena = &reading->arena;
    struct text pointer;
    int64_t version = -1;

    reading->files = (struct file_entries){ 0 };
    if (store_get(reading->store, log_pointer_path(reading->snapshot, arena), arena, &pointer,
                  err) &&
        pointer.length && json_compact(arena, pointer, &pointer))
        version = member_integer(pointer, "version", -1);
    if (version >= 0 && !list_from(reading, version, err))
        return false;
    if (listed_entry(reading, version) && find_checkpoint(reading).count)
        return true;
    reading->files = (struct file_entries){ 0 };
    return list_matching(reading, "0*", err);
}

static bool read_listed(struct reading *reading, struct lade_error *err)
{
    struct snapshot *snapshot = reading->snapshot;
    struct file_entries parts = find_checkpoint(reading);

    for (const struct file_entry *part = parts.items; parts.count--; part++) {
        snapshot->version = version_of(part);
        if (!checkpoint_read(reading->store, part, snapshot, err))
            return error_add_place(err, "file \"%s\"", part->url);
    }
    int64_t checkpoint = snapshot->version;

    /* A checkpoint does not tell when its records were written. */
    snapshot->recorded_at = -1;
    if (!apply_later_entries(reading, err))
        return false;
    if (!restore_look_back(reading->store, snapshot, checkpoint, err))
        return false;
    return restore_follow(reading->store, snapshot, err);
}

static bool read_afresh(struct reading *reading, struct lade_error *err)
{
    snapshot_clear(reading->snapshot);
    return list_latest(reading, err) && read_listed(reading, err);
}

bool log_read_version(struct store *store, int64_t version, struct snapshot *snapshot,
                      struct lade_error *err)
{
    struct reading reading = { store, .snapshot = snapshot };
    struct file_entries *files = &reading.files;
    bool ok = list_matching(&reading, "0*", err);

    while (ok && files->count && version_of(&files->items[files->count - 1]) > version)
        files->count--;
    ok = ok && read_listed(&reading, err);
    if (ok && snapshot->version != version)
        ok = error_gap(snapshot, err);
    arena_free(&reading.arena);
    return ok;
}

bool log_read_entry(struct store *store, int64_t version, struct snapshot *snapshot,
                    struct lade_error *err)
{
    struct reading reading = { store, .snapshot = snapshot };
    struct file_entry file;
    bool ok = store_find(store, log_path(snapshot, version, ".json", &reading.arena),
                         &reading.arena, &file, err);

    if (ok && file.url) {
        snapshot->version = version - 1;
        ok = apply_entry(&reading, &file, err);
    }
    arena_free(&reading.arena);
    return ok;
}

/*
 * Old entries are cleaned up oldest first. So while the one last read is still there, and the
 * same, the next one is missing only if nobody has written it.
 */
static bool catch_up(struct reading *reading, struct lade_error *err)
{
    struct snapshot *snapshot = reading->snapshot;
    struct arena *arena = &reading->arena;
    struct file_entry next, last;

    if (!snapshot->stamp)
        return read_afresh(reading, err);
    if (!store_find(reading->store, log_path(snapshot, snapshot->version + 1, ".json", arena),
                    arena, &next, err) ||
        !store_find(reading->store, log_path(snapshot, snapshot->version, ".json", arena), arena,
                    &last, err))
        return false;
    if (!last.version || strcmp(last.version, snapshot->stamp) != 0)
        return read_afresh(reading, err);
    if (!next.url)
        return true;
    /* Records that were set back hide those of the log, which later entries build on. */
    if (snapshot->restored.count)
        return read_afresh(reading, err);
    int64_t known = snapshot->version;

    if (!list_from(reading, known + 1, err) || !apply_later_entries(reading, err))
        return false;
    return snapshot->restored_at <= known || restore_follow(reading->store, snapshot, err);
}

bool log_refresh(struct store *store, struct snapshot *snapshot, struct lade_error *err)
{
    struct reading reading = { store, .snapshot = snapshot };
    bool ok = catch_up(&reading, err);

    /* A listing can miss an entry that is written meanwhile, and still show the next one. */
    if (!ok && err->code == ERROR_DATA)
        ok = read_afresh(&reading, err);
    if (ok && snapshot->version >= 0 && !(snapshot->protocol.bytes && snapshot->metadata.bytes))
        ok = error_set(err, ERROR_DATA, "the Delta log has no protocol or no metadata");
    if (!ok) {
        snapshot_clear(snapshot);
        error_add_place(err, "table \"%s\"", snapshot->name);
    }
    arena_free(&reading.arena);
    return ok;
}
