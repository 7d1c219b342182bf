/* A replication connection, and the stream of a slot on it. The server's end is a walsender. */
#ifndef LADE_POSTGRES_WALSENDER_H
#define LADE_POSTGRES_WALSENDER_H
#include "targets/postgres/log/log.h"

/* It prints values as a scan has them. Even one that fails must be ended with link_close(). */
bool walsender_connect(struct link *link, const char *url, const struct cancel *cancel,
                       struct lade_error *err);

/* It starts zeroed, and its link is then connected. */
struct walsender {
    struct link link;
    /* For the caller to advance: what has been read, and what the server may discard. */
    uint64_t received, acknowledged;
    char *message; /* the latest */
    unsigned messages;
    unsigned small_reads; /* in a row */
    bool has_heard;       /* since `heard_at` */
    int64_t heard_at, reported_at;
    int64_t report_micros, silence_micros;
};

bool walsender_start(struct walsender *self, const struct log_objects *objects, uint64_t lsn,
                     struct lade_error *err);
/* The message lasts until the next call. It is empty if none has come for LOG_SILENCE_MILLIS. */
bool walsender_receive(struct walsender *self, struct text *out, struct lade_error *err);
/* Tells the server the two positions. */
bool walsender_report(struct walsender *self, struct lade_error *err);
/* For a keepalive that wants a reply. */
bool walsender_reply(struct walsender *self, struct lade_error *err);
/* In place of walsender_receive(), so that the server does not take lade for dead. */
bool walsender_keep_alive(struct walsender *self, struct lade_error *err);
void walsender_close(struct walsender *self);
#endif
