/*
 * Names the fields of a CSV file: as its header does, or else c1, c2 and so on. By name, any fields
 * that the options have serve to find the header.
 */
#ifndef LADE_CSV_INSPECT_H
#define LADE_CSV_INSPECT_H
#include "formats/format.h"

bool csv_inspect(const void *options, struct stream *stream, const struct cancel *cancel,
                 struct arena *arena, struct names *out, struct lade_error *err);
#endif
