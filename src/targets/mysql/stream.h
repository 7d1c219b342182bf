/* The rows of a prepared statement, taken from the connection as they are wanted. */
#ifndef LADE_MYSQL_STREAM_H
#define LADE_MYSQL_STREAM_H
#include "targets/mysql/rows.h"

/* It starts zeroed. From the execution to the end, its link can do nothing else. */
struct my_stream {
    struct my_link *link;
    MYSQL_STMT *statement;
    bool is_flowing; /* it was executed, and the server has more to send */
};

bool my_stream_prepare(struct my_stream *stream, struct my_link *link, const char *sql,
                       struct lade_error *err);
/* Sets the fields of the shape. */
bool my_stream_execute(struct my_stream *stream, struct arena *arena, struct my_shape *shape,
                       struct lade_error *err);
/* Gives a batch for my_decode_rows(). Only the server's own word for the end stops the flow. */
bool my_stream_next(struct my_stream *stream, const struct my_shape *shape, struct batch **out,
                    struct lade_error *err);
/* Stops the flow, and keeps the link and its transaction, unless that is cancelled or fails. */
void my_stream_stop(struct my_stream *stream);
/* If it still flows, that costs the link its connection. */
void my_stream_close(struct my_stream *stream);
#endif
