/* Text in other encodings than UTF-8. The statement names the encoding; nothing detects it. */
#ifndef LADE_ENCODING_H
#define LADE_ENCODING_H
#include "base/properties.h"
#include "base/stream.h"

#define ENCODING_HINT "Name the file's encoding in a data property, as in \"encoding\"=\"%s\"."
#define LEGACY_ENCODING_HINT                                                                       \
    "Name the file's encoding in a data property, as in \"encoding\"=\"windows-1252\"."

/* From the property "encoding". *out is NULL for UTF-8. */
bool encoding_of_properties(const struct properties *properties, const char **out,
                            struct lade_error *err);
/* The borrowed stream as UTF-8. *out is NULL if the encoding is, and the stream serves as it is. */
bool encoding_open(const char *encoding, struct stream *stream, struct stream **out,
                   struct lade_error *err);
/* Drops that of UTF-8, and fails at any other. */
bool strip_byte_order_mark(struct text *bytes, struct lade_error *err);
#endif
