/* The binary form of MySQL's JSON. */
#ifndef LADE_BINLOG_BINARY_JSON_H
#define LADE_BINLOG_BINARY_JSON_H
#include "base/buffer.h"

/* Appends the text that the server gives for it, byte for byte. False if it is damaged. */
bool binary_json_print(struct text binary, struct buffer *out);
#endif
