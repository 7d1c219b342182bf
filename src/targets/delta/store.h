/* The folder of a Delta database, on disk or remote. Paths are within it. One thread uses it. */
#ifndef LADE_DELTA_STORE_H
#define LADE_DELTA_STORE_H
#include "brokers/broker.h"

struct store {
    struct arena arena;
    const char *address;
    const char *root; /* with its last slash, and without the address's properties */
    bool is_local;
    struct broker_settings settings; /* its token may be changed between calls */
    struct broker *broker;
};

/* Whether it is a URL of S3 or Azure. */
bool store_is_remote(const char *place);
/* An absolute path, or such a URL with the store's properties. */
const char *store_address(const char *place, const struct properties *properties,
                          struct arena *arena);
/* Touches no network. The store must not move, and must be closed even after a failure. */
bool store_open(struct store *store, const char *address, const struct cancel *cancel,
                struct lade_error *err);
void store_close(struct store *store);

/* Appends, by name, what the pattern matches in `folder`, which is empty or ends in a slash. */
bool store_list(struct store *store, const char *folder, const char *pattern, struct arena *arena,
                struct file_entries *out, struct lade_error *err);
bool store_list_folders(struct store *store, struct arena *arena, struct names *out,
                        struct lade_error *err);
/* Leaves *out zeroed if there is no such file. */
bool store_find(struct store *store, const char *path, struct arena *arena, struct file_entry *out,
                struct lade_error *err);
const char *store_path_of(const struct store *store, const struct file_entry *file);

bool store_read(struct store *store, const struct file_entry *file, struct arena *arena,
                struct text *out, struct lade_error *err);
/* The same by path. `bytes` is NULL if there is no such file. */
bool store_get(struct store *store, const char *path, struct arena *arena, struct text *out,
               struct lade_error *err);
bool store_create(struct store *store, const char *path, bool only_if_absent, struct output **out,
                  struct lade_error *err);
bool store_put(struct store *store, const char *path, struct text content, bool only_if_absent,
               struct lade_error *err);
bool store_remove(struct store *store, const char *path, struct lade_error *err);
/* As broker_check_exclusive(). */
bool store_check_exclusive(struct store *store, const char *path, struct text content,
                           struct lade_error *err);
#endif
