/*
 * Values as bytes, which is all that a spill sees of them. A *key* orders by memcmp as its values
 * do, is the same for equal values, and is never the start of another. A *packed* value can be read
 * back. Prepared loads are stored so, and the form must stay as it is.
 */
#ifndef LADE_PACKING_H
#define LADE_PACKING_H
#include "types/column.h"

void key_add(struct buffer *key, const struct type *type, const struct value *value,
             bool descending, bool nulls_first);

void pack_integer(struct buffer *out, int128 integer);
void pack_value(struct buffer *out, const struct type *type, const struct value *value,
                enum fault fault);
void pack_row(struct buffer *out, const struct column *columns, size_t count, size_t row);

/* These advance *packed, and copy what they need of it into the arena. */
int128 unpack_integer(const char **packed);
enum fault unpack_value(const char **packed, const struct type *type, struct arena *arena,
                        struct value *out);
void unpack_row(const char *packed, struct column *columns, size_t count, size_t row,
                struct arena *arena);
#endif
