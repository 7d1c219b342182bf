/* Whether, and how, a server's log can be read from a position. */
#ifndef LADE_BINLOG_START_H
#define LADE_BINLOG_START_H
#include "targets/mysql/binlog/dump.h"

/* Sets `file_created`, from the file's first event. Without a name it reads the oldest file. */
bool binlog_date_file(const char *address, const struct cancel *cancel,
                      struct binlog_coordinates *at, struct lade_error *err);
/*
 * Of MariaDB: moves a position forward to `to`, by reading the GTIDs in between. Its own may be
 * those of any place on the way. The server's BINLOG_GTID_POS() would read the whole file, and
 * fails at an event that is larger than max_allowed_packet.
 */
bool binlog_advance(const char *address, const struct cancel *cancel,
                    struct binlog_position *position, const struct binlog_coordinates *to,
                    struct lade_error *err);
/*
 * Starts a dump that has given nothing yet, or fails with ERROR_NOT_FOUND. *start becomes a
 * position of the server that was reached: it loses coordinates that mean nothing there.
 */
bool binlog_start_dump(struct dump *dump, struct binlog_position *start, uint32_t replica_id,
                       struct lade_error *err);
/* For "latest", "earliest" or JSON. The caller frees the GTIDs, even after a failure. */
bool binlog_find_start(struct my_link *link, const char *offset, struct binlog_position *out,
                       struct lade_error *err);
#endif
