/* A running lade-arrow, which serves one file at a time. It belongs to one thread at a time. */
#ifndef LADE_ARROW_HELPER_H
#define LADE_ARROW_HELPER_H
#include "base/cancel.h"
#include "base/memory.h"
#include "base/text.h"
#include "formats/arrow/protocol.h"

struct helper;

struct helper_message {
    enum arrow_message_kind kind;
    struct block *body; /* the receiver releases it */
};

/* Fails, saying what to install, if lade was built without it. `purpose` is such as "ORC". */
bool helper_check_installed(const char *purpose, struct lade_error *err);
/* Takes one that is idle, or starts one. */
bool helper_hire(const struct cancel *cancel, struct helper **out, struct lade_error *err);
/*
 * Sends a message from its byte *sent on, which starts at 0. It returns early, with *is_whole
 * false, when the helper has something to say first.
 */
bool helper_offer(struct helper *helper, enum arrow_message_kind kind, struct text body,
                  size_t *sent, bool *is_whole, struct lade_error *err);
/* For a helper that waits for this message. */
bool helper_send(struct helper *helper, enum arrow_message_kind kind, struct text body,
                 struct lade_error *err);
/* The helper's own failure, or its death, is an ERROR_DATA, unless a limit is the cause. */
bool helper_receive(struct helper *helper, struct helper_message *out, struct lade_error *err);
/* One whose last word was ARROW_END is kept for the next file, and any other is ended. */
void helper_dismiss(struct helper *helper);
#endif
