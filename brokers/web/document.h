/* What a store answers in XML or JSON, as one kind of tree. */
#ifndef LADE_WEB_DOCUMENT_H
#define LADE_WEB_DOCUMENT_H
#include <stdint.h>

#include "base/arena.h"

#define MAX_DOCUMENT_NODES 1000000

struct node {
    const char *name; /* empty for the root of JSON, and in an array */
    const char *text; /* of a leaf */
    struct node *first, *next;
    struct node *attributes; /* of XML: a node whose children they are, or NULL */
};

/* Both give NULL for a document that is malformed, or has too many nodes. */
const struct node *document_from_xml(struct arena *arena, struct text xml);
const struct node *document_from_json(struct arena *arena, struct text json);

/* These accept NULL for the parent, and give NULL or false where there is no such child. */
const struct node *node_child(const struct node *parent, const char *name);
const char *node_text(const struct node *parent, const char *name);
bool node_number(const struct node *parent, const char *name, uint64_t *number);
bool node_is(const struct node *parent, const char *name, const char *text);
#endif
