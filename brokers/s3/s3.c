/* Amazon S3, and the stores that speak its protocol. */
#include "brokers/s3/s3.h"

static bool open_s3(struct broker *broker, struct lade_error *err)
{
    return s3_read_options((struct s3 *)broker, err);
}

static bool fetch(struct broker *broker, struct download *download, struct lade_error *err)
{
    struct s3 *s3 = (struct s3 *)broker;
    struct s3_call call = s3_call_for(s3, download->file->url + strlen(s3->base.root));

    call.base.download = download;
    call.base.cancel = download->cancel;
    bool ok = web_call_run(&call.base, err);

    s3_call_end(&call);
    return ok;
}

static bool read_s3(struct broker *broker, const struct file_entry *file, struct stream **out,
                    struct lade_error *err)
{
    struct remote_reader reader = { broker, &((struct s3 *)broker)->client, fetch,
                                    .has_ranges = file->version && file->size != SIZE_UNKNOWN };

    return read_ahead_open(&reader, file, out, err);
}

static bool remove_s3(struct broker *broker, struct lade_error *err)
{
    struct s3_call call = s3_call_for((struct s3 *)broker, broker->path);

    call.method = "DELETE";
    bool ok = web_call_run(&call.base, err) || node_is(call.answer, "Code", "NoSuchKey");

    s3_call_end(&call);
    return ok;
}

static bool delete_version(struct s3 *s3, const struct file_entry *file, bool is_conditional,
                           bool *lacks_conditions, struct lade_error *err)
{
    struct s3_call call = s3_call_for(s3, broker_key(&s3->base, file->url));
    struct arena arena = { 0 };
    struct property condition = { "If-Match", .value = object_tag(&arena, file->version) };

    call.method = "DELETE";
    call.headers = (struct properties){ &condition, is_conditional };
    /* Some stores ignore or refuse the condition. They get this lesser guard. */
    call.guarded = file;
    bool ok = web_call_run(&call.base, err);

    if (!ok && call.base.response.status == 412)
        error_file_changed(err, file->url);
    if (!ok && node_is(call.answer, "Code", "NoSuchKey"))
        error_file_gone(err, file->url);
    /* An attempt whose answer was lost has then removed it. */
    if (!ok && err->code == ERROR_NOT_FOUND && web_call_was_repeated(&call.base))
        ok = true;
    *lacks_conditions = s3_is_not_implemented(&call);
    s3_call_end(&call);
    arena_free(&arena);
    return ok;
}

static bool remove_version(struct broker *broker, const struct file_entry *file,
                           struct lade_error *err)
{
    struct s3 *s3 = (struct s3 *)broker;
    bool lacks_conditions;

    if (!s3_check_writable(s3, err))
        return false;
    if (delete_version(s3, file, true, &lacks_conditions, err))
        return true;
    return lacks_conditions && delete_version(s3, file, false, &lacks_conditions, err);
}

static void close_s3(struct broker *broker)
{
    s3_credentials_close(&((struct s3 *)broker)->credentials);
}

/* With a key of S3, an http(s) URL is that of an object. */
static bool claims_url(const struct url *url, const struct properties *properties)
{
    return url_is_http(url) && s3_is_addressed_by(properties);
}

static const char *sample_pattern(const struct properties *resource)
{
    (void)resource;
    return "s3://bucket/bucket/key";
}

/* Any other form of URL can name a host. */
static bool stays_at_endpoint(const struct properties *resource, struct text pattern)
{
    return text_starts_with(pattern, TEXT("s3://")) &&
           !property_find(resource, "force_parsing_by_standard_uri");
}

static const struct broker_resource s3_resource = {
    .type = "s3",
    .sample_pattern = sample_pattern,
    .stays_at_endpoint = stays_at_endpoint,
    .allowed_patterns = "s3://bucket/key",
};

const struct broker_methods s3_broker = {
    .schemes =
        (const char *const[]){ "s3", "s3a", "s3n", "bos", "oss", "cos", "cosn", "obs", "gs", NULL },
    .claims = claims_url,
    .resource = &s3_resource,
    .objects = &(const struct object_methods){ s3_list_page, s3_find, s3_copy },
    .size = sizeof(struct s3),
    .open = open_s3,
    .list = objects_list,
    .hint = objects_hint,
    .read = read_s3,
    .create = s3_create,
    .remove_version = remove_version,
    .move_version = objects_move_version,
    .list_folders = objects_list_folders,
    .remove = remove_s3,
    .check_exclusive = s3_check_exclusive,
    .close = close_s3,
};
