/* The thread that runs a codec, and the ring of buffers through which its reader gets the result.
 */
#include "codecs/decoding.h"

#include <assert.h>
#include <inttypes.h>
#include <stddef.h>

#include "base/thread.h"

#define INPUT_BYTES (128 * KiB)
#define SLOT_BYTES (256 * KiB)
#define SLOT_COUNT 4

struct slot {
    unsigned char *bytes;
    size_t length;
};

struct decoder {
    struct stream base;
    const struct codec *codec;
    const struct cancel *cancel;
    pthread_t thread;

    /* The thread's own. */
    struct decoding decoding;
    struct stream *in;
    unsigned char *input;
    uint64_t bytes_read, bytes_made;

    /* Slots are filled and emptied in turn; each counter has one writer. */
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    struct slot slots[SLOT_COUNT];
    size_t filled, emptied;
    bool is_closing, has_ended, has_failed;
    struct lade_error failure;

    size_t offset; /* the reader's, in the slot that it empties */

    /* Of decode_in_memory(), which has no thread, stream or slots. */
    struct buffer *whole;
    size_t most_bytes;
};

static struct decoder *decoder_of(struct decoding *decoding)
{
    return (struct decoder *)(void *)((char *)decoding - offsetof(struct decoder, decoding));
}

static void publish_slot(struct decoder *self)
{
    size_t length = self->decoding.out ? SLOT_BYTES - self->decoding.out_left : 0;

    if (length == 0)
        return;
    pthread_mutex_lock(&self->mutex);
    self->slots[self->filled++ % SLOT_COUNT].length = length;
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->mutex);
    self->decoding.out = NULL;
    self->decoding.out_left = 0;
}

/* Fails once nobody wants the result. */
static bool await_free_slot(struct decoder *self)
{
    pthread_mutex_lock(&self->mutex);
    while (self->filled - self->emptied == SLOT_COUNT && !self->is_closing)
        pthread_cond_wait(&self->changed, &self->mutex);
    bool is_wanted = !self->is_closing;
    pthread_mutex_unlock(&self->mutex);
    return is_wanted;
}

static bool check_length(const struct decoder *self)
{
    return self->bytes_made <= self->most_bytes ||
           error_set(self->decoding.err, ERROR_LIMIT, "the %s data expands past %zu bytes",
                     self->codec->name, self->most_bytes);
}

static bool grow_whole(struct decoder *self)
{
    if (!cancel_check(self->cancel, self->decoding.err) || !check_length(self))
        return false;
    self->whole->length = self->bytes_made;
    self->decoding.out = (unsigned char *)buffer_reserve(self->whole, SLOT_BYTES);
    self->decoding.out_left = SLOT_BYTES;
    return true;
}

static bool make_room(struct decoder *self)
{
    if (self->decoding.out_left)
        return true;
    if (self->whole)
        return grow_whole(self);
    publish_slot(self);
    if (!await_free_slot(self))
        return false;

    struct slot *slot = &self->slots[self->filled % SLOT_COUNT];

    if (!slot->bytes)
        slot->bytes = memory_resize(NULL, SLOT_BYTES);
    self->decoding.out = slot->bytes;
    self->decoding.out_left = SLOT_BYTES;
    return true;
}

static bool bring_input(struct decoder *self)
{
    struct decoding *decoding = &self->decoding;

    if (decoding->in_left || decoding->is_final)
        return true;
    decoding->in = self->input;
    if (!await_free_slot(self) || !self->in->methods->read(self->in, self->input, INPUT_BYTES,
                                                           &decoding->in_left, decoding->err))
        return false;
    self->bytes_read += decoding->in_left;
    decoding->is_final = decoding->in_left == 0;
    return true;
}

bool decoding_prepare(struct decoding *decoding)
{
    return make_room(decoder_of(decoding)) && bring_input(decoder_of(decoding));
}

bool decoding_advance(struct decoding *decoding, size_t taken, size_t made)
{
    struct decoder *self = decoder_of(decoding);

    decoding->in += taken;
    decoding->in_left -= taken;
    decoding->out += made;
    decoding->out_left -= made;
    self->bytes_made += made;
    if (taken || made)
        return true;
    if (!decoding->is_final)
        return decoding_damaged(decoding, "the decoder makes no progress");
    error_set(decoding->err, ERROR_DATA, "the %s data is cut short after %" PRIu64 " bytes",
              self->codec->name, self->bytes_read);
    return error_hint(decoding->err, "The file may still be being written, or its copy failed.");
}

bool decoding_read(struct decoding *decoding, void *bytes, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        if (!decoding_prepare(decoding))
            return false;
        part = MIN(size - done, decoding->in_left);
        memcpy((char *)bytes + done, decoding->in, part);
        if (!decoding_advance(decoding, part, 0))
            return false;
    }
    return true;
}

bool decoding_write(struct decoding *decoding, const void *bytes, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        if (!make_room(decoder_of(decoding)))
            return false;
        part = MIN(size - done, decoding->out_left);
        memcpy(decoding->out, (const char *)bytes + done, part);
        decoding_advance(decoding, 0, part);
    }
    return true;
}

bool decoding_damaged(struct decoding *decoding, const char *detail)
{
    const struct decoder *self = decoder_of(decoding);

    if (self->bytes_made) {
        error_set(decoding->err, ERROR_DATA, "the %s data is damaged: %s", self->codec->name,
                  detail);
        return error_hint(decoding->err, "Fetch or make the file again.");
    }
    error_set(decoding->err, ERROR_DATA, "the data is damaged, or is not %s: %s", self->codec->name,
              detail);
    return error_hint(decoding->err, "If the file is compressed in another way, name it with "
                                     "COMPRESS_TYPE AS; \"plain\" stands for none.");
}

bool decoding_window_too_large(struct decoding *decoding)
{
    error_set(decoding->err, ERROR_LIMIT, "the %s data needs a window of more than %zu MiB",
              decoder_of(decoding)->codec->name, MAX_WINDOW_BYTES / MiB);
    return error_hint(decoding->err, "Compress the file with a smaller window or dictionary.");
}

/* Writers that work in blocks fill the last with zeros. No frame starts with one. */
static bool skip_padding(struct decoder *self)
{
    struct decoding *decoding = &self->decoding;

    while (decoding->in_left) {
        if (*decoding->in++)
            return decoding_damaged(decoding, "it has a gap of zeros");
        decoding->in_left--;
        if (!bring_input(self))
            return false;
    }
    return true;
}

static bool decode_frames(struct decoder *self)
{
    struct decoding *decoding = &self->decoding;

    if (!bring_input(self))
        return false;
    while (decoding->in_left) {
        if (!self->codec->decode_frame(decoding) || !bring_input(self))
            return false;
        if (decoding->in_left && *decoding->in == 0)
            return skip_padding(self);
    }
    return true;
}

bool decode_in_memory(const struct codec *codec, struct text *in, size_t most_bytes,
                      const struct cancel *cancel, struct buffer *out, struct lade_error *err)
{
    struct decoder self = {
        .codec = codec,
        .cancel = cancel,
        /* The libraries only read their input, though not all of them declare so. */
        .decoding = { .in = (unsigned char *)(uintptr_t)in->bytes,
                      .in_left = in->length,
                      .is_final = true,
                      .err = err },
        .bytes_read = in->length,
        .bytes_made = out->length,
        .whole = out,
        .most_bytes = most_bytes,
    };

    assert(in->length <= UINT32_MAX);
    bool ok = codec->decode_frame(&self.decoding) && check_length(&self);

    out->length = self.bytes_made;
    *in = text_slice(*in, in->length - self.decoding.in_left, in->length);
    return ok;
}

static void *run_decoder(void *argument)
{
    struct decoder *self = argument;
    bool ok = decode_frames(self);

    if (ok)
        publish_slot(self);
    pthread_mutex_lock(&self->mutex);
    self->has_ended = true;
    self->has_failed = !ok;
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->mutex);
    return NULL;
}

/* *slot is NULL at the end. */
static bool await_filled_slot(struct decoder *self, const struct slot **slot,
                              struct lade_error *err)
{
    bool ok;

    pthread_mutex_lock(&self->mutex);
    while ((ok = cancel_check(self->cancel, err)) && self->filled == self->emptied &&
           !self->has_ended)
        thread_wait_briefly(&self->changed, &self->mutex);
    *slot = self->filled > self->emptied ? &self->slots[self->emptied % SLOT_COUNT] : NULL;
    if (ok && !*slot && self->has_failed) {
        *err = self->failure;
        ok = false;
    }
    pthread_mutex_unlock(&self->mutex);
    return ok;
}

static bool read_decoded(struct stream *stream, void *bytes, size_t capacity, size_t *got,
                         struct lade_error *err)
{
    struct decoder *self = (struct decoder *)stream;
    const struct slot *slot;

    *got = 0;
    if (!await_filled_slot(self, &slot, err))
        return false;
    if (!slot)
        return true;
    *got = MIN(capacity, slot->length - self->offset);
    memcpy(bytes, slot->bytes + self->offset, *got);
    self->offset += *got;
    if (self->offset == slot->length) {
        self->offset = 0;
        pthread_mutex_lock(&self->mutex);
        self->emptied++;
        pthread_cond_signal(&self->changed);
        pthread_mutex_unlock(&self->mutex);
    }
    return true;
}

static void free_decoder(struct decoder *self)
{
    stream_close(self->in);
    for (size_t i = 0; i < SLOT_COUNT; i++)
        free(self->slots[i].bytes);
    free(self->input);
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->mutex);
    free(self);
}

static void close_decoder(struct stream *stream)
{
    struct decoder *self = (struct decoder *)stream;

    pthread_mutex_lock(&self->mutex);
    self->is_closing = true;
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->mutex);
    pthread_join(self->thread, NULL);
    free_decoder(self);
}

bool codec_open(const struct codec *codec, struct stream *in, const struct cancel *cancel,
                struct stream **out, struct lade_error *err)
{
    static const struct stream_methods methods = { read_decoded, NULL, close_decoder };
    struct decoder *self = memory_new(sizeof *self);

    self->base.methods = &methods;
    self->codec = codec;
    self->cancel = cancel;
    self->in = in;
    self->input = memory_resize(NULL, INPUT_BYTES);
    self->decoding.err = &self->failure;
    pthread_mutex_init(&self->mutex, NULL);
    pthread_cond_init(&self->changed, NULL);
    if (!codec_check_supported(codec, err) ||
        !thread_start(&self->thread, run_decoder, self, err)) {
        free_decoder(self);
        return false;
    }
    *out = &self->base;
    return true;
}
