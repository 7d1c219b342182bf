/* Values as prepared statements carry them, in both directions. Nothing here touches a socket. */
#ifndef LADE_MYSQL_BINARY_H
#define LADE_MYSQL_BINARY_H
#include "server/mysql/packets.h"
#include "types/batch.h"

/* Takes a parameter, whose type is the two bytes that the client gave, and appends it as SQL. */
bool take_parameter(struct unread *unread, unsigned type, struct buffer *sql,
                    struct lade_error *err);
/* `scratch` is only kept between calls for its memory. */
void put_binary_row(struct buffer *out, const struct batch *batch, size_t row,
                    struct buffer *scratch);
#endif
