#include "formats/encoding.h"

#include <iconv.h>
#include <inttypes.h>

#include "base/memory.h"

#define NO_CONVERTER ((iconv_t)-1)

struct decoder {
    struct stream base;
    struct stream *encoded;
    const char *encoding;
    iconv_t converter;
    uint64_t offset; /* of `raw` in the encoded stream */
    size_t raw_length;
    struct text ready; /* within `text` */
    bool has_ended;
    char raw[64 * KiB], text[128 * KiB];
};

bool encoding_of_properties(const struct properties *properties, const char **out,
                            struct lade_error *err)
{
    const struct property *property = property_find(properties, "encoding");

    *out = NULL;
    if (!property || text_is(text_of(property->value), "UTF-8") ||
        text_is(text_of(property->value), "UTF8"))
        return true;

    /* An empty name is the locale's, and one with //IGNORE would lose text. */
    bool is_name = property->value[0] && !strchr(property->value, '/');
    iconv_t converter = is_name ? iconv_open("UTF-8", property->value) : NO_CONVERTER;

    if (converter == NO_CONVERTER)
        return property_refuse(property, "a name that iconv -l lists, such as \"windows-1252\"",
                               err);
    iconv_close(converter);
    *out = property->value;
    return true;
}

static bool refuse_bytes(const struct decoder *self, struct lade_error *err)
{
    error_set(err, ERROR_DATA, "the text is not valid %s", self->encoding);
    error_add_place(err, "offset %" PRIu64, self->offset);
    return error_hint(err, "The file is damaged, or the property \"encoding\" is not its own.");
}

static bool decode_more(struct decoder *self, struct lade_error *err)
{
    size_t got, room = sizeof self->text;

    if (!stream_fill(self->encoded, self->raw + self->raw_length,
                     sizeof self->raw - self->raw_length, &got, err))
        return false;

    char *from = self->raw, *to = self->text;
    size_t length = self->raw_length + got, left = length;

    /* At the end, a converter gives up the letter that it kept in case an accent followed. */
    self->has_ended = length == 0;
    iconv(self->converter, self->has_ended ? NULL : &from, &left, &to, &room);
    if (left == length && !self->has_ended)
        return refuse_bytes(self, err);
    self->offset += length - left;
    self->raw_length = left;
    memmove(self->raw, from, left);
    self->ready = (struct text){ self->text, (size_t)(to - self->text) };
    return true;
}

static bool read_decoded(struct stream *stream, void *bytes, size_t capacity, size_t *got,
                         struct lade_error *err)
{
    struct decoder *self = (struct decoder *)stream;

    while (!self->ready.length && !self->has_ended)
        if (!decode_more(self, err))
            return false;
    *got = MIN(capacity, self->ready.length);
    memcpy(bytes, self->ready.bytes, *got);
    self->ready = text_slice(self->ready, *got, self->ready.length);
    return true;
}

static void close_decoder(struct stream *stream)
{
    iconv_close(((struct decoder *)stream)->converter);
    free(stream);
}

bool encoding_open(const char *encoding, struct stream *stream, struct stream **out,
                   struct lade_error *err)
{
    static const struct stream_methods methods = { .read = read_decoded, .close = close_decoder };

    *out = NULL;
    if (!encoding)
        return true;

    iconv_t converter = iconv_open("UTF-8", encoding);

    if (converter == NO_CONVERTER)
        return error_errno(err, "cannot convert from %s", encoding);

    struct decoder *self = memory_new(sizeof *self);

    self->base.methods = &methods;
    self->encoded = stream;
    self->encoding = encoding;
    self->converter = converter;
    *out = &self->base;
    return true;
}

bool strip_byte_order_mark(struct text *bytes, struct lade_error *err)
{
    const char *encoding = NULL;

    if (text_starts_with(*bytes, TEXT("\xEF\xBB\xBF")))
        *bytes = text_slice(*bytes, 3, bytes->length);
    else if (text_starts_with(*bytes, TEXT("\xFF\xFE\0\0")) ||
             text_starts_with(*bytes, TEXT("\0\0\xFE\xFF")))
        encoding = "UTF-32";
    else if (text_starts_with(*bytes, TEXT("\xFF\xFE")) ||
             text_starts_with(*bytes, TEXT("\xFE\xFF")))
        encoding = "UTF-16";
    if (!encoding)
        return true;
    error_set(err, ERROR_DATA, "the text is %s, as its byte order mark shows, and not UTF-8",
              encoding);
    return error_hint(err, ENCODING_HINT, encoding);
}
