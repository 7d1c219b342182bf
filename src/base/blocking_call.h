/* A library call that cannot be stopped runs on a thread of its own, so that it can be left. */
#ifndef LADE_BLOCKING_CALL_H
#define LADE_BLOCKING_CALL_H
#include "base/cancel.h"

struct blocking_call;

/* The call owns `context`, even after a failure, and ends it with `discard`. */
bool blocking_call_start(void (*work)(void *context), void (*discard)(void *context), void *context,
                         struct blocking_call **out, struct lade_error *err);
/* Once it is, the caller may use the context until blocking_call_end(). */
bool blocking_call_is_done(struct blocking_call *call);
bool blocking_call_await(struct blocking_call *call, const struct cancel *cancel,
                         struct lade_error *err);
/* Does not wait: work that goes on discards its context when it is done. Accepts NULL. */
void blocking_call_end(struct blocking_call *call);
#endif
