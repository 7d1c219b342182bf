/* Values as prepared statements carry them, in both directions. Nothing here touches a socket. */
#ifndef LADE_MYSQL_BINARY_H
#define LADE_MYSQL_BINARY_H
#include "server/mysql/packets.h"
#include "types/batch.h"

/* Takes a parameter, whose type is the two bytes that the client gave, and appends it as SQL. */
bool take_parameter(struct unread *unread, unsigned type, struct buffer *sql,
                    struct lade_error *err);
/* `scratch` is only kept between calls for its memory. */
void put_binary_row(struct buffer *out, const struct zone *zone, const struct batch *batch,
                    size_t row, struct buffer *scratch);
/* A valid value as both protocols send text: as it prints, except that bytes go as they are. */
void put_as_text(struct buffer *out, const struct zone *zone, const struct type *type,
                 const struct value *value, struct buffer *scratch);
/* A parameter that came as text or as a BLOB, which is x'...' unless a string keeps its bytes. */
void print_text_parameter(struct buffer *sql, unsigned type, struct text text);
#endif
