/* The XML of a workbook's parts, through expat. Names lose their prefixes, which writers choose. */
#ifndef LADE_XLSX_XML_H
#define LADE_XLSX_XML_H
#include <expat.h>

#include "base/buffer.h"
#include "base/stream.h"

struct xml;

/* Each may be NULL. */
struct xml_handlers {
    void (*start)(struct xml *xml, const char *name, const char **attributes);
    void (*end)(struct xml *xml, const char *name);
};

/* First member of whatever the handlers fill in. */
struct xml {
    const struct xml_handlers *handlers;
    const char *part;
    struct lade_error *err;
    struct buffer *text;  /* while it is set, it gets the character data */
    size_t most_text;     /* that it may then hold */
    const char *tag_name; /* in a handler: with its prefix */
    unsigned depth;       /* in a handler: 1 for the root */
    XML_Parser parser;
    bool has_failed;
};

/* Needs the first three members. */
void xml_begin(struct xml *xml);
bool xml_parse(struct xml *xml, struct text bytes, bool is_final);
void xml_end(struct xml *xml);
/* Those three, for all of a stream. */
bool xml_parse_stream(struct xml *xml, struct stream *stream);

/* For a handler, once it has set the error. */
void xml_stop(struct xml *xml);
/* The same, with the error that the part is damaged. */
void xml_stop_damaged(struct xml *xml, const char *detail);

/* NULL if it is absent. */
const char *xml_attribute(const char **attributes, const char *name);
bool xml_is_true(const char *value);
/* False unless the text is just digits, and they fit. */
bool xml_read_count(struct text text, uint32_t *out);

/* Returns false. */
bool error_damaged_workbook(struct lade_error *err, const char *part, const char *detail);
#endif
