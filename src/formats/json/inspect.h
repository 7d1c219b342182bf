/* Names the fields of a JSON file for a query, which has no column list. */
#ifndef LADE_JSON_INSPECT_H
#define LADE_JSON_INSPECT_H
#include "formats/format.h"

/* As struct format has it. */
bool json_inspect(const void *options, struct stream *stream, const struct cancel *cancel,
                  struct arena *arena, struct names *out, struct lade_error *err);
#endif
