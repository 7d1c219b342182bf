/* Text whose fields have fixed widths. */
#ifndef LADE_FIXED_FORMAT_H
#define LADE_FIXED_FORMAT_H
#include "formats/format.h"

extern const struct format fixed_format;
#endif
