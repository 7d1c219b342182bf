#include "brokers/broker.h"

#include <assert.h>

#include "base/buffer.h"
#include "base/files.h"
#include "base/limits.h"
#include "brokers/methods.h"
#include "brokers/url.h"

#define MAX_PREFETCHED_BYTES (2 * MiB)
#define MAX_LISTING_BYTES (512 * MiB)

static const struct broker_methods *const brokers[] = {
    &local_broker, &azure_broker, /* before S3, whose URLs and keys Doris also uses for Azure */
    &s3_broker,    &hdfs_broker,  &http_broker, &sftp_broker,
};

/* NULL for a scheme that no broker serves. */
static const struct broker_methods *find_scheme(struct text scheme)
{
    for (size_t i = 0; i < COUNT(brokers); i++)
        for (const char *const *known = brokers[i]->schemes; *known; known++)
            if (text_is(scheme, *known))
                return brokers[i];
    return NULL;
}

bool broker_scheme_is_for(struct text scheme, const struct broker_methods *methods)
{
    return find_scheme(scheme) == methods;
}

static const struct broker_methods *choose(const struct url *url,
                                           const struct properties *properties)
{
    for (size_t i = 0; i < COUNT(brokers); i++)
        if (brokers[i]->claims && brokers[i]->claims(url, properties))
            return brokers[i];
    return url->scheme.length ? find_scheme(url->scheme) : &local_broker;
}

bool broker_would_open(const struct broker *broker, const struct url *url)
{
    return choose(url, &broker->settings->properties) == broker->methods;
}

bool broker_is_local(const char *pattern, const struct properties *properties)
{
    struct url url = url_split(pattern);
    const struct broker_methods *methods = choose(&url, properties);

    return methods && methods->is_local;
}

bool broker_has_queries(const char *url)
{
    struct text scheme = url_split(url).scheme;

    /* The case matters: ledgers hold no query for a URL that starts with "HTTP://". */
    for (size_t i = 0; i < COUNT(brokers); i++)
        for (const char *const *known = brokers[i]->schemes; *known; known++)
            if (text_equal(scheme, text_of(*known)))
                return brokers[i]->has_queries;
    return false;
}

void broker_list_resource_types(struct arena *arena, struct names *out)
{
    for (size_t i = 0; i < COUNT(brokers); i++)
        if (brokers[i]->resource)
            *LIST_PUSH(arena, out) = brokers[i]->resource->type;
}

/* NULL if no broker takes its type. */
static const struct broker_resource *find_resource(struct text type)
{
    for (size_t i = 0; i < COUNT(brokers); i++)
        if (brokers[i]->resource && text_is(type, brokers[i]->resource->type))
            return brokers[i]->resource;
    return NULL;
}

bool broker_check_resource(const struct properties *resource, struct lade_error *err)
{
    struct text type = text_trim(text_of(property_string(resource, "type")));
    const struct broker_resource *kind = find_resource(type);
    struct broker_settings settings = { .folder = "/" };
    struct broker *broker = NULL;
    struct arena arena = { 0 };

    assert(kind);
    for (size_t i = 0; i < resource->count; i++)
        if (!text_is(text_of(resource->items[i].key), "type"))
            *LIST_PUSH(&arena, &settings.properties) = resource->items[i];
    /* Opening touches no network, so any place will do. */
    bool ok = broker_open(kind->sample_pattern(resource), &settings, &broker, err);

    broker_close(broker);
    arena_free(&arena);
    return ok;
}

bool broker_stays_at_endpoint(const struct properties *resource, const char *pattern)
{
    const struct broker_resource *kind = find_resource(text_of(property_string(resource, "type")));

    return kind && kind->stays_at_endpoint(resource, text_of(pattern));
}

bool broker_hint_allowed_patterns(struct lade_error *err)
{
    struct buffer rules = { 0 };

    for (size_t i = 0; i < COUNT(brokers); i++)
        if (brokers[i]->resource)
            buffer_printf(&rules, "%s%s", rules.length ? ", or " : "",
                          brokers[i]->resource->allowed_patterns);
    error_hint(err, "Write %s.", buffer_string(&rules));
    buffer_free(&rules);
    return false;
}

const char *broker_local_path(struct broker *broker, const char *path)
{
    return path ? path_within(&broker->arena, broker->settings->folder, path) : NULL;
}

bool broker_open(const char *pattern, const struct broker_settings *settings, struct broker **out,
                 struct lade_error *err)
{
    struct url url = url_split(pattern);
    const struct broker_methods *methods = choose(&url, &settings->properties);

    if (!methods) {
        error_set(err, ERROR_UNSUPPORTED, "the URL scheme \"%s\" is not supported",
                  text_preview(url.scheme).string);
        return error_hint(
            err, "Use a local path, or a URL such as s3://, az://, hdfs://, sftp:// or https://.");
    }
    struct broker *broker = memory_new(methods->size);

    *broker = (struct broker){ .methods = methods, .settings = settings, .query = "" };
    broker->pattern = arena_string(&broker->arena, pattern);
    if (!methods->open(broker, err)) {
        broker_close(broker);
        return false;
    }
    *out = broker;
    return true;
}

bool broker_check_listing_size(size_t bytes, struct lade_error *err)
{
    if (bytes <= MAX_LISTING_BYTES)
        return true;
    error_set(err, ERROR_LIMIT, "the listing is larger than the limit of %zu MiB",
              MAX_LISTING_BYTES / MiB);
    return error_hint(err, "Narrow the pattern, or divide the files among several folders.");
}

bool broker_listing_add(struct broker_listing *listing, struct file_entry file,
                        struct lade_error *err)
{
    if (listing->files->count >= MAX_FILES) {
        error_set(err, ERROR_LIMIT, "more than the limit of %d files match", MAX_FILES);
        return error_hint(err, "Narrow the pattern, and load the files under several labels.");
    }
    listing->text_bytes += strlen(file.url) + (file.version ? strlen(file.version) : 0);
    if (!broker_check_listing_size(listing->text_bytes, err))
        return false;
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

    if (!broker->methods->list(broker, &(struct broker_listing){ arena, files, 0 }, err)) {
        /* A missing keytab or a broken link must not pass for an empty listing. */
        err->code = err->code == ERROR_NOT_FOUND ? ERROR_IO : err->code;
        return false;
    }
    if (files->count == first) {
        error_set(err, ERROR_NOT_FOUND, "no file matches \"%s\"",
                  broker_shown_url(arena, broker->pattern));
        if (broker->methods->hint && !broker->aim)
            broker->methods->hint(broker, err);
        return false;
    }
    files->count = first + sort_without_repeats(files->items + first, files->count - first);
    return true;
}

void broker_add_warnings(const struct broker *broker, struct warnings *to)
{
    for (size_t i = 0; i < broker->warnings.lines.count; i++)
        warnings_add(to, NULL, broker->warnings.lines.items[i]);
}

int broker_compare_files(const struct broker *a, const struct file_entry *a_file,
                         const struct broker *b, const struct file_entry *b_file)
{
    int order = compare_files(a_file, b_file);

    return order ? order : strcmp(a->query, b->query);
}

const char *broker_query(const struct broker *broker)
{
    return broker->query;
}

const char *broker_key(const struct broker *broker, const char *url)
{
    const struct text root = text_of(broker->root ? broker->root : "");

    return text_starts_with(text_of(url), root) ? url + root.length : url;
}

bool broker_would_match(struct broker *broker, const char *url)
{
    struct lade_error met_when_listed;

    if (!text_starts_with(text_of(url), text_of(broker->root)))
        return false;
    if (!broker->glob.count)
        glob_compile(&broker->arena, broker->path, &broker->glob, &met_when_listed);
    url += strlen(broker->root);
    return strcmp(url, broker->path) == 0 || glob_match(&broker->glob, text_of(url));
}

bool broker_sees_writing(struct broker *broker, const struct file_entry *file)
{
    return broker->methods->sees_writing && broker->methods->sees_writing(broker, file);
}

/* With a NULL url, a free slot. */
static struct prefetched_file *find_prefetched(struct broker *broker, const char *url)
{
    for (size_t i = 0; i < broker->foresight; i++) {
        const char *held = broker->prefetched[i].url;

        if (held && url ? strcmp(held, url) == 0 : held == url)
            return &broker->prefetched[i];
    }
    return NULL;
}

static struct stream *take_prefetched(struct prefetched_file *slot)
{
    struct stream *stream = slot->stream;

    free(slot->url);
    *slot = (struct prefetched_file){ 0 };
    return stream;
}

void broker_prefetch(struct broker *broker, const struct file_entry *file)
{
    struct prefetched_file *slot = find_prefetched(broker, NULL);
    struct lade_error met_again_when_read;

    if (slot && file->size <= MAX_PREFETCHED_BYTES && !find_prefetched(broker, file->url) &&
        broker->methods->read(broker, file, &slot->stream, &met_again_when_read))
        slot->url = memory_copy_string(file->url);
}

bool broker_read(struct broker *broker, const struct file_entry *file, struct stream **out,
                 struct lade_error *err)
{
    struct prefetched_file *slot = find_prefetched(broker, file->url);

    if (!slot)
        return broker->methods->read(broker, file, out, err);
    *out = take_prefetched(slot);
    return true;
}

bool broker_check_writable(struct broker *broker, struct lade_error *err)
{
    if (broker->methods->create)
        return true;
    error_set(err, ERROR_UNSUPPORTED, "writing to \"%s\" is not supported",
              broker_shown_url(&broker->arena, broker->pattern));
    return error_hint(err, "Write to a local path, to S3 or to Azure.");
}

bool broker_create(struct broker *broker, bool only_if_absent, struct output **out,
                   struct lade_error *err)
{
    return broker_check_writable(broker, err) &&
           broker->methods->create(broker, only_if_absent, out, err);
}

void broker_aim(struct broker *broker, const char *pattern)
{
    free(broker->aim);
    broker->pattern = broker->aim = memory_copy_string(pattern);
    broker->path = broker->pattern + strlen(broker->root);
    broker->glob = (struct glob){ 0 };
}

bool broker_list_folders(struct broker *broker, struct arena *arena, struct names *out,
                         struct lade_error *err)
{
    return broker->methods->list_folders(broker, arena, out, err);
}

bool broker_remove(struct broker *broker, struct lade_error *err)
{
    return broker->methods->remove(broker, err);
}

bool broker_check_exclusive(struct broker *broker, struct text content, struct lade_error *err)
{
    return !broker->methods->check_exclusive ||
           broker->methods->check_exclusive(broker, content, err);
}

void broker_close(struct broker *broker)
{
    if (!broker)
        return;
    for (size_t i = 0; i < broker->foresight; i++)
        stream_close(take_prefetched(&broker->prefetched[i]));
    if (broker->methods->close)
        broker->methods->close(broker);
    arena_free(&broker->arena);
    warnings_free(&broker->warnings);
    free(broker->aim);
    free(broker);
}

const char *broker_shown_url(struct arena *arena, const char *url)
{
    struct url parts = url_split(url);

    if (!parts.scheme.length)
        return arena_string(arena, url);
    const struct broker_methods *methods = find_scheme(parts.scheme);

    if (methods && methods->shown_url)
        /* cppcheck-suppress returnDanglingLifetime ; the result is in the arena */
        return methods->shown_url(arena, &parts);
    return arena_printf(arena, "%.*s://%.*s%.*s", TEXT_ARG(parts.scheme), TEXT_ARG(parts.host),
                        TEXT_ARG(parts.path));
}

bool error_file_changed(struct lade_error *err, const char *url)
{
    error_set(err, ERROR_DATA, "file \"%s\" changed while it was being loaded", url);
    return error_hint(err, "Run the load again once the file is complete.");
}

bool error_file_gone(struct lade_error *err, const char *url)
{
    return error_set(err, ERROR_NOT_FOUND, "file \"%s\" is no longer there", url);
}

bool error_file_exists(struct lade_error *err, const char *url)
{
    return error_set(err, ERROR_EXISTS, "file \"%s\" already exists", url);
}
