#include "formats/xlsx/xml.h"

#include <stdlib.h>

#include "base/memory.h"

#define MOST_DEPTH 100
#define READ_BYTES (64 * KiB)
/* Expat holds a tag or a comment whole. */
#define LONGEST_TAG (8 * MiB)

bool error_damaged_workbook(struct lade_error *err, const char *part, const char *detail)
{
    if (part)
        error_set(err, ERROR_DATA, "the workbook is damaged in its part \"%s\": %s",
                  text_preview(text_of(part)).string, detail);
    else
        error_set(err, ERROR_DATA, "the workbook is damaged or cut short: %s", detail);
    return error_hint(err, "Fetch the file again, or open it in a spreadsheet and save it anew.");
}

void xml_stop(struct xml *xml)
{
    xml->has_failed = true;
    XML_StopParser(xml->parser, XML_FALSE);
}

void xml_stop_damaged(struct xml *xml, const char *detail)
{
    error_damaged_workbook(xml->err, xml->part, detail);
    xml_stop(xml);
}

/* Most names are a letter or two, for which a call of strchr() is slow. */
static const char *without_prefix(const char *name)
{
    for (const char *at = name; *at; at++)
        if (*at == ':')
            return at + 1;
    return name;
}

static void on_start(void *context, const char *name, const char **attributes)
{
    struct xml *xml = context;

    xml->tag_name = name;
    if (++xml->depth > MOST_DEPTH)
        xml_stop_damaged(xml, "its elements nest too deeply");
    else if (xml->handlers->start && !xml->has_failed)
        xml->handlers->start(xml, without_prefix(name), attributes);
}

static void on_end(void *context, const char *name)
{
    struct xml *xml = context;

    xml->tag_name = name;
    if (xml->handlers->end && !xml->has_failed)
        xml->handlers->end(xml, without_prefix(name));
    xml->depth--;
}

static void on_text(void *context, const char *bytes, int length)
{
    struct xml *xml = context;

    if (!xml->text || xml->has_failed)
        return;
    buffer_add(xml->text, (struct text){ bytes, (size_t)length });
    if (xml->text->length <= xml->most_text)
        return;
    error_set(xml->err, ERROR_LIMIT, "a cell is longer than the limit of %zu bytes",
              xml->most_text);
    error_hint(xml->err, "To load longer records, raise the property \"max_record_bytes\".");
    xml_stop(xml);
}

/* The standard forbids one, and its entities could make a few bytes stand for gigabytes. */
static void on_doctype(void *context, const char *name, const char *system, const char *public,
                       int has_subset)
{
    (void)name, (void)system, (void)public, (void)has_subset;
    xml_stop_damaged(context, "it has a DOCTYPE");
}

void xml_begin(struct xml *xml)
{
    xml->parser = XML_ParserCreate(NULL);
    if (!xml->parser)
        abort();
    XML_SetUserData(xml->parser, xml);
    XML_SetElementHandler(xml->parser, on_start, on_end);
    XML_SetCharacterDataHandler(xml->parser, on_text);
    XML_SetStartDoctypeDeclHandler(xml->parser, on_doctype);
}

bool xml_parse(struct xml *xml, struct text bytes, bool is_final)
{
    if (bytes.length > INT32_MAX / 2)
        return error_damaged_workbook(xml->err, xml->part, "an element has no end");
    if (XML_Parse(xml->parser, bytes.bytes, (int)bytes.length, is_final) == XML_STATUS_OK)
        return true;
    if (xml->has_failed)
        return false;
    return error_damaged_workbook(xml->err, xml->part,
                                  XML_ErrorString(XML_GetErrorCode(xml->parser)));
}

void xml_end(struct xml *xml)
{
    XML_ParserFree(xml->parser);
    xml->parser = NULL;
}

bool xml_parse_stream(struct xml *xml, struct stream *stream)
{
    char *bytes = memory_resize(NULL, READ_BYTES);
    int64_t fed = 0, parsed = 0;
    size_t got = READ_BYTES;
    bool ok = true;

    xml_begin(xml);
    while (ok && got == READ_BYTES) {
        ok = stream_fill(stream, bytes, READ_BYTES, &got, xml->err) &&
             xml_parse(xml, (struct text){ bytes, got }, got < READ_BYTES);
        fed += (int64_t)got;
        parsed = MAX(parsed, XML_GetCurrentByteIndex(xml->parser));
        if (ok && fed - parsed > (int64_t)LONGEST_TAG)
            ok = error_damaged_workbook(xml->err, xml->part, "a tag has no end");
    }
    xml_end(xml);
    free(bytes);
    return ok;
}

const char *xml_attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(without_prefix(*attributes), name) == 0)
            return attributes[1];
    return NULL;
}

bool xml_is_true(const char *value)
{
    return value && (strcmp(value, "1") == 0 || text_is(text_of(value), "true"));
}

bool xml_read_count(struct text text, uint32_t *out)
{
    uint64_t count = 0;

    if (!text.length || text.length > 10)
        return false;
    for (size_t i = 0; i < text.length; i++) {
        if (!is_digit(text.bytes[i]))
            return false;
        count = count * 10 + (uint64_t)(text.bytes[i] - '0');
    }
    *out = (uint32_t)count;
    return count < UINT32_MAX;
}
