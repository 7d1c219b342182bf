#include "brokers/walk.h"

#include "base/buffer.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/names.h"

#define NAMES_IN_HINT 5
#define MAX_MOVES (2 * MAX_FILES)
/* More than HDFS or Linux allows. It ends a walk through folders that nest for ever. */
#define MAX_PATH_BYTES (8 * KiB)

/* A name in the current folder, and what must still match below it: NULL if it is to be a file. */
struct move {
    const char *name;
    const struct glob_step *rest;
    const struct folder_entry *entry;
};

struct moves {
    struct move *items;
    size_t count;
};

struct walk {
    const struct tree *tree;
    struct broker_listing *listing;
    struct lade_error *err;
};

struct visit {
    const char *folder;
    struct arena arena;
    bool is_listed;
    struct folder_entries entries;
    struct moves moves;
};

static bool add_wild_moves(const struct walk *walk, struct visit *visit,
                           const struct glob_step *step)
{
    const struct tree *tree = walk->tree;

    if (!cancel_check(tree->broker->settings->cancel, walk->err))
        return false;
    if (strlen(visit->folder) > MAX_PATH_BYTES)
        return error_set(walk->err, ERROR_LIMIT,
                         "the path \"%s\" is longer than the limit of %zu bytes",
                         text_preview(text_of(visit->folder)).string, MAX_PATH_BYTES);
    if (!visit->is_listed &&
        !tree->list_folder(tree->broker, visit->folder, &visit->arena, &visit->entries, walk->err))
        return false;
    visit->is_listed = true;
    for (size_t i = 0; i < visit->entries.count; i++) {
        const struct folder_entry *entry = &visit->entries.items[i];
        const struct glob_step *rest = step->kind == GLOB_ANY_FOLDERS ? step : step->next;
        /* `**` follows no link, so it can neither loop nor meet a file again. */
        bool can_lead_on =
            entry->kind == ENTRY_FOLDER || (entry->kind == ENTRY_LINK && rest != step);

        if ((!rest || can_lead_on) && glob_step_match(step, text_of(entry->name)))
            *HEAP_LIST_PUSH(&visit->moves) = (struct move){ entry->name, rest, entry };
        if (!cancel_check(tree->broker->settings->cancel, walk->err))
            return false;
        if (visit->moves.count > MAX_MOVES) {
            error_set(walk->err, ERROR_LIMIT,
                      "the pattern matches the names in \"%s\" more than the limit of %d times",
                      visit->folder, MAX_MOVES);
            return error_hint(walk->err, "Narrow it, or give it fewer alternatives.");
        }
    }
    return true;
}

static bool stays_in_folder(const struct glob_step *step)
{
    return step->kind == GLOB_PLAIN && (!step->text.length || text_equal(step->text, TEXT(".")));
}

static bool add_moves(const struct walk *walk, struct visit *visit, const struct glob_step *step)
{
    for (; step; step = step->next) {
        if (stays_in_folder(step))
            continue;
        if (step->kind == GLOB_PLAIN)
            *HEAP_LIST_PUSH(&visit->moves) = (struct move){ step->text.bytes, step->next, NULL };
        else if (!add_wild_moves(walk, visit, step))
            return false;
        if (step->kind != GLOB_ANY_FOLDERS)
            break;
    }
    return true;
}

static int compare_moves(const void *left, const void *right)
{
    const struct move *a = left, *b = right;
    uintptr_t a_rest = (uintptr_t)a->rest, b_rest = (uintptr_t)b->rest;
    int order = strcmp(a->name, b->name);

    return order ? order : (a_rest > b_rest) - (a_rest < b_rest);
}

static bool visit_folder(const struct walk *walk, const char *folder, const struct move *moves,
                         size_t count);

/* The moves are sorted, and all lead to one name. */
static bool follow(const struct walk *walk, const char *folder, const struct move *moves,
                   size_t count)
{
    const struct tree *tree = walk->tree;
    struct arena arena = { 0 };
    const char *path = arena_printf(&arena, "%s%s", folder, moves->name);
    bool ok = cancel_check(tree->broker->settings->cancel, walk->err) &&
              (moves->rest ||
               tree->add_file(tree->broker, path, moves->entry, walk->listing, walk->err)) &&
              (!moves[count - 1].rest ||
               visit_folder(walk, arena_printf(&arena, "%s/", path), moves, count));

    arena_free(&arena);
    return ok;
}

/* `moves` are all the ways in which the glob has come to this folder. */
static bool visit_folder(const struct walk *walk, const char *folder, const struct move *moves,
                         size_t count)
{
    struct visit visit = { .folder = folder };
    bool ok = true;

    for (size_t i = 0; ok && i < count; i++)
        if (!i || moves[i].rest != moves[i - 1].rest)
            ok = add_moves(walk, &visit, moves[i].rest);
    if (visit.moves.count)
        qsort(visit.moves.items, visit.moves.count, sizeof *moves, compare_moves);
    for (size_t i = 0, same; ok && i < visit.moves.count; i += same) {
        const struct move *next = &visit.moves.items[i];

        for (same = 1; i + same < visit.moves.count && !strcmp(next->name, next[same].name);)
            same++;
        ok = follow(walk, folder, next, same);
    }
    free(visit.moves.items);
    arena_free(&visit.arena);
    return ok;
}

static bool walk_glob(const struct walk *walk, const struct glob *glob, struct arena *arena)
{
    struct move *starts = ARENA_ARRAY(arena, struct move, glob->count);

    for (size_t i = 0; i < glob->count; i++)
        starts[i].rest = glob->items[i].first;
    return visit_folder(walk, walk->tree->root, starts, glob->count);
}

bool tree_walk(const struct tree *tree, const char *pattern, struct broker_listing *listing,
               struct lade_error *err)
{
    struct walk walk = { tree, listing, err };
    struct arena arena = { 0 };
    struct glob glob, very_name;
    size_t before = listing->files->count;
    bool ok = glob_compile(&arena, pattern, &glob, err);

    if (ok && glob_misses_itself(&glob, pattern, tree->broker->settings->cancel))
        ok = glob_compile(&arena, glob_escape(&arena, pattern), &very_name, err) &&
             walk_glob(&walk, &very_name, &arena);
    if (ok && listing->files->count == before)
        ok = walk_glob(&walk, &glob, &arena);
    arena_free(&arena);
    return ok;
}

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const struct folder_entry *)a)->name, ((const struct folder_entry *)b)->name);
}

static void hint_contents(const char *folder, const struct folder_entries *entries,
                          struct lade_error *err)
{
    struct buffer names = { 0 };

    for (size_t i = 0; i < MIN(entries->count, NAMES_IN_HINT); i++)
        buffer_printf(&names, "%s\"%s%s\"", i ? ", " : "",
                      text_preview(text_of(entries->items[i].name)).string,
                      entries->items[i].kind == ENTRY_FOLDER ? "/" : "");
    error_hint(err, "The folder \"%s\" holds %s%s.", folder,
               entries->count ? buffer_string(&names) : "nothing",
               entries->count > NAMES_IN_HINT ? " and more" : "");
    buffer_free(&names);
}

/* Sets the hint for one folder. Returns the entry to look into for a better one, if any. */
static const struct folder_entry *hint_at(const char *folder, const struct glob_step *step,
                                          struct folder_entries *entries, struct lade_error *err)
{
    struct suggestion suggestion = { .typed = step->text.bytes };

    if (entries->count)
        qsort(entries->items, entries->count, sizeof *entries->items, compare_entries);
    hint_contents(folder, entries, err);
    for (size_t i = 0; i < entries->count && step->kind != GLOB_ANY_FOLDERS; i++) {
        const struct folder_entry *entry = &entries->items[i];

        if (entry->kind != ENTRY_FILE && glob_step_match(step, text_of(entry->name)))
            return entry;
        if (step->kind == GLOB_PLAIN && strcmp(entry->name, step->text.bytes) != 0)
            suggestion_offer(&suggestion, entry->name);
    }
    if (suggestion.nearest)
        error_hint(err, "Did you mean \"%s%s\"?", folder, suggestion.nearest);
    return NULL;
}

/* Follows one way down for as long as the store has it. */
static void hint_along(const struct tree *tree, const struct glob_step *step, struct arena *arena,
                       struct lade_error *err)
{
    const char *folder = tree->root;

    for (; step; step = step->next) {
        struct folder_entries entries = { 0 };
        struct lade_error ignored;
        const char *name = step->text.bytes;

        if (stays_in_folder(step))
            continue;
        if (strcmp(name, "..") != 0 &&
            tree->list_folder(tree->broker, folder, arena, &entries, &ignored)) {
            const struct folder_entry *entry = hint_at(folder, step, &entries, err);

            if (!entry)
                return;
            name = entry->name;
        } else if (step->kind != GLOB_PLAIN) {
            return;
        }
        folder = arena_printf(arena, "%s%s/", folder, name);
    }
    error_hint(err, "That is a folder. To load the files in it, write \"%s*\".", folder);
}

void tree_hint(const struct tree *tree, const char *pattern, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct glob glob;

    if (glob_compile(&arena, pattern, &glob, err))
        hint_along(tree, glob.items[0].first, &arena, err);
    arena_free(&arena);
}
