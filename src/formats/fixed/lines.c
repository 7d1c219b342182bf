#include "formats/fixed/lines.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/utf8.h"

#define CTRL_Z '\x1A'

struct text fixed_line_text(struct text raw)
{
    const struct text mark = TEXT("\xEF\xBB\xBF");

    while (raw.length && raw.bytes[0] == CTRL_Z)
        raw = text_slice(raw, 1, raw.length);
    return text_starts_with(raw, mark) ? text_slice(raw, mark.length, raw.length) : raw;
}

/* What both filters have. */
struct filter {
    struct stream base;
    struct stream *inner;
    struct text ready; /* within `bytes` */
    bool has_ended;
    char bytes[64 * KiB];
};

static bool refill(struct filter *filter, struct lade_error *err)
{
    filter->ready = (struct text){ filter->bytes, 0 };
    if (!stream_fill(filter->inner, filter->bytes, sizeof filter->bytes, &filter->ready.length,
                     err))
        return false;
    filter->has_ended = filter->ready.length < sizeof filter->bytes;
    return true;
}

static void close_filter(struct stream *stream)
{
    free(stream);
}

struct trimmer {
    struct filter filter;
    uint64_t owed, withheld; /* Ctrl-Z bytes before those that are ready, and after them */
};

static bool read_trimmed(struct stream *stream, void *bytes, size_t capacity, size_t *got,
                         struct lade_error *err)
{
    struct trimmer *self = (struct trimmer *)stream;
    struct text *ready = &self->filter.ready;

    while (!ready->length && !self->filter.has_ended) {
        if (!refill(&self->filter, err))
            return false;

        const size_t length = ready->length;

        while (ready->length && ready->bytes[ready->length - 1] == CTRL_Z)
            ready->length--;
        self->owed = ready->length ? self->withheld : 0;
        self->withheld += length - ready->length - self->owed;
    }
    *got = MIN(capacity, self->owed ? self->owed : ready->length);
    if (self->owed) {
        memset(bytes, CTRL_Z, *got);
        self->owed -= *got;
    } else {
        memcpy(bytes, ready->bytes, *got);
        *ready = text_slice(*ready, *got, ready->length);
    }
    return true;
}

struct stream *fixed_trim_open(struct stream *text)
{
    static const struct stream_methods methods = { .read = read_trimmed, .close = close_filter };
    struct trimmer *self = memory_new(sizeof *self);

    self->filter.base.methods = &methods;
    self->filter.inner = text;
    return &self->filter.base;
}

struct cutter {
    struct filter filter;
    size_t length, taken; /* characters of a record; of the one at hand */
    uint64_t records;     /* that have ended */
    bool follows_break;   /* which only an editor's ending of the file may be */
    char previous;
};

/* NEL, the line end of EBCDIC, has been decoded to two bytes. */
static bool completes_nel(char previous, char byte)
{
    return previous == '\xC2' && byte == '\x85';
}

static bool refuse_line_end(const struct cutter *self, struct lade_error *err)
{
    error_set(err, ERROR_DATA, "a record holds a line end");
    error_add_place(err, "record %" PRIu64, self->records + 1);
    return error_hint(err, "A file of lines takes no record_length. Fields of packed or binary "
                           "numbers cannot be read; have them exported as text.");
}

static bool read_records(struct stream *stream, void *bytes, size_t capacity, size_t *got,
                         struct lade_error *err)
{
    struct cutter *self = (struct cutter *)stream;
    struct filter *filter = &self->filter;
    char *out = bytes;

    for (*got = 0; *got < capacity && (filter->ready.length || !filter->has_ended);) {
        if (!filter->ready.length) {
            if (!refill(filter, err))
                return false;
            continue;
        }

        const char byte = filter->ready.bytes[0];
        const bool is_break = byte == '\n' || byte == '\r';
        const bool starts_character = !is_break && !utf8_is_continuation(byte);

        if (!is_break && (self->follows_break || completes_nel(self->previous, byte)))
            return refuse_line_end(self, err);
        if (starts_character && self->taken == self->length) {
            out[(*got)++] = '\n';
            self->taken = 0;
            self->records++;
            continue;
        }
        self->taken += starts_character;
        self->follows_break = is_break;
        self->previous = out[(*got)++] = byte;
        filter->ready = text_slice(filter->ready, 1, filter->ready.length);
    }
    return true;
}

struct stream *fixed_records_open(struct stream *text, size_t length)
{
    static const struct stream_methods methods = { .read = read_records, .close = close_filter };
    struct cutter *self = memory_new(sizeof *self);

    self->filter.base.methods = &methods;
    self->filter.inner = text;
    self->length = length;
    return &self->filter.base;
}
