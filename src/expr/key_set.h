/*
 * A set of byte strings of any size in bounded memory. It is filled by one thread and then
 * finished. From then on any number of threads may search it at once.
 */
#ifndef LADE_KEY_SET_H
#define LADE_KEY_SET_H
#include "base/buffer.h"
#include "base/cancel.h"

struct key_set;

/* Once it is finished it keeps at most `most_bytes` in memory, and the rest in a scratch file. */
struct key_set *key_set_new(size_t most_bytes);
bool key_set_add(struct key_set *set, struct text key, struct lade_error *err);
bool key_set_finish(struct key_set *set, const struct cancel *cancel, struct lade_error *err);
/* `room` is the caller's, to read into. False if the file cannot be read. */
bool key_set_search(struct key_set *set, struct text key, struct buffer *room, bool *found);
/* Fails if any search has. */
bool key_set_check(const struct key_set *set, struct lade_error *err);
void key_set_free(struct key_set *set);
#endif
