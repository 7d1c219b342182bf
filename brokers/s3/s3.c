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

static void close_s3(struct broker *broker)
{
    s3_credentials_close(&((struct s3 *)broker)->credentials);
}

const struct broker_methods s3_broker = {
    .size = sizeof(struct s3),
    .open = open_s3,
    .list = s3_list,
    .hint = s3_hint,
    .read = read_s3,
    .create = s3_create,
    .list_folders = s3_list_folders,
    .remove = remove_s3,
    .check_exclusive = s3_check_exclusive,
    .close = close_s3,
};
