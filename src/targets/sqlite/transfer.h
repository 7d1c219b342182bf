/*
 * The quick way into a table without keys. Worker threads make each batch the image of an SQLite
 * file, which is attached to the connection. Between two tables that are defined alike, SQLite
 * copies records as they are, in a fraction of the time that it takes to build them from values.
 */
#ifndef LADE_SQLITE_TRANSFER_H
#define LADE_SQLITE_TRANSFER_H
#include "targets/sqlite/connection.h"
#include "targets/sqlite/image.h"

/* *out, which lasts as long as the transaction, stays NULL where the request needs more. */
bool transfer_open(struct connection *connection, const struct write_request *request,
                   struct transfer **out, struct lade_error *err);
/* If it succeeds with *copied false, it has written nothing, and the caller must insert the rows.
 */
bool transfer_rows(struct transfer *transfer, const struct image *image, bool *copied,
                   struct lade_error *err);
/* Once the transaction has ended, since until then SQLite will not detach a file. */
void transfers_close(struct connection *connection);
#endif
