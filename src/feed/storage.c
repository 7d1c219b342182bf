#include "feed/storage.h"

#include <strings.h>

#include "brokers/options.h"

static bool is_known(const char *const *const *known, const char *key)
{
    while (*known && !keys_hold(*known, key))
        known++;
    return *known != NULL;
}

/* No store has a key that is near one of ours, and this machine's disk has no keys at all. */
static bool check_fits_storage(struct property property, const char *const *const *known,
                               bool is_local, struct lade_error *err)
{
    struct suggestion suggestion = { .typed = property.key };

    for (; *known; known++)
        for (const char *const *key = *known; *key; key++)
            suggestion_offer(&suggestion, *key);
    if (strchr(property.key, '.') || !(is_local || suggestion.nearest))
        return true;
    error_at(err, property.at, "unknown property \"%s\"",
             text_preview(text_of(property.key)).string);
    error_hint(err, "Remove it, or choose the format that it belongs to.");
    return error_suggest(err, &suggestion);
}

/* Doris's OUTFILE prefixes the keys that are meant for a broker process, and names that. */
static void add_to_storage(struct arena *arena, struct property property, struct properties *to)
{
    static const char prefix[] = "broker.";

    if (text_is(text_of(property.key), "broker.name"))
        return;
    if (strncasecmp(property.key, prefix, strlen(prefix)) == 0)
        property.key += strlen(prefix);
    *LIST_PUSH(arena, to) = property;
}

bool storage_set_apart(const struct planner *planner, const struct properties *all,
                       const char *const *const *known, struct file_set *files,
                       struct properties *rest, struct lade_error *err)
{
    const struct property *resource = property_find(all, "resource");
    bool is_local = !resource && broker_is_local(files->patterns.items[0], all);
    struct ast_storage storage = { 0 };

    if (resource)
        storage = (struct ast_storage){ resource->at, STORAGE_RESOURCE, .name = resource->value };
    for (size_t i = 0; i < all->count; i++) {
        if (is_known(known, all->items[i].key))
            *LIST_PUSH(planner->arena, rest) = all->items[i];
        else if (check_fits_storage(all->items[i], known, is_local, err))
            add_to_storage(planner->arena, all->items[i], &storage.properties);
        else
            return false;
    }
    return file_set_choose_storage(planner, &storage, files, err);
}
