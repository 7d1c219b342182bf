/* Azure Blob Storage. Data Lake Storage is reached through the same interface. */
#include "brokers/azure/azure.h"

static bool open_azure(struct broker *broker, struct lade_error *err)
{
    return azure_read_options((struct azure *)broker, err);
}

static bool fetch(struct broker *broker, struct download *download, struct lade_error *err)
{
    struct azure_call call =
        azure_call_for((struct azure *)broker, "GET", broker_key(broker, download->file->url));

    call.base.download = download;
    call.base.cancel = download->cancel;
    bool ok = web_call_run(&call.base, err);

    azure_call_end(&call);
    return ok;
}

static bool read_azure(struct broker *broker, const struct file_entry *file, struct stream **out,
                       struct lade_error *err)
{
    struct remote_reader reader = { broker, &((struct azure *)broker)->client, fetch,
                                    .has_ranges = true };

    return read_ahead_open(&reader, file, out, err);
}

static bool remove_azure(struct broker *broker, struct lade_error *err)
{
    struct azure_call call = azure_call_for((struct azure *)broker, "DELETE", broker->path);
    bool ok = web_call_run(&call.base, err) || azure_missed_blob(&call);

    azure_call_end(&call);
    return ok;
}

static bool remove_version(struct broker *broker, const struct file_entry *file,
                           struct lade_error *err)
{
    struct azure_call call =
        azure_call_for((struct azure *)broker, "DELETE", broker_key(broker, file->url));
    struct arena arena = { 0 };
    struct property condition = { "If-Match", .value = object_tag(&arena, file->version) };

    call.headers = (struct properties){ &condition, 1 };
    bool ok = web_call_run(&call.base, err);

    if (!ok && azure_missed_blob(&call))
        error_file_gone(err, file->url);
    /* The condition also fails for a blob that is gone, so this asks which it is. */
    else if (!ok && !strcmp(call.code, "ConditionNotMet") &&
             objects_check_version(broker, file, err))
        error_file_changed(err, file->url);
    /* An attempt whose answer was lost has then removed it. */
    if (!ok && err->code == ERROR_NOT_FOUND && web_call_was_repeated(&call.base))
        ok = true;
    azure_call_end(&call);
    arena_free(&arena);
    return ok;
}

/* Doris writes s3:// for Azure too. */
static bool claims_url(const struct url *url, const struct properties *properties)
{
    return (url_is_http(url) || text_is(url->scheme, "s3")) && azure_is_addressed_by(properties);
}

static const char *sample_pattern(const struct properties *resource)
{
    (void)resource;
    return "az://container/path";
}

/* NULL if the pattern cannot be opened. */
static const char *service_for(const struct properties *resource, const char *pattern,
                               struct arena *arena)
{
    struct broker_settings settings = { .folder = "/" };
    struct broker *broker = NULL;
    const char *service = NULL;
    struct lade_error ignored;

    properties_append(&settings.properties, resource, arena);
    properties_set(&settings.properties, (struct property){ .key = "type" }, arena);
    if (broker_open(pattern, &settings, &broker, &ignored) && broker->methods == &azure_broker)
        service = arena_string(arena, ((struct azure *)broker)->service_url);
    broker_close(broker);
    return service;
}

/* A URL may name a host, so it must lead to where one without a host does. */
static bool stays_at_endpoint(const struct properties *resource, struct text pattern)
{
    struct arena arena = { 0 };
    const char *whole = arena_text(&arena, pattern).bytes;
    struct url url = url_split(whole);
    bool stays = false;

    if (broker_scheme_is_for(url.scheme, &azure_broker) || claims_url(&url, resource)) {
        const char *own = service_for(resource, sample_pattern(resource), &arena);
        const char *named = service_for(resource, whole, &arena);

        stays = own && named && !strcmp(own, named);
    }
    arena_free(&arena);
    return stays;
}

static const struct broker_resource azure_resource = {
    .type = "azure",
    .sample_pattern = sample_pattern,
    .stays_at_endpoint = stays_at_endpoint,
    .allowed_patterns = "on Azure az://container/path",
};

const struct broker_methods azure_broker = {
    .schemes = (const char *const[]){ "az", "azure", "abfs", "abfss", "wasb", "wasbs", NULL },
    .claims = claims_url,
    .resource = &azure_resource,
    .objects = &(const struct object_methods){ azure_list_page, azure_find, azure_copy },
    .size = sizeof(struct azure),
    .shown_url = azure_shown_url,
    .open = open_azure,
    .list = objects_list,
    .hint = objects_hint,
    .read = read_azure,
    .create = azure_create,
    .remove_version = remove_version,
    .move_version = objects_move_version,
    .list_folders = objects_list_folders,
    .remove = remove_azure,
};
