#include "formats/xlsx/strings.h"

#include "base/scratch.h"
#include "base/utf8.h"

/* Excel numbers the strings as it meets them, so those that many rows share come first. */
#define MOST_BYTES_IN_MEMORY (16 * MiB)
#define MOST_STRINGS_IN_MEMORY (MiB / 2)
#define BLOCK_BYTES (4 * KiB)
#define CACHED_BLOCKS 32
#define ESCAPE_BYTES 7

/* An array of bytes that goes on in a file, once the part in memory is full. */
struct spilling_array {
    struct buffer start;
    size_t most_in_memory;
    struct scratch *rest; /* or NULL */
};

struct shared_strings {
    size_t count;
    struct spilling_array bytes;
    struct spilling_array ends; /* a uint64_t for where the first starts, and where each ends */
};

struct cached_block {
    uint64_t number; /* from 1 */
    char bytes[BLOCK_BYTES];
};

static uint64_t array_size(const struct spilling_array *array)
{
    return array->start.length + (array->rest ? scratch_size(array->rest) : 0);
}

static bool array_append(struct spilling_array *array, struct text bytes, struct lade_error *err)
{
    if (!array->rest && array->start.length + bytes.length < array->most_in_memory) {
        buffer_add(&array->start, bytes);
        return true;
    }
    if (!array->rest && !scratch_open(&array->rest, err))
        return false;
    return !bytes.length || scratch_append(array->rest, bytes, err);
}

static bool fetch_block(struct scratch *file, uint64_t number, struct cached_block *block,
                        struct lade_error *err)
{
    const uint64_t start = number * BLOCK_BYTES;

    if (block->number == number + 1)
        return true;
    block->number = 0;
    if (!scratch_read(file, start, block->bytes, MIN(BLOCK_BYTES, scratch_size(file) - start), err))
        return false;
    block->number = number + 1;
    return true;
}

/* Of bytes that were appended in one call, so that they are all in memory or all in the file. */
static bool array_read(const struct spilling_array *array, uint64_t offset, size_t size,
                       struct cached_block **blocks, char *out, struct lade_error *err)
{
    if (offset < array->start.length) {
        memcpy(out, array->start.bytes + offset, size);
        return true;
    }
    if (!*blocks)
        *blocks = memory_new(CACHED_BLOCKS * sizeof **blocks);
    for (offset -= array->start.length; size;) {
        struct cached_block *block = &(*blocks)[offset / BLOCK_BYTES % CACHED_BLOCKS];
        const size_t within = offset % BLOCK_BYTES, length = MIN(size, BLOCK_BYTES - within);

        if (!fetch_block(array->rest, offset / BLOCK_BYTES, block, err))
            return false;
        out = mempcpy(out, block->bytes + within, length);
        offset += length;
        size -= length;
    }
    return true;
}

static bool mark_end(struct shared_strings *strings, struct lade_error *err)
{
    const uint64_t end = array_size(&strings->bytes);

    return array_append(&strings->ends, (struct text){ (const char *)&end, sizeof end }, err);
}

/* The UTF-16 unit that an escape at the start of the text stands for, or -1. */
static int32_t read_escape(struct text text)
{
    int32_t unit = 0;

    if (text.length < ESCAPE_BYTES || !text_starts_with(text, TEXT("_x")) || text.bytes[6] != '_')
        return -1;
    for (size_t i = 2; i < 6; i++) {
        if (hex_digit(text.bytes[i]) < 0)
            return -1;
        unit = unit * 16 + hex_digit(text.bytes[i]);
    }
    return unit;
}

/* How many bytes stand for the character, or 0 if they are no escape. Half a pair is none. */
static size_t read_escaped_character(struct text text, uint32_t *code)
{
    const int32_t first = read_escape(text);

    *code = (uint32_t)first;
    if (first < 0xD800 || first > 0xDFFF)
        return first < 0 ? 0 : ESCAPE_BYTES;

    const int32_t second = read_escape(text_slice(text, ESCAPE_BYTES, text.length));

    if (first > 0xDBFF || second < 0xDC00 || second > 0xDFFF)
        return 0;
    *code = (uint32_t)(0x10000 + ((first - 0xD800) << 10) + (second - 0xDC00));
    return 2 * ESCAPE_BYTES;
}

void string_unescape(struct buffer *string, size_t from)
{
    const struct text text = buffer_text(string);
    size_t length = from;

    if (text.length == from || !memchr(text.bytes + from, '_', text.length - from))
        return;
    while (from < text.length) {
        uint32_t code;
        const size_t taken = read_escaped_character(text_slice(text, from, text.length), &code);

        if (taken)
            length += utf8_encode(code, string->bytes + length);
        else
            string->bytes[length++] = text.bytes[from];
        from += MAX(taken, 1);
    }
    string->length = length;
}

struct strings_reader {
    struct xml xml;
    struct shared_strings *strings;
    struct buffer string;
    size_t run_start;
    bool is_in_reading; /* the phonetic one of Japanese text, which is no part of it */
};

static void start_element(struct xml *xml, const char *name, const char **attributes)
{
    struct strings_reader *self = (struct strings_reader *)xml;

    (void)attributes;
    if (strcmp(name, "t") == 0 && !self->is_in_reading) {
        xml->text = &self->string;
        self->run_start = self->string.length;
    } else if (strcmp(name, "rPh") == 0) {
        self->is_in_reading = true;
    }
}

static void end_element(struct xml *xml, const char *name)
{
    struct strings_reader *self = (struct strings_reader *)xml;
    struct shared_strings *strings = self->strings;

    if (xml->text) {
        xml->text = NULL;
        string_unescape(&self->string, self->run_start);
    } else if (strcmp(name, "si") == 0) {
        if (!array_append(&strings->bytes, buffer_text(&self->string), xml->err) ||
            !mark_end(strings, xml->err))
            xml_stop(xml);
        strings->count++;
        self->string.length = 0;
    } else if (strcmp(name, "rPh") == 0) {
        self->is_in_reading = false;
    }
}

bool shared_strings_read(struct package *package, const char *part, size_t longest,
                         struct shared_strings **out, struct lade_error *err)
{
    static const struct xml_handlers handlers = { start_element, end_element };
    struct shared_strings *strings = memory_new(sizeof *strings);
    struct strings_reader reader = { .xml = { &handlers, part, err, .most_text = longest },
                                     .strings = strings };

    strings->bytes.most_in_memory = MOST_BYTES_IN_MEMORY;
    strings->ends.most_in_memory = MOST_STRINGS_IN_MEMORY * sizeof(uint64_t);
    const bool ok = mark_end(strings, err) && package_parse(package, &reader.xml);

    buffer_free(&reader.string);
    if (!ok) {
        shared_strings_free(strings);
        return false;
    }
    *out = strings;
    return true;
}

bool shared_strings_get(const struct shared_strings *strings, uint32_t index,
                        struct string_cache *cache, struct text *out, struct lade_error *err)
{
    uint64_t bounds[2];

    if (!strings || index >= strings->count)
        return error_damaged_workbook(err, NULL, "a cell names a shared string that it lacks");
    for (uint64_t i = 0; i < COUNT(bounds); i++)
        if (!array_read(&strings->ends, (index + i) * sizeof *bounds, sizeof *bounds, &cache->ends,
                        (char *)&bounds[i], err))
            return false;
    out->length = bounds[1] - bounds[0];
    if (bounds[1] <= strings->bytes.start.length) {
        out->bytes = out->length ? strings->bytes.start.bytes + bounds[0] : "";
        return true;
    }
    char *room = buffer_reserve(&cache->string, out->length + 1);

    out->bytes = room;
    return array_read(&strings->bytes, bounds[0], out->length, &cache->bytes, room, err);
}

void shared_strings_free(struct shared_strings *strings)
{
    if (!strings)
        return;
    buffer_free(&strings->bytes.start);
    buffer_free(&strings->ends.start);
    scratch_close(strings->bytes.rest);
    scratch_close(strings->ends.rest);
    free(strings);
}

void string_cache_free(struct string_cache *cache)
{
    free(cache->ends);
    free(cache->bytes);
    buffer_free(&cache->string);
    *cache = (struct string_cache){ 0 };
}
