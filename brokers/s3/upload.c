/* Creates an object: in one request if it is small, else in parts that the commit joins. */
#include <inttypes.h>

#include "base/clock.h"
#include "brokers/objects/upload.h"
#include "brokers/s3/s3.h"

#define ABANDON_MICROS (3 * MICROS_PER_SECOND)
#define ABANDON_GRACE_MICROS (MICROS_PER_SECOND / 2)

struct s3_upload {
    struct upload base;
    struct s3 *s3;
    const char *id; /* encoded; set while there are parts that are not joined */
    bool is_copy;
};

static void add_header(struct s3_upload *self, struct s3_call *call, const char *name,
                       const char *value)
{
    *LIST_PUSH(&self->base.arena, &call->headers) =
        (struct property){ .key = name, .value = value };
}

static void describe_object(struct s3_upload *self, struct s3_call *call)
{
    properties_append(&call->headers, &self->base.headers, &self->base.arena);
    call->is_copy = self->is_copy;
}

static struct s3_call call_with(struct s3_upload *self, const char *method, const char *query,
                                struct text body)
{
    struct s3_call call = s3_call_for(self->s3, self->base.key);

    call.method = method;
    call.query = query;
    call.body = body.length ? body : TEXT("");
    return call;
}

static struct s3_call put_of_part(struct s3_upload *self, const char *query)
{
    struct s3_call call = s3_call_for(self->s3, self->base.key);

    call.method = "PUT";
    call.query = query;
    call.long_body = &self->base.part;
    return call;
}

static bool error_unexpected(const struct s3_upload *self, struct lade_error *err)
{
    return error_set(err, ERROR_IO, "the store did not confirm the upload of \"%s\"",
                     self->base.url);
}

static bool begin_parts(struct s3_upload *self, struct lade_error *err)
{
    struct s3_call call = call_with(self, "POST", "uploads=", TEXT(""));

    describe_object(self, &call);
    bool ok = web_call_run(&call.base, err) &&
              (node_text(call.answer, "UploadId") || error_unexpected(self, err));

    if (ok)
        self->id = web_encode(&self->base.arena, node_text(call.answer, "UploadId"), "");
    buffer_add_string(&self->base.manifest, "<CompleteMultipartUpload>");
    s3_call_end(&call);
    return ok;
}

static const char *query_of_next_part(struct s3_upload *self)
{
    return arena_printf(&self->base.arena, "partNumber=%u&uploadId=%s", self->base.part_count + 1,
                        self->id);
}

static void note_part(struct s3_upload *self, const char *tag)
{
    buffer_printf(&self->base.manifest, "<Part><PartNumber>%u</PartNumber><ETag>%s</ETag></Part>",
                  ++self->base.part_count, tag);
}

static bool send_part(struct upload *upload, struct lade_error *err)
{
    struct s3_upload *self = (struct s3_upload *)upload;

    if (!self->id && !begin_parts(self, err))
        return false;
    struct s3_call call = put_of_part(self, query_of_next_part(self));
    bool ok = web_call_run(&call.base, err) &&
              (web_header(&call.base, "ETag") || error_unexpected(self, err));

    if (ok)
        note_part(self, web_header(&call.base, "ETag"));
    s3_call_end(&call);
    return ok;
}

static struct s3_call final_call(struct s3_upload *self, bool is_conditional)
{
    struct s3_call call = put_of_part(self, NULL);

    if (self->id) {
        call = call_with(self, "POST", arena_printf(&self->base.arena, "uploadId=%s", self->id),
                         buffer_text(&self->base.manifest));
    } else {
        describe_object(self, &call);
    }
    if (is_conditional)
        add_header(self, &call, "If-None-Match", "*");
    return call;
}

static bool error_no_conditions(struct lade_error *err)
{
    error_set(err, ERROR_UNSUPPORTED,
              "the store does not honour \"If-None-Match\" on a PUT, so two writers could "
              "overwrite each other's commits");
    return error_hint(err, "Use a store or a version of it that has conditional writes.");
}

static bool is_confirmed(const struct s3_upload *self, const struct s3_call *call)
{
    return !self->id ||
           (call->answer && !strcmp(call->answer->name, "CompleteMultipartUploadResult"));
}

/* Makes the object appear. After a failure, *lacks_conditions says whether that was the cause. */
static bool finish(struct s3_upload *self, bool is_conditional, bool *lacks_conditions,
                   struct lade_error *err)
{
    struct s3_call call = final_call(self, is_conditional);
    bool is_answered = web_call_run(&call.base, err);
    bool ok = is_answered && (is_confirmed(self, &call) || error_unexpected(self, err));
    bool was_retried = web_call_was_repeated(&call.base);
    /* An attempt whose answer was lost or cut may have succeeded, and so have failed the next. */
    enum owner owner =
        !ok && (was_retried || is_answered) ? upload_find_owner(&self->base) : UNKNOWN_OWNER;

    if (owner == THIS_UPLOAD)
        ok = true;
    else if (call.base.response.status == 412 && (!was_retried || owner == ANOTHER_WRITER))
        error_file_exists(err, self->base.url);
    *lacks_conditions = is_conditional && s3_is_not_implemented(&call);
    if (ok)
        self->id = NULL;
    s3_call_end(&call);
    return ok;
}

static bool commit_upload(struct output *output, struct lade_error *err)
{
    struct s3_upload *self = (struct s3_upload *)output;
    bool lacks_conditions;

    if (self->id && self->base.part.size && !send_part(&self->base, err))
        return false;
    buffer_add_string(&self->base.manifest, "</CompleteMultipartUpload>");
    /* Some stores ignore or refuse the condition. They get this lesser guard. */
    enum owner owner = self->base.only_if_absent ? upload_find_owner(&self->base) : UNKNOWN_OWNER;

    if (owner == ANOTHER_WRITER)
        return error_file_exists(err, self->base.url);
    if (finish(self, self->base.only_if_absent, &lacks_conditions, err))
        return true;
    if (!lacks_conditions)
        return false;
    /* The lesser guard is not enough for the commits of a table. */
    if (self->s3->base.aim)
        return error_no_conditions(err);
    if (owner == NOBODY)
        return finish(self, false, &lacks_conditions, err);
    error_set(err, ERROR_UNSUPPORTED,
              "the store has no conditional writes, and does not say whether \"%s\" exists",
              self->base.url);
    return error_hint(err, "Give the credentials the right to read it and to list the bucket.");
}

/* Parts that are left behind cost money, so this is tried even after a cancellation. */
static void abandon_parts(struct s3_upload *self)
{
    struct s3_call call = s3_call_for(self->s3, self->base.key);
    struct lade_error ignored;
    struct grace grace;
    struct cancel soon = { .deadline = clock_steady() + ABANDON_MICROS,
                           .parent = grace_start(&grace, call.base.cancel, ABANDON_GRACE_MICROS) };

    call.method = "DELETE";
    call.query = arena_printf(&self->base.arena, "uploadId=%s", self->id);
    call.base.cancel = &soon;
    web_call_run(&call.base, &ignored);
    s3_call_end(&call);
}

static void close_upload(struct output *output)
{
    struct s3_upload *self = (struct s3_upload *)output;

    if (self->id)
        abandon_parts(self);
    upload_free(&self->base);
}

bool s3_check_writable(const struct s3 *s3, struct lade_error *err)
{
    return !s3->signs_v2 || error_set(err, ERROR_UNSUPPORTED, "writing needs signature version 4");
}

static bool open_upload(struct s3 *s3, struct upload_request request, struct s3_upload **out,
                        struct lade_error *err)
{
    static const struct upload_methods methods = {
        .output = { upload_write, commit_upload, close_upload },
        .send_part = send_part,
        .size = sizeof(struct s3_upload),
        .max_parts = MAX_PARTS,
        .mark_header = S3_MARK_HEADER,
        .part_size_key = "s3.part_size",
    };
    struct upload *upload;

    request.part_size = s3->part_size;
    if (!s3_check_writable(s3, err) || !upload_open(&s3->base, &methods, &request, &upload, err))
        return false;
    *out = (struct s3_upload *)upload;
    (*out)->s3 = s3;
    return true;
}

bool s3_create(struct broker *broker, bool only_if_absent, struct output **out,
               struct lade_error *err)
{
    struct upload_request request = { broker->path, .only_if_absent = only_if_absent };
    struct s3_upload *self;

    if (!open_upload((struct s3 *)broker, request, &self, err))
        return false;
    *out = &self->base.output;
    return true;
}

/* After a failure, *lacks_copies says whether the cause was that the store cannot copy parts. */
static bool copy_part(struct s3_upload *self, const struct object *source, uint64_t start,
                      uint64_t end, bool *lacks_copies, struct lade_error *err)
{
    struct arena *arena = &self->base.arena;
    struct s3_call call = call_with(self, "PUT", query_of_next_part(self), TEXT(""));

    call.is_copy = true;
    add_header(
        self, &call, "x-amz-copy-source",
        arena_printf(arena, "/%s/%s", self->s3->bucket, web_encode(arena, source->key, "/")));
    add_header(self, &call, "x-amz-copy-source-if-match", object_tag(arena, source->version));
    add_header(self, &call, "x-amz-copy-source-range",
               arena_printf(arena, "bytes=%" PRIu64 "-%" PRIu64, start, end - 1));
    bool is_answered = web_call_run(&call.base, err);
    const char *tag = is_answered ? node_text(call.answer, "ETag") : NULL;

    if (tag)
        note_part(self, tag);
    else if (is_answered)
        error_unexpected(self, err);
    else if (call.base.response.status == 412)
        error_file_changed(err, object_url(&self->s3->base, source->key, arena));
    else if (node_is(call.answer, "Code", "NoSuchKey"))
        error_file_gone(err, object_url(&self->s3->base, source->key, arena));
    *lacks_copies = !tag && (is_answered || s3_is_not_implemented(&call));
    s3_call_end(&call);
    return tag != NULL;
}

/* CopyObject ends at 5 GiB, and few stores let it refuse to overwrite. Joining parts can. */
static bool copy_in_parts(struct s3_upload *self, const struct object *source,
                          struct lade_error *err)
{
    uint64_t step = MAX((uint64_t)self->s3->part_size, source->size / MAX_PARTS + 1);
    bool lacks_copies;

    if (!begin_parts(self, err))
        return false;
    for (uint64_t start = 0; start < source->size; start += step) {
        if (copy_part(self, source, start, MIN(start + step, source->size), &lacks_copies, err))
            continue;
        if (lacks_copies && !start)
            return objects_copy_through(&self->s3->base, source, &self->base.output, err);
        return false;
    }
    return commit_upload(&self->base.output, err);
}

bool s3_copy(struct broker *broker, const struct object *source, const char *key, const char *mark,
             struct lade_error *err)
{
    struct upload_request request = { key, .only_if_absent = true, mark, source->headers };
    struct s3_upload *self;

    if (!open_upload((struct s3 *)broker, request, &self, err))
        return false;
    self->is_copy = true;
    /* An empty object has no range to copy. */
    bool ok =
        source->size ? copy_in_parts(self, source, err) : commit_upload(&self->base.output, err);

    close_upload(&self->base.output);
    return ok;
}

bool s3_check_exclusive(struct broker *broker, struct text content, struct lade_error *err)
{
    struct s3_call call = s3_call_for((struct s3 *)broker, broker->path);
    struct property condition = { .key = "If-None-Match", .value = "*" };

    call.method = "PUT";
    call.body = content;
    call.headers = (struct properties){ &condition, 1 };
    bool went_through = web_call_run(&call.base, err);
    bool lacks_conditions = went_through || s3_is_not_implemented(&call);
    long status = call.base.response.status;

    s3_call_end(&call);
    return lacks_conditions ? error_no_conditions(err) : status == 412;
}
