/* JSON as a source, in any of the layouts that doc/json.md lists. */
#ifndef LADE_JSON_FORMAT_H
#define LADE_JSON_FORMAT_H
#include "formats/format.h"

extern const struct format json_format;
#endif
