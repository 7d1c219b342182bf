/*
 * Creates a blob: in one request if it is small, else in blocks that the commit joins. Blocks that
 * are never joined are seen by no reader. They cannot be deleted, and Azure drops them in a week.
 */
#include "brokers/objects/upload.h"

#include "brokers/azure/azure.h"

#define MANIFEST_START "<?xml version=\"1.0\" encoding=\"utf-8\"?><BlockList>"

static void add_header(struct upload *self, struct azure_call *call, const char *name,
                       const char *value)
{
    *LIST_PUSH(&self->arena, &call->headers) = (struct property){ .key = name, .value = value };
}

static struct azure_call put_of(struct upload *self)
{
    return azure_call_for((struct azure *)self->broker, "PUT", self->key);
}

/* All writers of one name share its uncommitted blocks, so their ids hold the mark. */
static bool send_block(struct upload *self, struct lade_error *err)
{
    struct azure_call call = put_of(self);
    struct arena arena = { 0 };
    const char *name = arena_printf(&arena, "%s%04x", self->mark, self->part_count);
    const char *id = azure_base64(&arena, text_of(name));

    call.query = arena_printf(&arena, "blockid=%s&comp=block", web_encode(&arena, id, ""));
    call.long_body = &self->part;
    bool ok = web_call_run(&call.base, err);

    if (ok) {
        buffer_printf(&self->manifest, "%s<Latest>%s</Latest>",
                      self->part_count ? "" : MANIFEST_START, id);
        self->part_count++;
    }
    azure_call_end(&call);
    arena_free(&arena);
    return ok;
}

/* Runs the call that makes the blob appear. */
static bool finish(struct upload *self, struct azure_call *call, struct lade_error *err)
{
    if (self->only_if_absent)
        add_header(self, call, "If-None-Match", "*");
    if (web_call_run(&call->base, err))
        return true;
    bool was_retried = web_call_was_repeated(&call->base);
    bool is_taken = !strcmp(call->code, "BlobAlreadyExists");
    /* Another writer's commit also discards the blocks of this one. */
    bool may_be_taken =
        !strcmp(call->code, "ConditionNotMet") || !strcmp(call->code, "InvalidBlockList");
    /* An attempt whose answer was lost may have succeeded, and so have failed the next. */
    enum owner owner = was_retried || may_be_taken ? upload_find_owner(self) : UNKNOWN_OWNER;

    if (owner == THIS_UPLOAD)
        return true;
    if (self->only_if_absent && (owner == ANOTHER_WRITER || (is_taken && !was_retried)))
        return error_file_exists(err, self->url);
    /* A refusal would tell the caller that nothing was written, which is not known. */
    if (was_retried && owner == UNKNOWN_OWNER && err->code == ERROR_REFUSED)
        err->code = ERROR_IO;
    return false;
}

static bool commit_upload(struct output *output, struct lade_error *err)
{
    struct upload *self = (struct upload *)output;
    struct azure_call call = put_of(self);

    if (self->part_count && !send_block(self, err))
        return false;
    properties_append(&call.headers, &self->headers, &self->arena);
    if (self->part_count) {
        buffer_add_string(&self->manifest, "</BlockList>");
        call.query = "comp=blocklist";
        call.body = buffer_text(&self->manifest);
    } else {
        add_header(self, &call, "x-ms-blob-type", "BlockBlob");
        call.long_body = &self->part;
    }
    bool ok = finish(self, &call, err);

    azure_call_end(&call);
    return ok;
}

static void close_upload(struct output *output)
{
    upload_free((struct upload *)output);
}

static bool open_upload(struct broker *broker, struct upload_request request, struct upload **out,
                        struct lade_error *err)
{
    static const struct upload_methods methods = {
        .output = { upload_write, commit_upload, close_upload },
        .send_part = send_block,
        .size = sizeof(struct upload),
        .max_parts = MAX_BLOCKS,
        .mark_header = AZURE_MARK_HEADER,
        .part_size_key = "azure.block_size",
    };

    request.part_size = ((struct azure *)broker)->block_size;
    return upload_open(broker, &methods, &request, out, err);
}

bool azure_create(struct broker *broker, bool only_if_absent, struct output **out,
                  struct lade_error *err)
{
    struct upload_request request = { broker->path, .only_if_absent = only_if_absent };
    struct upload *self;

    if (!open_upload(broker, request, &self, err))
        return false;
    *out = &self->output;
    return true;
}

/* The copy gets the type of its source by itself, but its metadata only if it is given none. */
static bool copy_in_store(struct upload *self, const struct object *source, struct lade_error *err)
{
    struct azure_call call = put_of(self);
    struct arena *arena = &self->arena;
    struct file_entry file = { object_url(self->broker, source->key, arena), source->size,
                               .version = source->version };
    struct lade_error check;

    for (size_t i = 0; i < self->headers.count; i++)
        if (!text_starts_with(text_of(self->headers.items[i].key), TEXT("x-ms-blob-")))
            *LIST_PUSH(arena, &call.headers) = self->headers.items[i];
    add_header(self, &call, "x-ms-copy-source", azure_blob_url(call.azure, source->key, arena));
    add_header(self, &call, "x-ms-source-if-match", object_tag(arena, source->version));
    call.body = TEXT("");
    bool ok = finish(self, &call, err);

    /* A source that has changed or gone is refused under several codes. */
    if (!ok && err->code == ERROR_REFUSED && !objects_check_version(self->broker, &file, &check))
        *err = check;
    azure_call_end(&call);
    return ok;
}

bool azure_copy(struct broker *broker, const struct object *source, const char *key,
                const char *mark, struct lade_error *err)
{
    struct upload_request request = { key, .only_if_absent = true, mark, source->headers };
    struct upload *self;

    if (!open_upload(broker, request, &self, err))
        return false;
    /* A copy in the store keeps the URL of its source as a property, which would hold the SAS. */
    bool ok = ((struct azure *)broker)->sas
                  ? objects_copy_through(broker, source, &self->output, err)
                  : copy_in_store(self, source, err);

    upload_free(self);
    return ok;
}
