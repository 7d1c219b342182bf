/* Globs over a store that has folders. No folder is listed twice, nor any without need. */
#ifndef LADE_WALK_H
#define LADE_WALK_H
#include "brokers/glob.h"
#include "brokers/methods.h"

enum entry_kind { ENTRY_FILE, ENTRY_FOLDER, ENTRY_LINK };

struct folder_entry {
    const char *name;
    enum entry_kind kind;
    uint64_t size; /* this and the rest are the store's own business */
    const char *version;
    int64_t written_at;
};

struct folder_entries {
    struct folder_entry *items;
    size_t count;
};

/* A path here is `root` and then names. That of a folder ends in a slash. */
struct tree {
    struct broker *broker;
    const char *root;
    /* Appends nothing if there is no such folder. */
    bool (*list_folder)(struct broker *broker, const char *folder, struct arena *arena,
                        struct folder_entries *entries, struct lade_error *err);
    /* Adds nothing if it is not a file. `entry` is NULL for a name that the pattern spelt out. */
    bool (*add_file)(struct broker *broker, const char *path, const struct folder_entry *entry,
                     struct broker_listing *listing, struct lade_error *err);
};

/* A pattern that is the very name of a file, such as report[1].csv, finds only that file. */
bool tree_walk(const struct tree *tree, const char *pattern, struct broker_listing *listing,
               struct lade_error *err);
/* Sets a hint that shows what is near to a pattern that matched nothing. Needs no add_file. */
void tree_hint(const struct tree *tree, const char *pattern, struct lade_error *err);
#endif
