#include "targets/delta/snapshot.h"

#include <search.h>

#include "brokers/url.h"
#include "targets/delta/members.h"

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const struct data_file *)a)->path, ((const struct data_file *)b)->path);
}

struct data_file data_file_of(struct text action, bool is_live, struct arena *arena)
{
    return (struct data_file){
        url_decode(arena, json_unquote(arena, member_of(action, "path")), '+'), action, is_live
    };
}

static void put_file(struct snapshot *snapshot, struct data_file file)
{
    struct data_file **known = tfind(&file, &snapshot->files_by_path, compare_paths);

    if (known) {
        **known = file;
        return;
    }
    struct data_file *fresh = arena_copy(&snapshot->arena, &file, sizeof file);

    *LIST_PUSH(&snapshot->arena, &snapshot->files) = fresh;
    tsearch(fresh, &snapshot->files_by_path, compare_paths);
}

bool snapshot_apply(struct snapshot *snapshot, int64_t version, struct text action,
                    struct text json, struct lade_error *err)
{
    struct arena *arena = &snapshot->arena;
    bool is_add = text_is(action, "add"), is_file = is_add || text_is(action, "remove");
    bool is_record = text_is(action, "txn"), is_protocol = text_is(action, "protocol");

    if ((is_file || is_record) && !member_of(json, is_file ? "path" : "appId").bytes)
        return error_set(err, ERROR_DATA, "an action \"%.*s\" is incomplete", TEXT_ARG(action));
    if (is_file) {
        put_file(snapshot, data_file_of(arena_text(arena, json), is_add, arena));
        snapshot->filled_at = version;
    } else if (is_record) {
        struct record record = { NULL, member_string(json, "appId", arena),
                                 member_integer(json, "version", 0),
                                 member_integer(json, "lastUpdated", 0), version };

        records_put(&snapshot->records, record, arena);
        if (text_starts_with(text_of(record.id), TEXT(OWN_KEYS)))
            snapshot->recorded_at = version;
    } else if (text_is(action, "commitInfo")) {
        snapshot->committed_at = member_integer(json, "timestamp", 0);
        if (text_is(member_of(json, "operation"), "\"RESTORE\""))
            snapshot->restored_at = version;
    } else if (is_protocol || text_is(action, "metaData")) {
        *(is_protocol ? &snapshot->protocol : &snapshot->metadata) = arena_text(arena, json);
        snapshot->defined_at = version;
    }
    return true;
}

const struct data_file *snapshot_find_file(const struct snapshot *snapshot, const char *path)
{
    struct data_file **found =
        tfind(&(struct data_file){ .path = path }, &snapshot->files_by_path, compare_paths);

    return found ? *found : NULL;
}

struct snapshot snapshot_like(const struct snapshot *snapshot)
{
    return (struct snapshot){ snapshot->name,   snapshot->folder, .version = -1,
                              .defined_at = -1, .filled_at = -1,  .recorded_at = -1,
                              .restored_at = -1 };
}

void snapshot_clear(struct snapshot *snapshot)
{
    tree_forget(&snapshot->files_by_path);
    records_free(&snapshot->records);
    records_free(&snapshot->restored);
    arena_free(&snapshot->arena);
    *snapshot = snapshot_like(snapshot);
}

bool data_file_check_path(const struct data_file *file, struct lade_error *err)
{
    const char *path = file->path;

    if (*path != '/' && !strstr(path, ":/") && !text_starts_with(text_of(path), TEXT("../")) &&
        !strstr(path, "/../"))
        return true;
    error_set(err, ERROR_UNSUPPORTED,
              "the Delta log names a file outside the table's folder, which lade does not support");
    return error_hint(err, "Make a deep clone of the table.");
}
