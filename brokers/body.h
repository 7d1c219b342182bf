/* What a client has sent. It waits on disk until it is whole, so that no client holds a lock. */
#ifndef LADE_BODY_H
#define LADE_BODY_H
#include "brokers/broker.h"

#define BODY_NAME "<body>"

struct body {
    int descriptor;
    uint64_t size, most_bytes;
};

/* It must be closed even if this fails. */
bool body_open(const char *folder, uint64_t most_bytes, struct body *out, struct lade_error *err);
bool body_add(struct body *body, struct text bytes, struct lade_error *err);
/* Fails if a body of this size would be too large. */
bool body_check_size(const struct body *body, uint64_t size, struct lade_error *err);
void body_close(struct body *body);
/* It lists one file of that name, which has no version and so stays out of the ledger. */
struct broker *broker_of_body(const struct body *body, const struct broker_settings *settings);
#endif
