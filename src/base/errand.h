/* A library call that cannot be stopped runs on a thread of its own, so that it can be left. */
#ifndef LADE_ERRAND_H
#define LADE_ERRAND_H
#include "base/cancel.h"

struct errand;

/* The errand owns `context`, even after a failure, and ends it with `discard`. */
bool errand_start(void (*work)(void *context), void (*discard)(void *context), void *context,
                  struct errand **out, struct lade_error *err);
/* Once it is, the caller may use the context until errand_end(). */
bool errand_is_done(struct errand *errand);
bool errand_await(struct errand *errand, const struct cancel *cancel, struct lade_error *err);
/* Does not wait: work that goes on discards its context when it is done. Accepts NULL. */
void errand_end(struct errand *errand);
#endif
