#include "brokers/web/document.h"

#include <expat.h>
#include <stdlib.h>

#include "base/buffer.h"

#define MAX_DEPTH 32

struct builder {
    XML_Parser parser;
    struct arena *arena;
    struct buffer text;
    size_t depth, nodes;
    struct node *open[MAX_DEPTH];
    struct node **link; /* where the next element hangs */
};

static void add_attribute(struct arena *arena, struct node *element, const char *name,
                          const char *value)
{
    struct node *attribute = ARENA_NEW(arena, struct node);

    if (!element->attributes)
        element->attributes = ARENA_NEW(arena, struct node);
    attribute->name = arena_string(arena, name);
    attribute->text = arena_string(arena, value);
    attribute->next = element->attributes->first;
    element->attributes->first = attribute;
}

static void on_start(void *context, const char *name, const char **attributes)
{
    struct builder *builder = context;

    if (builder->depth == MAX_DEPTH || ++builder->nodes > MAX_DOCUMENT_NODES) {
        XML_StopParser(builder->parser, XML_FALSE);
        return;
    }
    struct node *node = ARENA_NEW(builder->arena, struct node);

    node->name = arena_string(builder->arena, name);
    for (; *attributes && ++builder->nodes <= MAX_DOCUMENT_NODES; attributes += 2)
        add_attribute(builder->arena, node, attributes[0], attributes[1]);
    builder->open[builder->depth++] = *builder->link = node;
    builder->link = &node->first;
    builder->text.length = 0;
}

static void on_text(void *context, const char *bytes, int length)
{
    buffer_add(&((struct builder *)context)->text, (struct text){ bytes, (size_t)length });
}

static void on_end(void *context, const char *name)
{
    struct builder *builder = context;
    struct node *node = builder->open[--builder->depth];

    (void)name;
    node->text = arena_text(builder->arena, buffer_text(&builder->text)).bytes;
    builder->text.length = 0;
    builder->link = &node->next;
}

/* Entities could make a small document large, and no store declares any. */
static void on_doctype(void *context, const char *name, const char *system, const char *public,
                       int has_declarations)
{
    (void)name, (void)system, (void)public;
    if (has_declarations)
        XML_StopParser(((struct builder *)context)->parser, XML_FALSE);
}

const struct node *document_from_xml(struct arena *arena, struct text xml)
{
    struct node *root = NULL;
    struct builder builder = { .parser = XML_ParserCreate(NULL), .arena = arena, .link = &root };

    /* S3 sends blanks while it works, even ahead of the declaration. */
    xml = text_trim(xml);
    XML_SetUserData(builder.parser, &builder);
    XML_SetElementHandler(builder.parser, on_start, on_end);
    XML_SetCharacterDataHandler(builder.parser, on_text);
    XML_SetStartDoctypeDeclHandler(builder.parser, on_doctype);
    bool ok = XML_Parse(builder.parser, xml.bytes, (int)xml.length, XML_TRUE) == XML_STATUS_OK;

    XML_ParserFree(builder.parser);
    buffer_free(&builder.text);
    return ok ? root : NULL;
}

const struct node *node_child(const struct node *parent, const char *name)
{
    const struct node *child = parent ? parent->first : NULL;

    while (child && strcmp(child->name, name) != 0)
        child = child->next;
    return child;
}

const char *node_text(const struct node *parent, const char *name)
{
    const struct node *child = node_child(parent, name);

    return child ? child->text : NULL;
}

bool node_number(const struct node *parent, const char *name, uint64_t *number)
{
    const char *text = node_text(parent, name);
    char *end;

    if (!text || !is_digit(*text))
        return false;
    *number = strtoull(text, &end, 10);
    return !*end && *number != UINT64_MAX;
}

bool node_is(const struct node *parent, const char *name, const char *text)
{
    const char *found = node_text(parent, name);

    return found && strcmp(found, text) == 0;
}
