/* The part of brokers/broker.h that moves and removes listed files. */
#include <assert.h>

#include "base/files.h"
#include "brokers/methods.h"

struct text broker_fixed_folder(const struct broker *broker, struct arena *arena)
{
    size_t length = strcspn(broker->path, "*?[{\\");

    while (length && broker->path[length - 1] != '/')
        length--;
    return text_of(arena_printf(arena, "%s%.*s", broker->root, (int)length, broker->path));
}

bool broker_check_can_put_away(struct broker *broker, struct lade_error *err)
{
    if (broker->methods->move_version)
        return true;
    return error_set(err, ERROR_UNSUPPORTED, "\"%s\" cannot be moved or deleted",
                     broker_shown_url(&broker->arena, broker->pattern));
}

static bool refuse_folder(const struct broker *broker, const char *folder, struct arena *arena,
                          struct lade_error *err)
{
    error_set(err, ERROR_REFUSED, "the folder \"%s\" is not in the store of \"%s\"",
              broker_shown_url(arena, folder), broker_shown_url(arena, broker->pattern));
    return error_hint(err, "A file moves only within its store, such as to \"%sdone\".",
                      broker->methods->is_local ? "" : broker->root);
}

/* Through a link, a folder below the pattern's own has a second name. This gives the first. */
static const char *name_as_listed(const struct broker *broker, const char *folder,
                                  struct arena *arena)
{
    const char *start = broker_fixed_folder(broker, arena).bytes;
    const char *real_start = path_resolve(arena, start), *real = path_resolve(arena, folder);

    return text_starts_with(text_of(real), text_of(real_start))
               ? arena_printf(arena, "%s%s", start, real + strlen(real_start))
               : folder;
}

/* A server with folders would take these steps, and so give one file a second name. */
static bool check_plain_path(const struct broker *broker, const char *url, struct lade_error *err)
{
    const char *path = url + strlen(broker->root) - 1;

    if (broker->methods->objects ||
        !(strstr(path, "//") || strstr(path, "/./") || strstr(path, "/../")))
        return true;
    error_set(err, ERROR_REFUSED, "the folder \"%s\" has a step that is empty, \".\" or \"..\"",
              url);
    return error_hint(err, "Write it without, so that lade can tell where a file would move to.");
}

static bool check_plain_paths(const struct broker *broker, const char *folder, struct arena *arena,
                              struct lade_error *err)
{
    return check_plain_path(broker, broker_fixed_folder(broker, arena).bytes, err) &&
           check_plain_path(broker, folder, err);
}

bool broker_find_folder(struct broker *broker, const char *folder, struct arena *arena,
                        const char **out, struct lade_error *err)
{
    const char *slash = text_ends_with(text_of(folder), TEXT("/")) ? "" : "/";
    const bool is_local = broker->methods->is_local;
    struct broker *other;

    if (!is_local && *folder == '/') {
        *out = arena_printf(arena, "%s%s%s", broker->root, folder + 1, slash);
        return check_plain_paths(broker, *out, arena, err);
    }

    const struct url url = url_split(folder);

    if (!broker_would_open(broker, &url) || (!is_local && !url.scheme.length))
        return refuse_folder(broker, folder, arena, err);
    if (!broker_open(arena_printf(arena, "%s%s", folder, slash), broker->settings, &other, err))
        return false;
    const bool is_same_store = strcmp(other->root, broker->root) == 0;

    *out = arena_printf(arena, "%s%s", other->root, other->path);
    broker_close(other);
    if (is_local) {
        *out = name_as_listed(broker, *out, arena);
        return true;
    }
    if (!is_same_store)
        return refuse_folder(broker, folder, arena, err);
    return check_plain_paths(broker, *out, arena, err);
}

bool broker_finds_version(struct broker *broker, const char *url, const char *version)
{
    /* The pattern's own start may hold a login, which the root lacks. */
    const struct text start =
        broker->methods->is_local
            ? TEXT("")
            : (struct text){ broker->pattern, strlen(broker->pattern) - strlen(broker->path) };
    const char *rest = broker->methods->is_local ? url : broker_key(broker, url);
    struct file_entries found = { 0 };
    struct broker *other = NULL;
    struct arena arena = { 0 };
    struct lade_error means_no;
    const char *pattern =
        arena_printf(&arena, "%.*s%s", TEXT_ARG(start), glob_escape(&arena, rest));
    const bool is_there = broker_open(pattern, broker->settings, &other, &means_no) &&
                          broker_list(other, &arena, &found, &means_no) && found.items->version &&
                          strcmp(found.items->version, version) == 0;

    broker_close(other);
    arena_free(&arena);
    return is_there;
}

bool broker_remove_version(struct broker *broker, const struct file_entry *file,
                           struct lade_error *err)
{
    assert(file->version);
    return broker->methods->remove_version(broker, file, err);
}

bool broker_move_version(struct broker *broker, const struct file_entry *file, const char *to,
                         struct lade_error *err)
{
    assert(file->version);
    return broker->methods->move_version(broker, file, to, err);
}
