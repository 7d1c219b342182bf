#include "brokers/objects/upload.h"

#include <inttypes.h>
#include <openssl/rand.h>

#include "base/memory.h"

#define MOST_IN_MEMORY (8 * MiB)

bool upload_open(struct broker *broker, const struct upload_methods *methods,
                 const struct upload_request *request, struct upload **out, struct lade_error *err)
{
    unsigned char random[MARK_BYTES];
    struct buffer mark = { 0 };

    if (!*request->key || text_ends_with(text_of(request->key), TEXT("/")))
        return error_set(err, ERROR_REFUSED, "cannot write \"%s%s\", which is not a file",
                         broker->root, request->key);
    if (RAND_bytes(random, sizeof random) != 1)
        return error_set(err, ERROR_IO, "the system gives no random numbers");
    struct upload *self = memory_new(methods->size);
    struct arena *arena = &self->arena;

    *self = (struct upload){ { &methods->output }, methods, .broker = broker };
    self->url = object_url(broker, request->key, arena);
    self->key = broker_key(broker, self->url);
    self->only_if_absent = request->only_if_absent;
    self->part_size = request->part_size;
    self->part.most_in_memory = MOST_IN_MEMORY;
    if (request->mark)
        buffer_add_string(&mark, request->mark);
    else
        buffer_add_hex(&mark, random, sizeof random);
    self->mark = buffer_finish(&mark, arena).bytes;
    properties_append(&self->headers, &request->headers, arena);
    properties_set(&self->headers, (struct property){ methods->mark_header, .value = self->mark },
                   arena);
    *out = self;
    return true;
}

static bool error_too_many_parts(const struct upload *self, struct lade_error *err)
{
    error_set(err, ERROR_LIMIT, "\"%s\" is larger than the limit of %u parts of %" PRId64 " bytes",
              self->url, self->methods->max_parts, self->part_size);
    return error_hint(err, "Raise \"%s\", or write several files.", self->methods->part_size_key);
}

static bool send_full_part(struct upload *self, struct lade_error *err)
{
    if (self->part_count + 1 == self->methods->max_parts)
        return error_too_many_parts(self, err);
    if (!self->methods->send_part(self, err))
        return false;
    spill_buffer_cut(&self->part, 0);
    return true;
}

bool upload_write(struct output *output, struct text bytes, struct lade_error *err)
{
    struct upload *self = (struct upload *)output;

    while (bytes.length) {
        size_t taken = MIN(bytes.length, (uint64_t)self->part_size - self->part.size);

        if (!taken && !send_full_part(self, err))
            return false;
        if (!spill_buffer_add(&self->part, text_slice(bytes, 0, taken), err))
            return false;
        bytes = text_slice(bytes, taken, bytes.length);
    }
    return true;
}

enum owner upload_find_owner(struct upload *self)
{
    struct arena arena = { 0 };
    struct lade_error ignored;
    struct object object;
    enum owner owner;

    if (!self->broker->methods->objects->find(self->broker, self->key, &arena, &object, &ignored))
        owner = UNKNOWN_OWNER;
    else if (object.state == OBJECT_ABSENT)
        owner = NOBODY;
    else
        owner = object.mark && !strcmp(object.mark, self->mark) ? THIS_UPLOAD : ANOTHER_WRITER;
    arena_free(&arena);
    return owner;
}

void upload_free(struct upload *self)
{
    spill_buffer_free(&self->part);
    buffer_free(&self->manifest);
    arena_free(&self->arena);
    free(self);
}
