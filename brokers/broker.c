#include "brokers/broker.h"

#include "base/limits.h"
#include "base/names.h"
#include "brokers/methods.h"
#include "brokers/url.h"

static const struct {
    const char *scheme;
    const struct broker_methods *methods;
} brokers[] = {
    { "file", &local_broker },
};

const char *const broker_login_keys[] = { "username", "password", NULL };

/* NULL for a scheme that no broker serves. */
static const struct broker_methods *choose(const struct url *url,
                                           const struct properties *properties)
{
    (void)properties;
    if (!url->scheme.length)
        return &local_broker;
    for (size_t i = 0; i < COUNT(brokers); i++)
        if (text_is(url->scheme, brokers[i].scheme))
            return brokers[i].methods;
    return NULL;
}

bool broker_is_local(const char *pattern, const struct properties *properties)
{
    struct url url = url_split(pattern);

    return choose(&url, properties) == &local_broker;
}

bool broker_check_resource(const struct properties *properties, struct lade_error *err)
{
    (void)properties;
    return error_set(err, ERROR_UNSUPPORTED, "resources are not supported");
}

bool broker_open(const char *pattern, const struct broker_settings *settings, struct broker **out,
                 struct lade_error *err)
{
    struct url url = url_split(pattern);
    const struct broker_methods *methods = choose(&url, &settings->properties);

    if (!methods) {
        error_set(err, ERROR_UNSUPPORTED, "the URL scheme \"%s\" is not supported",
                  text_preview(url.scheme).string);
        return error_hint(err, "Use a local path, or a URL such as s3://, hdfs:// or https://.");
    }
    struct broker *broker = memory_new(methods->size);

    *broker = (struct broker){ .methods = methods, .settings = settings };
    broker->pattern = arena_string(&broker->arena, pattern);
    if (!methods->open(broker, err)) {
        broker_close(broker);
        return false;
    }
    *out = broker;
    return true;
}

bool listing_add(struct listing *listing, struct file_entry file, struct lade_error *err)
{
    if (listing->files->count >= MAX_FILES) {
        error_set(err, ERROR_LIMIT, "more than the limit of %d files match", MAX_FILES);
        return error_hint(err, "Narrow the pattern, and load the files under several labels.");
    }
    file.url = arena_string(listing->arena, file.url);
    file.version = arena_string(listing->arena, file.version);
    *LIST_PUSH(listing->arena, listing->files) = file;
    return true;
}

static int compare_files(const void *a, const void *b)
{
    return strcmp(((const struct file_entry *)a)->url, ((const struct file_entry *)b)->url);
}

/* Returns how many are left. Needs count > 0. */
static size_t sort_without_repeats(struct file_entry *files, size_t count)
{
    size_t kept = 1;

    qsort(files, count, sizeof *files, compare_files);
    for (size_t i = 1; i < count; i++)
        if (compare_files(&files[i], &files[kept - 1]) != 0)
            files[kept++] = files[i];
    return kept;
}

bool broker_list(struct broker *broker, struct arena *arena, struct file_entries *files,
                 struct lade_error *err)
{
    size_t first = files->count;

    if (!broker->methods->list(broker, &(struct listing){ arena, files }, err))
        return false;
    if (files->count == first) {
        error_set(err, ERROR_NOT_FOUND, "no file matches \"%s\"",
                  broker_shown_url(arena, broker->pattern));
        if (broker->methods->hint)
            broker->methods->hint(broker, err);
        return false;
    }
    files->count = first + sort_without_repeats(files->items + first, files->count - first);
    return true;
}

bool broker_read(struct broker *broker, const struct file_entry *file, struct stream **out,
                 struct lade_error *err)
{
    return broker->methods->read(broker, file, out, err);
}

bool broker_create(struct broker *broker, bool only_if_absent, struct output **out,
                   struct lade_error *err)
{
    if (broker->methods->create)
        return broker->methods->create(broker, only_if_absent, out, err);
    error_set(err, ERROR_UNSUPPORTED, "writing to \"%s\" is not supported",
              broker_shown_url(&broker->arena, broker->pattern));
    return error_hint(err, "Write to a local path or to S3.");
}

void broker_close(struct broker *broker)
{
    if (!broker)
        return;
    if (broker->methods->close)
        broker->methods->close(broker);
    arena_free(&broker->arena);
    free(broker);
}

const char *broker_shown_url(struct arena *arena, const char *url)
{
    struct url parts = url_split(url);

    if (!parts.scheme.length)
        return arena_string(arena, url);
    return arena_printf(arena, "%.*s://%.*s%.*s", TEXT_ARG(parts.scheme), TEXT_ARG(parts.host),
                        TEXT_ARG(parts.path));
}

bool error_file_changed(struct lade_error *err, const char *url)
{
    error_set(err, ERROR_DATA, "file \"%s\" changed while it was being loaded", url);
    return error_hint(err, "Run the load again once the file is complete.");
}

bool error_file_exists(struct lade_error *err, const char *url)
{
    return error_set(err, ERROR_EXISTS, "file \"%s\" already exists", url);
}
