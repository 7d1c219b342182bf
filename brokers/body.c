#include "brokers/body.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/files.h"
#include "base/memory.h"
#include "brokers/methods.h"

struct body_broker {
    struct broker base;
    const struct body *body;
};

struct body_stream {
    struct stream base;
    const struct body *body;
    uint64_t offset;
};

bool body_open(const char *folder, uint64_t most_bytes, struct body *out, struct lade_error *err)
{
    *out = (struct body){ -1, .most_bytes = most_bytes };
    return open_scratch_file(folder, &out->descriptor, err);
}

bool body_check_size(const struct body *body, uint64_t size, struct lade_error *err)
{
    if (size <= body->most_bytes)
        return true;
    error_set(err, ERROR_LIMIT, "the body is larger than the limit of %" PRIu64 " bytes",
              body->most_bytes);
    return error_hint(err, "Send it in parts, or start the server with a greater --max-body.");
}

bool body_add(struct body *body, struct text bytes, struct lade_error *err)
{
    body->size += bytes.length;
    return body_check_size(body, body->size, err) &&
           (write_fully(body->descriptor, bytes) ||
            error_errno(err, "cannot keep the body in the home"));
}

void body_close(struct body *body)
{
    if (body->descriptor >= 0)
        close(body->descriptor);
    body->descriptor = -1;
}

static bool read_stream(struct stream *stream, void *bytes, size_t capacity, size_t *got,
                        struct lade_error *err)
{
    struct body_stream *self = (struct body_stream *)stream;
    ssize_t count = pread(self->body->descriptor, bytes, capacity, (off_t)self->offset);

    *got = (size_t)MAX(count, 0);
    self->offset += *got;
    return count >= 0 || error_errno(err, "cannot read the body back");
}

static bool seek_stream(struct stream *stream, uint64_t offset, struct lade_error *err)
{
    (void)err;
    ((struct body_stream *)stream)->offset = offset;
    return true;
}

static void close_stream(struct stream *stream)
{
    free(stream);
}

static bool list_body(struct broker *broker, struct broker_listing *listing, struct lade_error *err)
{
    return broker_listing_add(
        listing,
        (struct file_entry){ BODY_NAME, .size = ((struct body_broker *)broker)->body->size }, err);
}

static bool read_body(struct broker *broker, const struct file_entry *file, struct stream **out,
                      struct lade_error *err)
{
    static const struct stream_methods methods = { read_stream, seek_stream, close_stream };
    struct body_stream *self = memory_new(sizeof *self);

    (void)file, (void)err;
    *self = (struct body_stream){ { &methods }, .body = ((struct body_broker *)broker)->body };
    *out = &self->base;
    return true;
}

struct broker *broker_of_body(const struct body *body, const struct broker_settings *settings)
{
    static const struct broker_methods methods = { .list = list_body, .read = read_body };
    struct body_broker *self = memory_new(sizeof *self);

    self->base = (struct broker){ &methods,    settings,   BODY_NAME,
                                  .query = "", .root = "", .path = BODY_NAME };
    self->body = body;
    return &self->base;
}
