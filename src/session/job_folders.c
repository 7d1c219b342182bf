/*
 * A job that is redefined from another folder. Its relative paths then lead to other files, and
 * the ledger, which has absolute paths, takes copies of loaded files for new ones.
 */
#include "base/files.h"
#include "feed/file_list.h"
#include "inputs/files/ledger.h"
#include "session/definitions.h"

/* The folder in which a relative pattern starts to match, as the ledger spells it. */
static const char *root_of(const char *folder, const char *pattern, struct arena *arena)
{
    const char *members;
    const char *path = file_pattern_split(arena, pattern, &members);
    struct text base = text_of(folder);

    /* The old folder may be gone, and then the system cannot resolve these. */
    while (text_starts_with(text_of(path), TEXT("./")) ||
           text_starts_with(text_of(path), TEXT("../"))) {
        const char *slash = memrchr(base.bytes, '/', base.length);

        if (path[1] == '.' && slash)
            base.length = (size_t)(slash - base.bytes);
        path = strchr(path, '/') + 1;
    }
    size_t fixed = strcspn(path, "*?[{");

    while (fixed && path[fixed - 1] != '/')
        fixed--;
    return path_resolve(arena, arena_printf(arena, "%.*s/%.*s", TEXT_ARG(base), (int)fixed, path));
}

struct move {
    const char *from, *to; /* each ends in a slash */
    struct ledger_entries had_before, had_since;
};

static bool would_load_again(const struct move *move, const struct file_entry *file)
{
    struct buffer old_url = { 0 };

    if (!text_starts_with(text_of(file->url), text_of(move->to)))
        return false;
    if (ledger_search(&move->had_since, file->url))
        return false;
    buffer_printf(&old_url, "%s%s", move->from, file->url + strlen(move->to));
    const struct ledger_entry *entry = ledger_search(&move->had_before, buffer_string(&old_url));

    buffer_free(&old_url);
    if (!entry || ledger_fate_of(entry) == FILE_UNREAD)
        return false;
    /* Once "after_load" has taken a file away, the next delivery may have its name. */
    return ledger_fate_of(entry) != FILE_GONE || entry->size == file->size;
}

static bool check_no_repeats(const struct planner *planner, const struct table_ref *table,
                             const char *pattern, struct move *move, struct lade_error *err)
{
    const struct file_set files = { .patterns = { &pattern, 1 },
                                    .folder = planner->folder,
                                    .may_be_empty = true };
    const char *name = table->def->name, *first = NULL;
    struct file_list *list = NULL;
    struct target *target;
    size_t count = 0;

    if (!catalog_target(planner->catalog, table->database, &target, err))
        return false;
    if (!ledger_list(target, (struct ledger_scan){ name, .prefix = move->from }, planner->arena,
                     &move->had_before, err))
        return false;
    if (!move->had_before.count)
        return true;
    if (!ledger_list(target, (struct ledger_scan){ name, .prefix = move->to }, planner->arena,
                     &move->had_since, err))
        return false;
    if (!file_list_open(&files, planner->cancel, &list, err))
        return false;
    for (size_t i = 0; i < list->count; i++, paged_pass(1)) {
        if (!would_load_again(move, &list->items[i].entry))
            continue;
        if (!first)
            first = arena_string(planner->arena, list->items[i].entry.url);
        count++;
    }
    file_list_close(list);
    if (!count)
        return true;
    error_set(err, ERROR_REFUSED,
              "the job would load %zu file%s again that table \"%s\" has had from \"%s\", such as "
              "\"%s\"",
              count, count == 1 ? "" : "s", name, move->from, first);
    return error_hint(err, "Give the job the absolute path of the old folder. Or use MARK FILES on "
                           "just the copies of the files that SHOW LOADED FILES lists, and try "
                           "again.");
}

bool command_check_folder_move(const struct command *command, const char *old_folder,
                               const char *pattern, const struct table_ref *table,
                               struct lade_error *err)
{
    const struct planner *planner = command->planner;

    if (!old_folder || !planner->folder || pattern[0] == '/' || strstr(pattern, "://"))
        return true;
    struct move move = { .from = root_of(old_folder, pattern, planner->arena),
                         .to = root_of(planner->folder, pattern, planner->arena) };

    if (strcmp(move.from, move.to) == 0)
        return true;
    if (table && !check_no_repeats(planner, table, pattern, &move, err))
        return false;
    command_warn(command,
                 "job \"%s\" now looks for its files in \"%s\", and no longer in \"%s\". An "
                 "absolute path would stay the same",
                 command->statement->name.name, move.to, move.from);
    return true;
}
