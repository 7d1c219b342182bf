/*
 * A label belongs to the database, but is kept in the log of its table. The index spares reading
 * every log to find it. It is written first and says only where to look, so it needs no commit.
 */
#include "brokers/url.h"
#include "targets/delta/database.h"

/* Two digits part the files among folders, so that none grows too long to list. */
static const char *folder_for(const char *digest, struct arena *arena)
{
    return arena_printf(arena, "_lade/index/%.2s/", digest);
}

/* A position may move to another log, and then the later one counts, even if it forgets it. */
static void consider(struct snapshot *table, const char *key, const struct record **best,
                     struct snapshot **holder)
{
    const struct record *record = records_find(&table->records, key);
    bool counts =
        text_starts_with(text_of(key), TEXT(LABEL_KEYS)) ? record_is_live(record) : record != NULL;

    if (counts && (!*best || record->updated_at > (*best)->updated_at)) {
        *best = record;
        *holder = table;
    }
}

bool index_find(struct delta *delta, const char *key, const struct record **out,
                struct snapshot **table, struct lade_error *err)
{
    struct arena arena = { 0 };
    const char *digest = digest_name(text_of(key), &arena);
    struct file_entries hints = { 0 };
    bool ok = store_list(&delta->store, folder_for(digest, &arena),
                         arena_printf(&arena, "%s.*", digest), &arena, &hints, err);

    for (size_t i = 0; ok && i < hints.count; i++) {
        const char *name = strrchr(hints.items[i].url, '/') + strlen(digest) + strlen("/.");

        ok = delta_table(delta, url_decode(&arena, text_of(name), '+'), table, err);
    }
    /* Also those that were copied here without the index, if they have been looked at. */
    *out = NULL;
    for (size_t i = 0; ok && i < delta->tables.count; i++) {
        struct snapshot *known = delta->tables.items[i];

        if (!hints.count && records_find(&known->records, key))
            ok = delta_table(delta, known->name, &known, err);
        consider(known, key, out, table);
    }
    arena_free(&arena);
    return ok;
}

bool index_add(struct delta *delta, const char *key, const struct snapshot *table,
               struct lade_error *err)
{
    struct arena arena = { 0 };
    const char *digest = digest_name(text_of(key), &arena);
    const char *path = arena_printf(&arena, "%s%s.%.*s", folder_for(digest, &arena), digest,
                                    (int)strlen(table->folder) - 1, table->folder);
    bool ok =
        records_find(&table->records, key) || store_put(&delta->store, path, TEXT(""), false, err);

    arena_free(&arena);
    return ok;
}
