/* Creates an object: in one request if it is small, else in parts that the commit joins. */
#include <inttypes.h>
#include <openssl/rand.h>

#include "base/clock.h"
#include "base/memory.h"
#include "brokers/s3/s3.h"

#define MOST_IN_MEMORY DEFAULT_PART_BYTES
#define ABANDON_MICROS (3 * MICROS_PER_SECOND)
#define ABANDON_GRACE_MICROS (MICROS_PER_SECOND / 2)
#define MARK_HEADER "x-amz-meta-lade-upload"

struct upload {
    struct output base;
    struct s3 *s3;
    struct arena arena;
    bool only_if_absent;
    const char *url, *key;
    const char *mark; /* tells this upload's object from any other's */
    const char *id;   /* encoded; set while there are parts that are not joined */
    unsigned part_count;
    struct spill_buffer part; /* all but the last have one size, as R2 demands */
    struct buffer manifest;
};

static void add_header(struct upload *self, struct s3_call *call, const char *name,
                       const char *value)
{
    *LIST_PUSH(&self->arena, &call->headers) = (struct property){ .key = name, .value = value };
}

static struct s3_call call_with(struct upload *self, const char *method, const char *query,
                                struct text body)
{
    struct s3_call call = s3_call_for(self->s3, self->key);

    call.method = method;
    call.query = query;
    call.body = body.length ? body : TEXT("");
    return call;
}

static struct s3_call put_of_part(struct upload *self, const char *query)
{
    struct s3_call call = s3_call_for(self->s3, self->key);

    call.method = "PUT";
    call.query = query;
    call.long_body = &self->part;
    return call;
}

static bool error_unexpected(const struct upload *self, struct lade_error *err)
{
    return error_set(err, ERROR_IO, "the store did not confirm the upload of \"%s\"", self->url);
}

static bool begin_parts(struct upload *self, struct lade_error *err)
{
    struct s3_call call = call_with(self, "POST", "uploads=", TEXT(""));

    add_header(self, &call, MARK_HEADER, self->mark);
    bool ok = web_call_run(&call.base, err) &&
              (node_text(call.answer, "UploadId") || error_unexpected(self, err));

    if (ok)
        self->id = web_encode(&self->arena, node_text(call.answer, "UploadId"), "");
    buffer_add_string(&self->manifest, "<CompleteMultipartUpload>");
    s3_call_end(&call);
    return ok;
}

static bool send_part(struct upload *self, struct lade_error *err)
{
    if (!self->id && !begin_parts(self, err))
        return false;
    unsigned number = ++self->part_count;
    const char *query = arena_printf(&self->arena, "partNumber=%u&uploadId=%s", number, self->id);
    struct s3_call call = put_of_part(self, query);
    bool ok = web_call_run(&call.base, err) &&
              (web_header(&call.base, "ETag") || error_unexpected(self, err));

    if (ok)
        buffer_printf(&self->manifest, "<Part><PartNumber>%u</PartNumber><ETag>%s</ETag></Part>",
                      number, web_header(&call.base, "ETag"));
    spill_buffer_cut(&self->part, 0);
    s3_call_end(&call);
    return ok;
}

static bool error_too_many_parts(const struct upload *self, struct lade_error *err)
{
    error_set(err, ERROR_LIMIT, "\"%s\" is larger than the limit of %d parts of %" PRId64 " bytes",
              self->url, MAX_PARTS, self->s3->part_size);
    return error_hint(err, "Raise \"s3.part_size\", or write several files.");
}

static bool write_upload(struct output *output, struct text bytes, struct lade_error *err)
{
    struct upload *self = (struct upload *)output;

    while (bytes.length) {
        size_t taken = MIN(bytes.length, (uint64_t)self->s3->part_size - self->part.size);

        if (!taken && self->part_count + 1 == MAX_PARTS)
            return error_too_many_parts(self, err);
        if (!taken && !send_part(self, err))
            return false;
        if (!spill_buffer_add(&self->part, text_slice(bytes, 0, taken), err))
            return false;
        bytes = text_slice(bytes, taken, bytes.length);
    }
    return true;
}

enum owner { UNKNOWN_OWNER, NOBODY, THIS_UPLOAD, ANOTHER_WRITER };

static enum owner find_owner(struct upload *self)
{
    struct s3_call call = s3_call_for(self->s3, self->key);
    enum owner owner = UNKNOWN_OWNER;
    struct file_entry file;
    struct lade_error ignored;

    if (download_probe(&call.base, &file, &ignored)) {
        const char *mark = web_header(&call.base, MARK_HEADER);

        owner = mark && !strcmp(mark, self->mark) ? THIS_UPLOAD : ANOTHER_WRITER;
    } else if (call.base.response.status == 404) {
        owner = NOBODY;
    }
    s3_call_end(&call);
    return owner;
}

static struct s3_call final_call(struct upload *self, bool is_conditional)
{
    struct s3_call call = put_of_part(self, NULL);

    if (self->id) {
        call = call_with(self, "POST", arena_printf(&self->arena, "uploadId=%s", self->id),
                         buffer_text(&self->manifest));
    } else {
        add_header(self, &call, MARK_HEADER, self->mark);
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

static bool is_confirmed(const struct upload *self, const struct s3_call *call)
{
    return !self->id ||
           (call->answer && !strcmp(call->answer->name, "CompleteMultipartUploadResult"));
}

/* Makes the object appear. After a failure, *lacks_conditions says whether that was the cause. */
static bool finish(struct upload *self, bool is_conditional, bool *lacks_conditions,
                   struct lade_error *err)
{
    struct s3_call call = final_call(self, is_conditional);
    bool is_answered = web_call_run(&call.base, err);
    bool ok = is_answered && (is_confirmed(self, &call) || error_unexpected(self, err));
    bool was_retried = call.base.attempt > 0;
    /* An attempt whose answer was lost or cut may have succeeded, and so have failed the next. */
    enum owner owner = !ok && (was_retried || is_answered) ? find_owner(self) : UNKNOWN_OWNER;

    if (owner == THIS_UPLOAD)
        ok = true;
    else if (call.base.response.status == 412 && (!was_retried || owner == ANOTHER_WRITER))
        error_file_exists(err, self->url);
    *lacks_conditions = is_conditional && s3_is_not_implemented(&call);
    if (ok)
        self->id = NULL;
    s3_call_end(&call);
    return ok;
}

static bool commit_upload(struct output *output, struct lade_error *err)
{
    struct upload *self = (struct upload *)output;
    bool lacks_conditions;

    if (self->id && !send_part(self, err))
        return false;
    buffer_add_string(&self->manifest, "</CompleteMultipartUpload>");
    /* Some stores ignore or refuse the condition. They get this lesser guard. */
    enum owner owner = self->only_if_absent ? find_owner(self) : UNKNOWN_OWNER;

    if (owner == ANOTHER_WRITER)
        return error_file_exists(err, self->url);
    if (finish(self, self->only_if_absent, &lacks_conditions, err))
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
              self->url);
    return error_hint(err, "Give the credentials the right to read it and to list the bucket.");
}

/* Parts that are left behind cost money, so this is tried even after a cancellation. */
static void abandon_parts(struct upload *self)
{
    struct s3_call call = s3_call_for(self->s3, self->key);
    struct lade_error ignored;
    struct grace grace;
    struct cancel soon = { .deadline = clock_steady() + ABANDON_MICROS,
                           .parent = grace_start(&grace, call.base.cancel, ABANDON_GRACE_MICROS) };

    call.method = "DELETE";
    call.query = arena_printf(&self->arena, "uploadId=%s", self->id);
    call.base.cancel = &soon;
    web_call_run(&call.base, &ignored);
    s3_call_end(&call);
}

static void close_upload(struct output *output)
{
    struct upload *self = (struct upload *)output;

    if (self->id)
        abandon_parts(self);
    spill_buffer_free(&self->part);
    buffer_free(&self->manifest);
    arena_free(&self->arena);
    free(self);
}

bool s3_create(struct broker *broker, bool only_if_absent, struct output **out,
               struct lade_error *err)
{
    static const struct output_methods methods = { write_upload, commit_upload, close_upload };
    struct s3 *s3 = (struct s3 *)broker;
    struct buffer mark = { 0 };
    unsigned char random[16];

    if (s3->signs_v2)
        return error_set(err, ERROR_UNSUPPORTED, "writing needs signature version 4");
    if (!*s3->base.path || text_ends_with(text_of(s3->base.path), TEXT("/")))
        return error_set(err, ERROR_REFUSED, "cannot write \"%s%s\", which is not a file",
                         s3->base.root, s3->base.path);
    if (RAND_bytes(random, sizeof random) != 1)
        return error_set(err, ERROR_IO, "the system gives no random numbers");
    struct upload *self = memory_new(sizeof *self);

    *self = (struct upload){ .base = { &methods }, .s3 = s3, .only_if_absent = only_if_absent };
    self->part.most_in_memory = MOST_IN_MEMORY;
    buffer_add_hex(&mark, random, sizeof random);
    self->mark = buffer_finish(&mark, &self->arena).bytes;
    self->url = arena_printf(&self->arena, "%s%s", s3->base.root, s3->base.path);
    self->key = self->url + strlen(s3->base.root);
    *out = &self->base;
    return true;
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
