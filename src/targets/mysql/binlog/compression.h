/* What the two servers compress. */
#ifndef LADE_BINLOG_COMPRESSION_H
#define LADE_BINLOG_COMPRESSION_H
#include "targets/mysql/binlog/event.h"

/* MariaDB's zlib, in an event or a column. It replaces what *out holds. False if it is damaged. */
bool binlog_inflate(struct text bytes, struct buffer *out);

/* Gives the events of MySQL's payloads one by one, so that memory stays flat. It starts zeroed. */
struct payload_reader {
    struct ZSTD_DCtx_s *context;
    struct text compressed; /* what is left of it */
    bool is_in_frame;
    struct buffer window;
    struct text events; /* those that have not been given, in the window or the payload */
};

/* The payload's bytes must last until its last event has been given. */
void payload_reader_start(struct payload_reader *reader, const struct payload_event *payload);
/* *out lasts until the next call, and is empty at the end. False if the payload is damaged. */
bool payload_reader_next(struct payload_reader *reader, struct text *out);
void payload_reader_free(struct payload_reader *reader);
#endif
