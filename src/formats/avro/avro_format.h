/* Avro container files. */
#ifndef LADE_AVRO_FORMAT_H
#define LADE_AVRO_FORMAT_H
#include "formats/format.h"

extern const struct format avro_format;
#endif
