/*
 * The events that the server sends to a replica. The library cannot stop in the middle of a packet
 * and go on later, so a thread reads them, and hands them over in runs.
 */
#ifndef LADE_BINLOG_DUMP_H
#define LADE_BINLOG_DUMP_H
#include "targets/mysql/binlog/event.h"
#include "targets/mysql/binlog/position.h"
#include "targets/mysql/link.h"

struct dump;

struct dump_request {
    const struct binlog_position *start;
    bool is_by_gtid;     /* then only MySQL heeds the coordinates too, if there are any */
    uint32_t replica_id; /* 0 for a short look, which evicts no other reader */
};

/* `address` and `cancel` outlive it. */
struct dump *dump_new(const char *address, const struct cancel *cancel);
/* For questions to the very server that will send the events, until dump_start(). */
struct my_link *dump_link(struct dump *dump);
bool dump_start(struct dump *dump, const struct dump_request *request, struct lade_error *err);
/*
 * The event lasts until the next call. *has_event is false after LOG_SILENCE_MILLIS without one.
 * It fails with ERROR_NOT_FOUND if the log cannot be read from the start, and with ERROR_DENIED if
 * the user may not.
 */
bool dump_next(struct dump *dump, struct event *out, bool *has_event, struct lade_error *err);
/* The same, but it waits for one. */
bool dump_await(struct dump *dump, struct event *out, struct lade_error *err);
void dump_close(struct dump *dump);
#endif
